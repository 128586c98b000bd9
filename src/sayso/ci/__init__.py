"""CI: checks, review and report, as jobs that hand a report on."""
