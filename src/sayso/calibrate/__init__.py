"""`calibrate`: how good the configured reviewers are, measured on this repository's history."""
