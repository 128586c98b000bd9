"""The record: plain, versioned JSON under `sayso/` in git's common directory.

This file imports nothing, because the guard's hook uses some of these modules at every stop.
"""
