"""Seeing which changed lines run, through probes that only a language's own loader is given.

Every check, `--deep` and the running program use this one mechanism. A new language is a file here
and a line in `WATCHERS`.
"""

from sayso.runners.watch.base import Watcher
from sayso.runners.watch.go import GoWatcher
from sayso.runners.watch.node import NodeWatcher
from sayso.runners.watch.python import PythonWatcher

_ALL: tuple[Watcher, ...] = (PythonWatcher(), NodeWatcher(), GoWatcher())
WATCHERS = {watcher.language: watcher for watcher in _ALL}
