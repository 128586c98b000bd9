# mypy: ignore-errors
"""The pytest plugin, for pytest 4.5 and up. PYTEST_DONT_REWRITE"""

import os
import sys

import pytest

import sayso_startup
import sayso_watch
from sayso_journal import Journal

_REQUEST = "SAYSO_PYTEST"
# Options that would end a run early, narrow it by an earlier run's results, or wait for a person.
_OVERRIDES = {
    "continue_on_collection_errors": True,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "testmon": False,
    "looponfail": False,
    "usepdb": False,
    "trace": False,
}
_IN_ONE_PROCESS = {"numprocesses": 0, "dist": "no", "tx": [], "forked": False, "reruns": 0}
_OK, _TESTS_FAILED, _NO_TESTS = 0, 1, 5


def pytest_plugin_registered(plugin, manager):
    # The first hook to give the manager in every version. It names this one once a session.
    if plugin is sys.modules.get(__name__) and _REQUEST in os.environ:
        sayso_startup.start()
        manager.register(Recorder(), "sayso-recorder")


class Recorder:
    def __init__(self):
        self.variables = {name: os.environ.get(name, "") for name in (_REQUEST, "PYTEST_PLUGINS")}
        self.journal = Journal(self.variables[_REQUEST])
        self.cases = {}  # by pytest's node id
        self.taken = set()
        self.raised = {}
        self.status, self.stopped = _OK, ""
        self.folders = {
            path[:at] for path in self.journal.paths for at, c in enumerate(path) if c == "/"
        }
        self.hide()

    def hide(self):
        """Keep the plugin from any pytest that a test starts."""
        del os.environ[_REQUEST]
        plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
        others = [name for name in plugins if name and name != __name__]
        if others:
            os.environ["PYTEST_PLUGINS"] = ",".join(others)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self):
        # This process will run no test; each worker keeps a journal of its own.
        os.environ.update(self.variables)

    def finish(self):
        self.journal.end(self.status, self.stopped)
        os.environ.update(self.variables)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config):
        early_config.add_cleanup(self.finish)
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            cause = error.__cause__ or error
            if isinstance(cause, Exception) and not isinstance(cause, pytest.exit.Exception):
                self.journal.load_error(None, self.journal.explain(cause))
            else:
                self.stopped = self.journal.explain(cause)
            self.finish()

    def override(self, config):
        overrides = {**_OVERRIDES, "maxfail": int(self.journal.bail)}
        if self.journal.mutants:
            overrides.update(_IN_ONE_PROCESS, tbstyle="no")
        for name, value in overrides.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        if self.journal.listing:
            config.option.collectonly = True
            config.option.verbose = -2  # or it prints every test

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        self.override(config)
        outcome = yield
        if outcome.excinfo and not self.stopped:
            self.stopped = self.journal.explain(outcome.excinfo[1])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session):
        config = session.config
        self.override(config)  # again, after whatever a conftest has set
        if not (self.journal.selective or self.journal.listing):
            return
        if self.journal.named:
            config.args[:] = self.journal.named
        elif not config.getoption("pyargs", False):
            # The command may name a file that only the other side of the change has.
            config.args[:] = [a for a in config.args if os.path.exists(str(a).split("::")[0])]
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage:
            coverage.options.cov_fail_under = 0
            coverage.options.cov_report = {}

    def ignores(self, path):
        # Pruning the walk, unlike naming the files, keeps the project's own rules in force.
        if self.journal.selective and os.path.basename(str(path)) != "__init__.py":
            relative = self.journal.relative(path)
            if relative and relative not in self.journal.paths and relative not in self.folders:
                return True
        return None

    if hasattr(pytest, "version_tuple"):  # pytest 7 renamed the argument, and added this

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path):
            return self.ignores(collection_path)

    else:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, path):
            return self.ignores(path)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector):
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        if report.passed:
            return
        path = self.journal.relative(_file_of(collector))
        if path and path.endswith("/__init__.py"):
            path = path.rpartition("/")[0]
        if report.failed:
            self.journal.load_error(path, _failure(report))
        elif path:
            self.journal.skipped_file(path, _skip_reason(report))

    def describe(self, item):
        file = _file_of(item)
        path = self.journal.relative(file)
        # "()" is the instance of a class, a node of its own before pytest 7.
        names = [name for name in _names_below_file(item) if name != "()"]
        id = base = self.journal.stable("::".join([path or str(file), *names]))
        repeat = 1
        while id in self.taken:
            repeat += 1
            id = f"{base} #{repeat}"
        self.taken.add(id)
        names[-1] = getattr(item, "originalname", None) or names[-1]
        defined_in, line, _ = item.reportinfo()
        is_known = isinstance(line, int) and line >= 0 and str(defined_in) == str(file)
        return {
            "id": id,
            "path": path,
            "name": [self.journal.stable(name) for name in names],
            "line": line + 1 if is_known else None,
        }

    def case_of(self, item):
        if not hasattr(item, "sayso_case"):
            item.sayso_case = self.describe(item)
        return item.sayso_case

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        collected = {id(item): at for at, item in enumerate(items)}
        yield
        # Repeated ids are numbered in the order of collection, which a plugin may have shuffled.
        for item in sorted(items, key=lambda item: collected.get(id(item), len(collected))):
            self.case_of(item)
        self.journal.find_rows([self.case_of(item) for item in items])
        items[:] = [item for item in items if self.journal.wants(self.case_of(item))]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session):
        self.cases = {item.nodeid: self.case_of(item) for item in session.items}
        self.journal.write("plan", ids=[case["id"] for case in self.cases.values()])
        if self.journal.listing:
            for case in self.cases.values():
                self.journal.list(case)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        """Mutants run in the place of pytest's own loop over the tests."""
        if not self.journal.mutants:
            return None
        if hasattr(session.config, "_tmp_path_factory"):
            # Or each fork would make one of its own, and never clear it away.
            session.config._tmp_path_factory.getbasetemp()
        self.cases = {}  # so that the journal hears nothing of the forks
        __import__("sayso_mutants").serve({self.case_of(i)["id"]: i for i in session.items}, _run)
        return True

    def pytest_runtest_logstart(self, nodeid):
        if nodeid in self.cases:
            self.journal.running(self.cases[nodeid])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        test = None if fixturedef.scope == "function" else sayso_watch.enter("")
        yield
        if test is not None:
            sayso_watch.enter(test)

    # The innermost wrappers see an exception before a conftest's wrapper can swallow it.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem):
        self.note(pyfuncitem, (yield))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item):
        self.raised.pop(item.nodeid, None)
        self.note(item, (yield))

    def note(self, item, outcome):
        # pytest-raises swallows the exceptions that its mark asks for.
        if outcome.excinfo and not item.get_closest_marker("raises"):
            self.raised[item.nodeid] = outcome.excinfo[1]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        before = call.excinfo
        outcome = yield
        swallowed = self.raised.pop(item.nodeid, None)
        caught = call.excinfo or before
        error = caught.value if caught else swallowed
        if error is not None and not outcome.excinfo:
            # On the report, because that alone comes back from a test in a forked process.
            report = outcome.get_result()
            report.sayso_error = self.journal.explain(error)
            report.sayso_skip = isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report):
        case = self.cases.get(report.nodeid)
        if case is None or report.outcome not in ("passed", "skipped", "failed"):
            return
        if report.when == "setup":
            self.journal.forget(case)
        error = getattr(report, "sayso_error", "")
        if report.skipped or (report.passed and getattr(report, "sayso_skip", False)):
            self.journal.record(case, "skipped", _skip_reason(report))
        elif report.failed or error:
            # These exceptions say nothing themselves; their report does.
            mute = ("DocTestFailure", "MultipleDoctest", "UnexpectedException", "FixtureLookup")
            message = error if error and not error.startswith(mute) else _failure(report)
            self.journal.record(case, "error" if report.when == "setup" else "failed", message)
        elif report.when == "call" and not hasattr(report, "context"):  # not just a subtest
            self.journal.record(case, "passed")

    def pytest_keyboard_interrupt(self, excinfo):
        self.stopped = self.journal.explain(excinfo.value)

    def pytest_internalerror(self, excinfo):
        self.stopped = self.journal.explain(excinfo.value)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session):
        yield
        self.status = int(session.exitstatus)
        if self.status in (_TESTS_FAILED, _NO_TESTS):
            # The journal has the status. A wrapper must go on to its next pytest command.
            session.exitstatus = _OK
        elif self.status != _OK and not self.stopped:
            self.stopped = f"exit status {self.status}"


def _file_of(node):
    return getattr(node, "path", None) or node.fspath


def _names_below_file(item):
    names = []
    for node in reversed(item.listchain()):
        if names and isinstance(node, (pytest.File, pytest.Session)):
            break
        names.insert(0, node.name)
    return names


def _skip_reason(report):
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    return str(report.longrepr[2]) if isinstance(report.longrepr, tuple) else ""


def _failure(report):
    lines = str(report.longrepr).splitlines()
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    if marked and marked[0].startswith('File "'):  # a syntax error ends with its cause
        marked.insert(0, marked.pop())
    return "\n".join(marked or lines[-8:])


def _run(items, starting):
    session = items[0].session
    failures = session.testsfailed
    for at, (item, following) in enumerate(zip(items, [*items[1:], None])):
        starting(at)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        if session.testsfailed > failures:
            if hasattr(session._setupstate, "teardown_all"):  # before pytest 7
                session._setupstate.teardown_all()
            else:
                session._setupstate.teardown_exact(None)
            return False
    return True
