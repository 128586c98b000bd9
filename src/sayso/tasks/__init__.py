"""`task`: from a requirement to a branch that a person has approved. Start at `machine`."""
