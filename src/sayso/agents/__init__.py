"""The coding agents: their transcripts, hooks and headless runs. One folder for each."""
