"""The record: plain, versioned JSON under `sayso/` in git's common directory."""

from sayso.record.reports import Record, key_of, new_report

__all__ = ["Record", "key_of", "new_report"]
