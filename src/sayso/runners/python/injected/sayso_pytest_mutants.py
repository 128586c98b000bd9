# mypy: ignore-errors
"""Runs mutants in the place of pytest's own loop over the tests."""

import pytest

import sayso_mutants


class MutantPlugin:
    def __init__(self, recorder):
        self.recorder = recorder

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if hasattr(session.config, "_tmp_path_factory"):
            # Or each fork would make one of its own, and never clear it away.
            session.config._tmp_path_factory.getbasetemp()
        self.recorder.cases = {}  # so that the journal hears nothing of the forks
        sayso_mutants.serve({self.recorder.case_of(i)["id"]: i for i in session.items}, _run)
        return True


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
