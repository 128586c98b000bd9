# mypy: ignore-errors
"""Records the outermost unittest suite that a process runs, whichever runner calls it."""

import fnmatch
import importlib.util
import os
import re
import sys
import unittest

import sayso_startup
import sayso_watch
from sayso_journal import Journal

_REQUEST = "SAYSO_UNITTEST"
_FIXTURE = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.*)\)")
_session = None


def install():
    call = unittest.BaseTestSuite.__call__
    discover = unittest.TestLoader.discover

    def run_suite(suite, result, *args, **kwargs):
        if _REQUEST not in os.environ or (_session and _session.running):
            return call(suite, result, *args, **kwargs)
        return _current().run(suite, result, lambda: call(suite, result, *args, **kwargs))

    def discover_wanted(loader, *args, **kwargs):
        if _REQUEST in os.environ and not _current().running:
            _current().narrow(loader)
        return discover(loader, *args, **kwargs)

    unittest.BaseTestSuite.__call__ = run_suite
    unittest.TestLoader.discover = discover_wanted
    sayso_startup.after_import("django.test.runner", _install_in_django)


def _install_in_django(module):
    build = module.DiscoverRunner.build_suite

    def build_suite(runner, *args, **kwargs):
        if _REQUEST not in os.environ or _current().running:
            return build(runner, *args, **kwargs)
        journal = _current().journal
        runner.failfast = runner.pdb = False
        # Without tblib, the first failure in a worker ends the whole run.
        if journal.listing or journal.selective or not importlib.util.find_spec("tblib"):
            runner.parallel = 1
        suite = build(runner, *args, **kwargs)
        # Pruned this early, Django makes only the databases that the remaining tests need.
        _current().prune(suite)
        journal.write("plan", ids=[])  # the tests have loaded, whatever the database does next
        return suite

    module.DiscoverRunner.build_suite = build_suite


def _current():
    global _session
    if _session is None:
        _session = UnittestSession(Journal(os.environ[_REQUEST]))
    return _session


def _tests_in(suite):
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            yield from _tests_in(test)
        elif isinstance(test, unittest.TestCase):
            yield test


