"""Frameworks whose product is pages. Their routes are read from the files."""
