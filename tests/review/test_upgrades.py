"""What a person decided outlives an upgrade of sayso, for all that they were shown."""

from types import SimpleNamespace

import msgspec
import pytest

from sayso.checks import run
from sayso.config import Config
from sayso.record.bindings import lasting_key
from sayso.report import advisory, blocking, result, unverified
from sayso.tasks.context import TaskContext
from support.panel import GO, at_a_terminal, finding, no_go

NEWS = blocking(advisory("stubs", "new-rule", "A later release finds this."))


@pytest.fixture
def upgrade(monkeypatch):
    def to_a_release_that_finds(found=None):
        monkeypatch.setattr("sayso.record.reports.__version__", "99.0")
        if found:
            newer = run.Check("newer", lambda context: found, run.Phase.BESIDE)
            monkeypatch.setattr(run, "CHECKS", (*run.CHECKS, newer))

    return to_a_release_that_finds


def test_the_hashes_of_the_first_release_hold_still():
    settings = {
        "checks": {"test": "pytest", "env": {"A": "b"}},
        "rules": [{"message": "No.", "paths": ["x"]}],
        "reviewers": [{"name": "r", "command": ["./r"]}],
        "roles": {"planner": {"agent": "codex"}},
    }
    config = msgspec.convert(settings, Config)
    later_key = msgspec.convert(settings | {"snapshot": {"share": ["data"]}}, Config)

    assert lasting_key("base", "head", config) == "131646019b0e0257931c424f"
    assert lasting_key(("Be quick.",)) == "bd252a62e1fed21a53a4df72"
    assert TaskContext.config_key.fget(SimpleNamespace(config=config)) == "5bff7a8e872f7fca168f6f7a"
    assert lasting_key("base", "head", later_key) != lasting_key("base", "head", config)


def test_an_approved_review_outlives_an_upgrade_and_is_not_paid_for_again(quick, panel, upgrade):
    panel.vote(GO, no_go(finding("max(prices, default=1)")))
    at_a_terminal(quick, "approve", panel.review(quick)["id"], "--reason", "Intended.")

    upgrade(result("stubs", "", [advisory("stubs", "new-rule", "Only a note.")]))
    report = panel.review(quick)

    assert (report.verdict, report["overruled"], panel.calls) == ("pass", "needs-human", [1, 1])


@pytest.mark.parametrize(
    ("found", "verdict"),
    [(None, "pass"), (result("stubs", "", [NEWS]), "fail"), (unverified("stubs", "No."), "fail")],
)
def test_an_approval_covers_only_what_was_shown(quick, panel, upgrade, found, verdict):
    panel.settings += '[[rules]]\nmessage = "No defaults."\npattern = "default="\n'
    failed = quick.check("--config", panel.config)
    at_a_terminal(quick, "approve", failed["id"], "--reason", "Just this once.")

    upgrade(found)
    report = quick.check("--config", panel.config)

    assert (report.verdict, report["reused"]) == (verdict, False)
    assert ("an earlier approval" in str(report["not_checked"])) == bool(found)
    at_a_terminal(quick, "approve", report["id"], "--reason", "That too.")
    assert quick.check("--config", panel.config).verdict == "pass"


def test_an_approved_review_does_not_hide_a_new_finding_of_the_checks(quick, panel, upgrade):
    panel.vote(GO, no_go(finding("max(prices, default=1)")))
    at_a_terminal(quick, "approve", panel.review(quick)["id"], "--reason", "Intended.")

    upgrade(result("stubs", "", [NEWS]))

    assert panel.review(quick).verdict == "fail"


def test_a_rejection_outlives_an_upgrade(quick, panel, upgrade):
    passed = quick.check("--config", panel.config)
    at_a_terminal(quick, "reject", passed["id"], "--reason", "Not this.")

    upgrade()

    assert quick.check("--config", panel.config).verdict == "fail"
