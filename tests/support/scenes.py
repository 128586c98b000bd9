"""Real changes with made-up test results, for the rules that judge them. No test is run."""

import contextlib
import re
import textwrap

from sayso import config
from sayso.checks.context import Context
from sayso.checks.options import Options
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.results import Results
from sayso.git import Change, Repository, Tree
from sayso.runners.base import WHOLE_COMMAND, Case, LoadError, Outcome, Run
from sayso.snapshot import Snapshots

PASSED, SKIPPED, LISTED = Outcome.PASSED, Outcome.SKIPPED, Outcome.LISTED
SUITE, FILE, COMMAND = "pytest", "test_cart.py", WHOLE_COMMAND


def key(name):
    return SUITE, name if "::" in name or name == COMMAND else f"{FILE}::{name}"


def case(name, outcome):
    """A text in place of an outcome is the message of a failure."""
    id = key(name)[1]
    path, _, title = id.rpartition("::")
    ended = (outcome, "") if isinstance(outcome, Outcome) else (Outcome.FAILED, outcome)
    return Case(id, path or None, (title.partition("[")[0],), ended[0], message=ended[1])


def run(tests=(), unloaded=(), **fields):
    """`tests` gives outcomes by name, None for no such test. `unloaded` gives errors by path."""
    cases = [case(name, outcome) for name, outcome in dict(tests).items() if outcome]
    errors = [LoadError(*error) for error in dict(unloaded).items()]
    return Run({each.id: each for each in cases}, errors, **fields)


def ran(tests=(), unloaded=(), **fields):
    return Results({SUITE: run(tests, unloaded, **fields)})


def every_test(tree, outcome):
    files = [path for path in tree.entries if re.search(r"(^|/)test_\w+\.py$", path)]
    found = ((p, name) for p in files for name in re.findall(r"def (test_\w+)", tree.text(p)))
    return {name if path == FILE else f"{path}::{name}": outcome for path, name in found}


def evidence_of(context, **cells):
    """Unless told otherwise, each side has the tests that are written in it, and they pass.

    A dict in place of a cell's results changes some of those outcomes.
    """
    change = context.change
    sides = {"head": change.head, "again": change.head, "before": change.head}
    for name in ("head", "listing", "again", "hidden", "before", "base"):
        if isinstance(given := cells.get(name, {}), dict):
            usual = every_test(
                sides.get(name, change.base), LISTED if name == "listing" else PASSED
            )
            cells[name] = ran(usual | given)
        if name == "head":
            cells.setdefault("again", cells["head"])
    tests = (*cells["head"].tests.values(), *cells["listing"].tests.values())
    return Evidence(Edits(change, context.kinds, {test.path or "" for test in tests}), **cells)


def verdicts(findings):
    """As "rule" for a note, and "rule:verdict" for what blocks."""
    return sorted(f.rule if f.verdict == "pass" else f"{f.rule}:{f.verdict}" for f in findings)


class Scenes:
    """Makes changes in one repository, each once."""

    def __init__(self, root):
        self._repository, self._made = Repository.find(root), {}
        self._empty = Tree.empty(self._repository)

    def _once(self, name, make):
        if name not in self._made:
            self._made[name] = make()
        return self._made[name]

    def tree(self, files):
        def entry(text):
            content = textwrap.dedent(text).lstrip("\n").encode()
            return self._once(content, lambda: self._empty.store(content))

        entries = {path: entry(text) for path, text in files.items() if text is not None}
        return self._once(frozenset(entries.items()), lambda: self._empty.with_entries(entries))

    def change(self, files, *edits):
        """An edit is (path, old text, new text), or (path, content), where None deletes."""
        edited = dict(files)
        for path, *texts in edits:
            assert len(texts) == 1 or texts[0] in edited[path]
            edited[path] = texts[0] if len(texts) == 1 else edited[path].replace(*texts)
        base, head = self.tree(files), self.tree(edited)
        return self._once((base.id, head.id), lambda: Change(base, head, "a scene"))

    @contextlib.contextmanager
    def context(self, files, *edits, toml="", **options):
        change, settings = self.change(files, *edits), config.load(self.tree({"sayso.toml": toml}))
        with Snapshots(change) as snapshots:
            yield Context(change, settings, Options(**options), snapshots)
