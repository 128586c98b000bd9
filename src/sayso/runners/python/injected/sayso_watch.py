# mypy: ignore-errors
"""Notes which test runs which of the watched statements, at no cost to any other code.

A watched file is compiled with a call before each such statement. Neither the file nor its
bytecode on disk is touched. `sayso.runners.watch.python` is the other end.
"""

import builtins
import os
import sys
from time import monotonic

_PROBE, _SEEN = "__sayso_reached__", "__sayso_seen__"
_seen = set()
_test = ""
_append = None
_by_test = False


def install(request_file):
    global _append, _by_test
    with open(request_file, encoding="utf-8") as file:
        # A literal of sayso's; json is slow to import.
        log, watched, assets, _by_test = eval(file.read(), {})
    _append = _appender(log)
    ours = []

    def compile_watched(path, source):
        number, lines = watched[os.path.realpath(path)]
        code = _with_probes(source, path, number, lines)
        _append("loaded", number)
        ours.append(code)
        return code

    names = {os.path.basename(path) for path in watched}

    def notice_other_loaders(event, arguments):
        # A script, an installed copy, or a module that pytest rewrites, runs without the probes.
        if event == "exec":
            code = arguments[0]
            path = getattr(code, "co_filename", "")
            if path.rpartition(os.sep)[2] in names and code not in ours:
                for original, (number, _) in watched.items():
                    if _is_copy(path, original):
                        _append("unseen", number)
        elif event == "subprocess.Popen" and _starts_another_python(arguments[1]):
            _append("blind", "")

    setattr(builtins, _PROBE, _reached)
    setattr(builtins, _SEEN, _seen)
    _append("start", "")
    serve(watched, compile_watched)
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(notice_other_loaders)
        _notice_reads(assets)


def _starts_another_python(words):
    """One that lacks this module: outside the stand-in, or with no site packages."""
    words = words if isinstance(words, (list, tuple)) else [words]
    words = " ".join(map(str, words)).split()
    for at, word in enumerate(words):
        folder, name = os.path.split(word)
        if name.rstrip("0123456789.") in ("python", "pypy"):
            is_ours = folder in ("", os.path.dirname(sys.executable))
            return not is_ours or "-S" in words[at + 1 : at + 3]
    return False


def _notice_reads(assets):
    def notice(event, arguments):
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            number = assets.get(os.path.abspath(arguments[0]))
            if number is not None:
                _append("used", number)

    if assets:
        sys.addaudithook(notice)


def serve(paths, compile_source):
    """Have imports of these files take their code from `compile_source`, past any bytecode."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    usual, names = loader.get_code, {os.path.basename(path) for path in paths}

    def get_code(self, name):
        path = self.path
        # A subclass may compile in a way of its own.
        plain = type(self) is loader and os.path.basename(path) in names
        if plain and os.path.realpath(path) in paths:
            return compile_source(path, self.get_data(path))
        return usual(self, name)

    loader.get_code = get_code


def enter(test):
    """What runs from now on belongs to this test, or to all for "". Gives the one before."""
    global _test
    before, _test = _test, test
    if _append and (_by_test or not test):
        if _by_test:
            _seen.clear()
        _append("test", f"{monotonic()} {test.encode('unicode_escape').decode()}")
    return before


def _is_copy(path, original, stat=os.stat, opened=open):
    try:
        if stat(path).st_size != stat(original).st_size:
            return False
        with opened(path, "rb") as one, opened(original, "rb") as other:
            return one.read() == other.read()
    except (OSError, ValueError):
        return False


def _reached(place, get_frame=sys._getframe):
    if place not in _seen:
        _seen.add(place)
        frame = get_frame()
        while frame and frame.f_code.co_name != "_call_with_frames_removed":
            frame = frame.f_back
        # A module is imported once, for every test that follows.
        _append("shared" if frame else "reached", place)


def _appender(log, opened=os.open, write=os.write, close=os.close, pid=os.getpid):
    """Tests replace these functions, and close descriptors that they do not know."""
    flags = os.O_WRONLY | os.O_APPEND

    def append(event, about):
        try:
            file = opened(log, flags)
            write(file, f"{pid()} {event} {about}\n".encode())
            close(file)
        except OSError:
            pass

    return append


def _with_probes(source, path, number, lines):
    import ast

    def probed(statements):
        for statement in statements:
            starts = _starts(statement, ast)
            for line in lines.intersection(starts):
                place = f"'{number} {line}'"  # the test spares a hot loop the call
                probe = ast.parse(f"{place} in {_SEEN} or {_PROBE}({place})").body[0]
                for node in (node for node in ast.walk(probe) if hasattr(node, "lineno")):
                    node.lineno = node.end_lineno = min(starts)
                    node.col_offset = node.end_col_offset = 0
                yield probe
            yield statement

    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    pending = [tree]
    while pending:
        node = pending.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            inner = getattr(node, field, None)
            if inner:
                pending += inner
                if isinstance(inner[0], ast.stmt):
                    inner[:] = list(probed(inner))
    return compile(tree, path, "exec", dont_inherit=True)


def _starts(statement, ast):
    """The lines for which a probe can stand before a statement."""
    # Nothing may come before a docstring or `from __future__`.
    is_idle = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    if is_idle or getattr(statement, "module", "") == "__future__":
        return []
    starts = [part.lineno for part in (statement, *getattr(statement, "decorator_list", ()))]
    # On the line of `def f(): return 1`, it is the body that counts.
    is_function = isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef))
    return [line for line in starts if not (is_function and line == statement.body[0].lineno)]
