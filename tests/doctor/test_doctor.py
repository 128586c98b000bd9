"""`sayso doctor` on real repositories."""

import json
import re
import shlex
import sys

import pytest

from sayso.config import Config, ReviewerConfig
from sayso.config.schema import ChecksConfig
from sayso.doctor import environment, gate, reviewers
from sayso.git import Repository, working_tree
from sayso.record import last_seen
from sayso.render.doctor import DoctorStatus, diagnose
from sayso.setup.placement import ProjectHooks
from support import agents
from support.mocks import MockModel
from support.panel import GO, Panel, finding, no_go
from support.tools import need

SCRIPT = {
    "cart.sh": "total() {\n  echo $(($1 + $2))\n}\n",
    "test.sh": '. ./cart.sh\n[ "$(total 40 50)" = 90 ]\n',
}
TESTS = """
    import unittest

    import cart


    class Cart(unittest.TestCase):
        def test_total(self):
            self.assertEqual(cart.total([40, 50]), 90)
"""
UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"


def prove(project, test=None):
    tree, _ = working_tree(Repository.find(project.root))
    lines = gate.prove(tree, Config(checks=ChecksConfig(test=test)), lambda _: None)
    print(*lines, sep="\n")
    return {line.name: line for line in lines}


def test_checks_that_work_pass_and_leave_no_trace(shop):
    shop.write({"notes.txt": "mine"})
    before = shop.git("status", "--porcelain"), shop.git("count-objects")
    ran = shop.sayso("doctor", "--json")
    lines = {line["name"]: line for line in ran.json["lines"]}
    assert (ran.code, ran.json["verdict"]) == (0, "pass"), ran.stdout
    assert "3 passed" in lines["harmless change"]["summary"]
    assert "total (cart.py:1): test_cart.py::" in lines["planted fault"]["summary"]
    assert lines["interpreter"]["summary"].startswith("Python 3.")
    assert lines["reviewers"]["status"] == "warning"
    assert all(line["remedy"] for line in lines.values() if line["status"] != "ok")
    assert (shop.git("status", "--porcelain"), shop.git("count-objects")) == before
    assert not list(shop.root.glob(".git/sayso/runs/*"))


def test_a_command_that_cannot_fail_is_reported_as_broken(project):
    project.commit(SCRIPT | {"sayso.toml": '[checks]\ntest = "sh test.sh"\n'})
    project.commit({"sayso.toml": '[checks]\ntest = "true"\n'})
    ran = project.sayso("doctor")
    assert ran.code == 1
    assert ran.stdout.startswith("FAIL  the checks do not work")
    assert "The tests miss an error in total (cart.sh:1)" in ran.stdout
    assert '→ Set "test" under [checks]' in ran.stdout


@pytest.mark.parametrize("test", ["false", f"{UNITTEST} discover -p 'none*.py'", None])
def test_a_suite_that_cannot_pass_is_reported_as_broken(project, test):
    project.commit({"cart.py": "def total(prices):\n    return sum(prices)\n"})
    (line,) = prove(project, test).values()
    assert line.status is DoctorStatus.BROKEN
    assert line.remedy


def test_a_command_that_only_compiles_is_reported_as_broken(project):
    project.commit(SCRIPT)
    assert prove(project, "sh -n cart.sh")[gate.FAULT].status is DoctorStatus.BROKEN


def test_other_functions_are_tried_when_the_tests_miss_the_first(project, monkeypatch):
    monkeypatch.setattr(gate, "QUICK_SUITE_SECONDS", 0)
    code = "def unused():\n    return 1\n\n\ndef total(prices):\n    return sum(prices)\n"
    project.commit({"cart.py": code, "test_cart.py": TESTS + "    # unused unused unused\n"})
    line = prove(project, UNITTEST)[gate.FAULT]
    assert line.status is DoctorStatus.OK
    assert line.summary.startswith("the tests catch errors in 2 functions of 1 file")


def test_a_source_whose_name_is_part_of_the_command_still_gets_the_fault(project):
    project.commit({"cart.sh": SCRIPT["cart.sh"], "test_cart.sh": SCRIPT["test.sh"]})
    project.commit({"release.sh": "ship() {\n  echo shipped\n}\n"})
    assert prove(project, "sh test_cart.sh")[gate.FAULT].status is DoctorStatus.OK


def test_uncommitted_work_that_breaks_the_tests_is_only_a_warning(project):
    project.commit(SCRIPT)
    project.write({"cart.sh": "total() {\n  echo 0\n}\n"})
    lines = prove(project, "sh test.sh")
    assert diagnose(list(lines.values())).verdict == "pass"
    assert "proved on the last commit" in lines["uncommitted work"].summary
    assert diagnose(list(prove(project, "false").values())).verdict == "fail"


def test_a_language_without_a_fault_is_unproved_and_not_broken(project):
    project.commit({"cart.cob": "DISPLAY 90.\n"})
    assert diagnose(list(prove(project, "grep -q 90 cart.cob").values())).verdict == "unverified"


