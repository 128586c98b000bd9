"""What Flask, FastAPI and Django share. `injected/` runs in the project's own interpreter."""
