"""Landlock's rules: which folders a process may read and write."""

import os
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress

from . import kernel

# The versions that brought moves between folders, and limits on signals.
MOVES, SIGNALS = 2, 6

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES, _TRUNCATE = 1 << 6 | 1 << 11, 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SIGNAL = 2
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


def version() -> int:
    """Raises `OSError` where the kernel has no Landlock, or has it turned off."""
    return kernel.call("landlock_create_ruleset", None, 0, 1)


def restrict(abi: int, writable: Iterable[str], readable: Iterable[str]) -> None:
    """Confine this process and all that it starts."""
    handled = (1 << {1: 13, 2: 14}.get(abi, 15)) - 1
    # An older kernel takes fields that it does not know, if they are zero.
    about = struct.pack("QQQ", handled, 0, _SCOPE_SIGNAL if abi >= SIGNALS else 0)
    ruleset = kernel.call("landlock_create_ruleset", about, len(about), 0)
    for paths, rights in ((readable, _READ), ([*writable, *_DEVICES], handled & ~_MAKE_DEVICES)):
        for path in paths:
            with suppress(FileNotFoundError, PermissionError):
                _allow(ruleset, path, rights)
    kernel.call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    place = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(place).st_mode):
        rights &= _OF_A_FILE
    kernel.call("landlock_add_rule", ruleset, 1, struct.pack("=Qi", rights, place), 0)
    os.close(place)
