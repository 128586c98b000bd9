# mypy: ignore-errors
"""Tries mutants of functions in forks of a process that has loaded the tests already.

A fork swaps the function's code in memory, so nothing on disk changes and no fork sees another's
edit. `sayso.runners.python.deep` is the other end.
"""

import gc
import json
import os
import select
import signal
import threading
import time
import types
import warnings

import sayso_watch

REQUEST = "SAYSO_MUTANTS"
_IS_FUNCTION = 0x2  # CO_NEWLOCALS, which a class's body lacks
_PASSED, _UNFIT = "passed", "unfit"
# A test has hung once it takes this many times as long as it did, and this much longer.
_SLOWER, _PROCESSOR_SECONDS, _SECONDS = 5, 0.2, 2.0
_QUICK_SECONDS = 0.05


class _OutOfTime(Exception):
    pass


def serve(tests, run):
    """`run(tests, starting)` calls `starting` with each test's number, up to the first failure.

    It gives whether all passed. `tests` has the runner's own objects, by id.
    """
    with open(os.environ[REQUEST], encoding="utf-8") as file:
        request = json.load(file)
    # A fork has none of its parent's other threads.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return
    runner = _ForkRunner(request, tests, run)
    with open(request["answers"], "a", buffering=1, encoding="utf-8") as answers:
        for number, mutant in enumerate(request["mutants"]):
            try:
                answers.write(f"{number} {runner.judge(mutant)}\n")
            except _OutOfTime:
                return


class _ForkRunner:
    def __init__(self, request, tests, run):
        self.tests, self.run = tests, run
        self.ids, self.seconds = request["ids"], request["seconds"]
        self.deadline = time.monotonic() + request["deadline"] - time.time()
        self.thorough = request["thorough"]
        self.trusted, self.unsteady = set(), set()
        self.files = {path: _MutatedFile(path) for path in {t["path"] for t in request["mutants"]}}
        names = {os.path.basename(path) for path in self.files}
        for found in gc.get_objects():
            if type(found) is types.FunctionType:
                path = found.__code__.co_filename
                if path.rpartition(os.sep)[2] in names and os.path.realpath(path) in self.files:
                    self.files[os.path.realpath(path)].functions.append(found)
        gc.freeze()  # or each fork's first collection would copy the whole heap

    def judge(self, mutant):
        try:
            edit = self.files[mutant["path"]].edited(mutant)
        except (SyntaxError, ValueError):
            return "invalid"
        # A test that has killed one mutant is the likeliest to kill the next.
        wanted = sorted(mutant["tests"], key=lambda test: test not in self.trusted)
        left = [t for t in wanted if self.ids[t] in self.tests and t not in self.unsteady]
        whole = len(left) == len(wanted)
        while left:
            stop = self.attempt(edit, left)
            if stop == _UNFIT:
                return _UNFIT
            if stop == _PASSED:
                break
            trusted = left[stop] in self.trusted and not self.thorough
            if trusted or self.blames(edit, left[stop]):
                return "killed"
            whole, left = False, left[stop + 1 :]
        return "survived" if whole else "unsure"

    def blames(self, edit, test):
        """Whether the edit fails this test, and not chance or the order of the tests."""
        for _ in range(2):
            started = time.monotonic()
            if self.attempt(None, [test]) != _PASSED:
                self.unsteady.add(test)
                return False
            self.seconds[test] = max(self.seconds[test], time.monotonic() - started)
            if self.seconds[test] > _QUICK_SECONDS:
                break
        if self.attempt(edit, [test]) == _PASSED:
            return False
        self.trusted.add(test)
        return True

    def attempt(self, edit, tests):
        """The place of the test that failed, crashed or hung; else `_PASSED` or `_UNFIT`."""
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                self.in_fork(edit, tests, writer)
            finally:
                os._exit(0)
        os.close(writer)
        try:
            return self.follow(reader, tests, patient=edit is None)
        finally:
            os.close(reader)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    def in_fork(self, edit, tests, writer):
        write, timer, pid, own = os.write, signal.setitimer, os.getpid, os.getpid()

        def tell(word):
            if pid() == own:  # and not a fork that a test made
                write(writer, f"{word}\n".encode())

        def starting(at):
            tell(at)
            if edit:  # the signal ends the process
                timer(signal.ITIMER_VIRTUAL, self.seconds[tests[at]] * _SLOWER + _PROCESSOR_SECONDS)

        del os.environ[REQUEST]
        if edit and not edit():
            tell(_UNFIT)
        elif self.run([self.tests[self.ids[test]] for test in tests], starting):
            tell(_PASSED)
        else:
            tell("failed")

    def follow(self, reader, tests, patient):
        at = None
        while True:
            left = self.deadline - time.monotonic()
            limit = left if patient else self.seconds[tests[at or 0]] * _SLOWER + _SECONDS
            ready = select.select([reader], [], [], max(0, min(left, limit)))[0]
            if left <= 0 or (not ready and left <= limit):
                raise _OutOfTime
            words = os.read(reader, 2**20).decode().split() if ready else []
            at = max([int(word) for word in words if word.isdigit()], default=at)
            if words and words[-1] in (_PASSED, _UNFIT):
                return words[-1]
            if not words or words[-1] == "failed":
                return _UNFIT if at is None else at


class _MutatedFile:
    def __init__(self, path):
        self.path, self.functions = path, []
        with open(path, encoding="utf-8-sig") as file:
            self.lines = file.read().split("\n")
        self.tops = self.outermost(self.lines)

    def edited(self, mutant):
        """A function that puts the edit into effect, and gives whether it could."""
        start, stop = mutant["start"] - 1, mutant["stop"] - 1
        lines = [*self.lines[:start], *mutant["lines"], *self.lines[stop:]]
        before, after = self.tops, self.outermost(lines)

        def apply():
            held = [key for key, code in before.items() if code.co_firstlineno <= mutant["within"]]
            key = max(held, key=lambda key: before[key].co_firstlineno, default=None)
            if key not in after:
                return False
            # For a module that a test has yet to import.
            sayso_watch.serve({self.path}, lambda path, _: _compile(lines, path))
            return self.swap(_family(before[key]), _family(after[key]))

        return apply

    def swap(self, old, new):
        for function in self.functions:
            code = function.__code__
            place = (code.co_name, code.co_firstlineno)
            keys = [key for key, c in old.items() if (c.co_name, c.co_firstlineno) == place]
            if not keys:
                continue
            # Code that differs was made by another compiler, such as pytest's or a type checker's.
            if len(keys) > 1 or keys[0] not in new or old[keys[0]].co_code != code.co_code:
                return False
            if new[keys[0]].co_freevars != code.co_freevars:
                return False
            function.__code__ = new[keys[0]]
        return True

    def outermost(self, lines):
        found, pending = {}, [((), _compile(lines, self.path))]
        while pending:
            for key, code in _children(*pending.pop()):
                if code.co_flags & _IS_FUNCTION and not code.co_name.startswith("<generic"):
                    found[key] = code
                else:
                    pending.append((key, code))
        return found


def _compile(lines, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile("\n".join(lines), path, "exec", dont_inherit=True)


def _children(key, code):
    """The code objects inside one, each by its name and its turn among those of that name."""
    counts = {}
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            counts[inner.co_name] = counts.get(inner.co_name, 0) + 1
            yield (*key, inner.co_name, counts[inner.co_name]), inner


def _family(code):
    found = [((), code)]
    for key, member in found:
        found += _children(key, member)
    return dict(found)
