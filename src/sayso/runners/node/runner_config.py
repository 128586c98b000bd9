"""The parts of a JavaScript project that decide which tests run, and how."""

import json
import posixpath
import re
from typing import Any

from sayso.runners.node.packages import manifest

_TEST_SCRIPT = re.compile(r"^(pre|post)?(tests?|unit|coverage|cover)($|[:_-])")
_KEYS = ("jest", "vitest", "mocha")


def mix_manifest(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """A `package.json` with the test scripts and the runners' settings of another version."""
    if posixpath.basename(path) != "package.json":
        return code
    ours, theirs = manifest(code), manifest(tests)
    if ours is None or theirs is None:
        return code
    mixed = _taking(ours, theirs, set(_KEYS))
    old, new = _scripts(ours), _scripts(theirs)
    if names := _test_scripts(old) | _test_scripts(new):
        # What else the test scripts call, such as a build, belongs to the code where it has one.
        called = {name for name in new if name not in old}
        mixed["scripts"] = _taking(old, new, names | (called & _reached(new)))
    return code if mixed == ours else f"{json.dumps(mixed, indent=2)}\n".encode()


def _scripts(fields: dict[str, Any]) -> dict[str, Any]:
    scripts = fields.get("scripts")
    return scripts if isinstance(scripts, dict) else {}


def _test_scripts(scripts: dict[str, Any]) -> set[str]:
    runs_tests = re.compile(r"\b(jest|vitest|mocha|bun test)\b|\s--test\b")
    return {
        n for n, text in scripts.items() if _TEST_SCRIPT.search(n) or runs_tests.search(f"{text}")
    }


def _reached(scripts: dict[str, Any]) -> set[str]:
    pending = list(_test_scripts(scripts))
    for name in pending:
        pending += sorted(set(f"{scripts[name]}".split()) & scripts.keys() - set(pending))
    return set(pending)


def _taking(ours: dict[str, Any], theirs: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    staying = {key: value for key, value in ours.items() if key not in keys or key in theirs}
    return staying | {key: value for key, value in theirs.items() if key in keys}
