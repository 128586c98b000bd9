# mypy: ignore-errors
"""What a test process is asked to run, and the file in which it tells what happened.

Each session has its own file, and each event is one unbuffered line, so a crash loses nothing.
`sayso.runners.python.journal` is the other end.
"""

import os
import re
from json import dumps, load

import sayso_watch

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")
_WORST_LAST = ["passed", "skipped", "error", "failed"]


class Journal:
    def __init__(self, request_file):
        with open(request_file, encoding="utf-8") as file:
            request = load(file)
        self.snapshot = request["snapshot"]
        self.root = request["root"]
        self.listing = request["listing"]
        self.selective = request["selective"]
        self.named = [os.path.join(self.snapshot, path) for path in request["named"]]
        self.bail = request["bail"]
        self.mutants = "SAYSO_MUTANTS" in os.environ  # see sayso_mutants.py
        self.paths = set(request["paths"])  # every file that holds a wanted case
        self._ids, self._files = set(request["ids"]), set(request["files"])
        self._results = {}
        name = os.path.join(os.path.dirname(request_file), os.urandom(8).hex() + ".jsonl")
        self._file = open(name, "ab", buffering=0)  # noqa: SIM115
        self.write("start")

    def write(self, event, **fields):
        if not self._file.closed:
            self._file.write(dumps(dict(fields, event=event)).encode() + b"\n")

    def running(self, case):
        self.write("running", id=case["id"])
        sayso_watch.enter(case["id"])

    def end(self, status=0, stopped=""):
        sayso_watch.enter("")
        self.write("end", status=status, stopped=self.brief(stopped))
        self._file.close()

    def relative(self, path):
        """A path from the repository's root; None if it is elsewhere."""
        for form in (os.path.abspath, os.path.realpath):
            full = form(str(path)) + os.sep
            if full.startswith(self.snapshot + os.sep):
                return full[len(self.snapshot) + 1 : -1].replace(os.sep, "/")
        return None

    def stable(self, text):
        """The text without what differs from one snapshot or process to the next."""
        escaped = self.snapshot.encode("unicode_escape").decode()  # as in pytest's ids
        for spelling in (self.snapshot, escaped):
            text = text.replace(spelling + os.sep, "").replace(spelling, ".")
        return _ADDRESS.sub("0x", text)

    def brief(self, message):
        lines = [line[:300] for line in self.stable(message[:10000]).splitlines() if line.strip()]
        return "\n".join(lines[:8])

    def find_rows(self, cases):
        """A row's id may hold a random value. Where it is not found, its whole table is wanted."""
        lost = self._ids - {case["id"] for case in cases}
        tables = {id.partition("[")[0] for id in lost if "[" in id}
        self._ids |= {case["id"] for case in cases if case["id"].partition("[")[0] in tables}

    def wants(self, case):
        return not self.selective or case["id"] in self._ids or case["path"] in self._files

    def forget(self, case):
        """Start a test afresh: where a plugin retries it, the last attempt counts."""
        self._results.pop(case["id"], None)

    def record(self, case, outcome, message=""):
        """Note an outcome, unless the test already has a worse one."""
        rank = _WORST_LAST.index(outcome)
        if rank > self._results.get(case["id"], -1):
            self._results[case["id"]] = rank
            self.write("case", outcome=outcome, message=self.brief(message), **case)

    def list(self, case):
        self.write("case", outcome="listed", **case)

    def skipped_file(self, path, reason):
        """A module that skips itself has no tests to name, so one case stands for it."""
        case = {"id": path, "path": path, "name": [path.rpartition("/")[2]], "line": None}
        if self.listing:
            self.list(case)
        elif not self.selective or path in self.paths:
            self.record(case, "skipped", reason)

    def load_error(self, path, message):
        path = self.root if path is None else path
        self.write("load_error", path=path, message=self.brief(message))

    def explain(self, error, trace=None):
        """An exception, then the last place in the project that it passed through."""
        try:
            text = str(error)
        except Exception:
            text = ""
        place, trace = "", trace or error.__traceback__
        while trace:
            file = trace.tb_frame.f_code.co_filename
            if file.startswith(self.snapshot + os.sep):
                place = f"{file}:{trace.tb_lineno}"
            trace = trace.tb_next
        cause = f"{type(error).__name__}: {text}" if text else type(error).__name__
        under = self.brief(_system_cause(error)).splitlines()[:1]
        return "\n".join([*self.brief(cause).splitlines()[:6], *under, place])


def _system_cause(error):
    """The deepest error of the system's that another wraps, such as a busy port; else empty."""
    found = ""
    for _ in range(20):
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if error is None:
            break
        if isinstance(error, OSError):
            found = f"caused by {type(error).__name__}: {OSError.__str__(error)}"
    return found
