"""The user's own Chrome or Chromium. All but `locate.py` runs inside the sandbox."""