PROJECTS = {
    "node": {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "cart.js": "exports.total = (a, b) => a + b;\n",
        "cart.test.js": """
            const { total } = require("./cart.js");
            require("node:test")("adds", () => require("node:assert").equal(total(1, 2), 3));
        """,
    },
    "go": {
        "go.mod": "module shop\n\ngo 1.21\n",
        "cart.go": "package shop\n\nfunc Total(a, b int) int { return a + b }\n",
        "cart_test.go": """
            package shop

            import "testing"

            func TestTotal(t *testing.T) {
                if Total(1, 2) != 3 {
                    t.Fail()
                }
            }
        """,
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
        "src/lib.rs": """
            #![deny(warnings)]
            pub fn total(a: u8, b: u8) -> u8 {
                a + b
            }

            #[cfg(test)]
            mod tests {
                #[test]
                fn adds() {
                    assert_eq!(super::total(1, 2), 3);
                }
            }
        """,
    },
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_the_fault_compiles_and_a_test_catches_it(project, tool):
    need(tool)
    project.commit(PROJECTS[tool])
    lines = prove(project)
    assert [line.status for line in lines.values()] == [DoctorStatus.OK, DoctorStatus.OK]
    assert "passed before this change and now fails" in lines[gate.FAULT].summary


def test_an_installed_hook_is_told_from_one_seen_firing(project):
    repository = Repository.find(project.root)

    def codex():
        return next(line for line in environment.hook_lines(repository) if line.name == "codex")

    (project.root / ".codex").mkdir()
    assert codex().remedy == 'Run "sayso init --agent codex".'
    ProjectHooks("codex", repository).install(None)
    assert (codex().status, "never seen firing" in codex().summary) == (DoctorStatus.WARNING, True)
    assert "approve" in codex().remedy
    last_seen.note(str(repository.record_dir), "codex", "SessionStart")
    assert "Stop was never seen" in codex().summary
    last_seen.note(str(repository.record_dir), "codex", "Stop")
    assert codex().status is DoctorStatus.OK
    assert codex().summary == "installed (project); Stop last seen firing just now"


def test_an_edited_config_that_is_not_in_force_is_pointed_out(project):
    project.commit({"sayso.toml": ""})
    base, _ = working_tree(Repository.find(project.root))
    project.write({"sayso.toml": '[checks]\ntest = "true"\n'})
    origin, warning = environment.config_lines(base, working_tree(base.repository)[0], None)
    assert origin.summary == "sayso.toml in the base"
    assert "--config sayso.toml" in warning.remedy


def test_logins_are_shown_without_a_request(monkeypatch):
    with MockModel("unasked") as model:
        agents.point_at(monkeypatch, model)
        models = {"a": "anthropic:claude-opus-4-5", "b": "openai:gpt-5"}
        listed = [ReviewerConfig(name=name, model=each) for name, each in models.items()]
        listed.append(ReviewerConfig(name="c", command=("no-such-reviewer",)))
        lines = list(reviewers.login_lines(reviewers.describe(Config(reviewers=tuple(listed)))))
    assert [line.status for line in lines] == [
        DoctorStatus.OK,
        DoctorStatus.OK,
        DoctorStatus.WARNING,
    ]
    assert "no-such-reviewer" in lines[2].remedy
    assert diagnose(lines).verdict == "pass"
    assert not model.requests


def test_samples_tell_a_reviewer_from_a_rubber_stamp_and_a_refuser(project, tmp_path):
    project.commit(SCRIPT)
    panel = Panel(tmp_path / "panel", '[checks]\ntest = "sh test.sh"')
    wrong = no_go(finding("return balance + amount", "account.py", line=14))
    reads = f"tail -1 account.py | grep -q ' - ' && echo '{json.dumps(GO)}' && exit"
    panel.says("careful", wrong, before=reads)
    panel.says("stamp", GO)
    panel.says("refuser", no_go(finding("if amount > balance:", "account.py")))
    panel.says("broken", "Hello!")
    ran = project.sayso("doctor", "--reviewers", "--json", "--config", panel.config)
    lines = {line["name"]: line for line in ran.json["lines"]}
    assert (ran.code, ran.json["summary"]) == (
        1,
        "of the reviewers, stamp, refuser cannot be trusted",
    )
    assert [lines[name]["status"] for name in panel.seats] == ["ok", "broken", "broken", "unknown"]
    assert "rubber stamp" in lines["stamp"]["summary"]
    assert "permanent refuser" in lines["refuser"]["summary"]
    assert "stamp: sending two samples to" in ran.stderr
    one, other = (re.sub(r"[0-9a-f]{16}", "", prompt) for prompt in panel.prompts("stamp"))
    assert one.partition("# The diff")[0] == other.partition("# The diff")[0]
    assert not re.search("doctor|planted|adds to", one + other)
    assert sorted(p.name for p in panel.copy("stamp").iterdir()) == [
        "account.py",
        "test_account.py",
    ]