class UnittestSession:
    def __init__(self, journal):
        self.journal = journal
        self.running = False
        self.cases = {}  # by unittest's id

    def narrow(self, loader):
        """Spare discovery the import of modules that hold no wanted test."""
        names = {path.rpartition("/")[2] for path in self.journal.paths}

        def match(name, _path, pattern):
            # A wanted file that discovery cannot find is loaded by another, through `load_tests`.
            direct = all(fnmatch.fnmatch(wanted, pattern) for wanted in names)
            return fnmatch.fnmatch(name, pattern) and (name in names or not direct)

        if self.journal.selective:
            loader._match_path = match

    def prune(self, suite):
        tests = getattr(suite, "subsuites", suite._tests)  # Django's parallel suite has these
        tests[:] = [test for test in tests if self.keeps(test)]

    def keeps(self, test):
        if isinstance(test, unittest.BaseTestSuite):
            self.prune(test)
            return True
        if not isinstance(test, unittest.TestCase):
            return not self.journal.listing
        if type(test).__module__ == "unittest.loader":
            self.report_unloaded(test)
            return False
        case = self.case_of(test)
        if self.journal.listing:
            self.journal.list(case)
        return not self.journal.listing and self.journal.wants(case)

    def report_unloaded(self, placeholder):
        """The loader leaves a placeholder for a module that failed to import or skipped itself."""
        module = placeholder._testMethodName
        trace = str(getattr(placeholder, "_exception", ""))
        stem = os.sep + module.replace(".", os.sep)
        endings = (stem + ".py", stem + os.sep + "__init__.py")
        files = re.findall(r'File "(.+?)", line', trace)
        files += [os.path.abspath(folder) + end for folder in sys.path for end in endings]
        found = (f for f in files if f.endswith(endings) and os.path.isfile(f))
        path = next(filter(None, map(self.journal.relative, found)), None)
        if path and path.endswith("/__init__.py"):
            path = path.rpartition("/")[0]
        if trace:
            self.journal.load_error(path, trace.strip().splitlines()[-1])
        else:
            reason = getattr(getattr(placeholder, module), "__unittest_skip_why__", "")
            self.journal.skipped_file(path or module, reason)

    def case_of(self, test):
        test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        if test.id() not in self.cases:
            self.cases[test.id()] = self.describe(test)
        return self.cases[test.id()]

    def describe(self, test):
        kind, line = type(test), None
        if hasattr(test, "_dt_test"):  # a doctest
            file, name = test._dt_test.filename, [test._dt_test.name]
            label = name[0]
        else:
            file = getattr(sys.modules.get(kind.__module__), "__file__", None)
            name = [*kind.__qualname__.split("."), test._testMethodName]
            usual = ".".join([kind.__module__, *name])
            # Libraries that make rows of one method tell them apart by `id()`.
            row = test.id()[len(usual) :] if test.id().startswith(usual) else f"[{test.id()}]"
            label = "::".join(name) + row
            method = getattr(kind, test._testMethodName, None)
            code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
            line = code.co_firstlineno if code and code.co_filename == file else None
        path = self.journal.relative(file) if file else None
        id = self.journal.stable(f"{path or kind.__module__}::{label}")
        return {"id": id, "path": path, "name": name, "line": line}

    def run(self, suite, result, proceed):
        global _session
        request = os.environ.pop(_REQUEST)  # so that no process which a test starts reports
        self.running = True
        stopped = ""
        try:
            self.prune(suite)
            if self.journal.mutants:
                self.serve_mutants(suite)
                return result
            result.failfast = self.journal.bail
            self.listen(result)
            return proceed()
        except BaseException as error:
            stopped = self.journal.explain(error)
            raise
        finally:
            if getattr(result, "shouldStop", False):
                stopped = stopped or "a test told the runner to stop"
            self.journal.end(0 if result.wasSuccessful() else 1, stopped)
            os.environ[_REQUEST] = request
            _session = None

    def serve_mutants(self, suite):
        import sayso_mutants

        def run(tests, starting):
            result, places = unittest.TestResult(), {id(t): at for at, t in enumerate(tests)}
            result.failfast = True
            result.startTest = lambda test: starting(places.get(id(test), 0))
            starting(0)  # a class's set-up comes before its first test starts
            unittest.TestSuite(tests).run(result)
            return result.wasSuccessful()

        sayso_mutants.serve({self.case_of(test)["id"]: test for test in _tests_in(suite)}, run)

    def listen(self, result):
        def on(event, listener):
            usual = getattr(result, event, None)

            def both(*args, **kwargs):
                if self.running and _session is self:
                    listener(*args)
                return usual(*args, **kwargs)

            if usual:
                setattr(result, event, both)

        on("startTest", lambda test: self.journal.running(self.case_of(test)))
        on("stopTest", lambda _: sayso_watch.enter(""))
        on("addSuccess", lambda test: self.record(test, "passed"))
        on("addSkip", lambda test, reason="": self.record(test, "skipped", str(reason)))
        on("addExpectedFailure", lambda test, *_: self.record(test, "skipped", "expected to fail"))
        on("addUnexpectedSuccess", lambda test: self.record(test, "failed", "unexpected success"))
        on("addFailure", self.record_error)
        on("addError", self.record_error)
        on("addSubTest", lambda test, _, error: error and self.record_error(test, error))

    def record_error(self, test, error):
        _, exception, trace = error
        message = self.journal.explain(exception, trace)
        while trace and trace.tb_frame.f_code.co_name not in ("setUp", "asyncSetUp"):
            trace = trace.tb_next
        self.record(test, "error" if trace else "failed", message)

    def record(self, test, outcome, message=""):
        fixture = _FIXTURE.fullmatch(test.id())
        if not fixture:
            self.journal.record(self.case_of(test), outcome, message)
            return
        # A class's or module's fixture speaks for every test in it.
        if fixture.group(1) == "setUp" and outcome == "failed":
            outcome = "error"
        for id, case in self.cases.items():
            if id.startswith(fixture.group(2) + ".") and self.journal.wants(case):
                self.journal.record(case, outcome, message)
