"""The checks: evidence about a change, gathered with no model."""
