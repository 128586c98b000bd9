"""A person's decisions, made at a real terminal."""

from support import shop as stories
from support.panel import GO, at_a_terminal, finding, no_go, votes

FAULT = finding("max(prices, default=1)", message="An empty cart costs 1.")
PLAN = ("--artifact", "plan.md")


def test_an_approval_holds_until_anything_changes(quick, panel, tmp_path):
    panel.vote(GO, no_go(FAULT))
    split = panel.review(quick)

    asked = at_a_terminal(quick, "approve", split["id"][:6], "--reason", "A minimum charge.")
    approved = panel.review(quick)

    assert asked.code == 0 and "1 go, 1 no-go" in asked.stderr and "costs 1." in asked.stderr
    assert (approved.verdict, approved["overruled"], panel.calls) == ("pass", "needs-human", [1, 1])
    assert (approved["decision"]["reason"], votes(approved)) == ("A minimum charge.", votes(split))
    assert "Approved by" in quick.sayso("show", split["id"]).stdout

    (tmp_path / "asked.md").write_text("An empty cart is free.\n")
    assert panel.review(quick, "--requirements", tmp_path / "asked.md").verdict == "needs-human"
    quick.write({"untracked.txt": "new\n"})
    assert panel.review(quick).verdict == "needs-human"
    quick.write({"untracked.txt": None})
    panel.settings += "[panel]\ntimeout = 99\n"
    assert panel.review(quick).verdict == "needs-human"


def test_a_rejection_overrules_a_pass_in_check_too(quick, panel):
    panel.vote(GO)
    passed = panel.review(quick)

    assert at_a_terminal(quick, "reject", passed["id"], "--reason", "Not this.").code == 0

    assert panel.review(quick, "--fresh").verdict == "fail"
    checked = quick.check("--config", panel.config)
    assert (checked.verdict, checked["overruled"]) == ("fail", "pass")


def test_to_approve_the_checks_is_not_to_skip_the_panel(quick, panel):
    panel.settings += '[[rules]]\nmessage = "No defaults."\npattern = "default="\n'
    panel.vote(GO)
    failed = quick.check("--config", panel.config)

    at_a_terminal(quick, "approve", failed["id"], "--reason", "Just this once.")
    report = panel.review(quick)

    assert (failed.verdict, report.verdict, votes(report)) == ("fail", "pass", ["go"])
    assert "Just this once." in report.check("rules")["summary"]


def test_only_a_person_decides(desk, panel):
    panel.vote(GO, no_go(finding("Drop the old table.", "plan.md")))
    split = panel.review(desk, *PLAN)
    approve = ("approve", split["id"], "--reason", "Fine.")
    dismiss = ("dismiss", split.finding("review")["id"], "--reason", "Fine.")

    piped = desk.sayso(*approve, stdin="y\n")
    in_agents = [
        at_a_terminal(desk, *command, env={variable: "1"})
        for command, variable in [
            (approve, "CLAUDECODE"),
            (approve, "CODEX_THREAD_ID"),
            (dismiss, "GEMINI_CLI"),
        ]
    ]
    declined = at_a_terminal(desk, *approve, answer="")
    desk.write({".sayso/verdict.json": '{"verdict": "pass"}'})

    assert piped.code == 2 and "not a terminal" in piped.stderr
    assert all(ran.code == 2 and "agent's shell" in ran.stderr for ran in in_agents)
    assert declined.code == 4
    assert panel.review(desk, *PLAN).verdict == "needs-human"


def test_a_dismissal_outlasts_rewording_edits_and_a_rebase(quick, panel):
    quick.git("switch", "-qc", "work")
    quick.commit()
    panel.vote(no_go(FAULT))
    id = panel.review(quick).finding("review")["id"]

    assert at_a_terminal(quick, "dismiss", id[:5], "--reason", "Intended.").code == 0
    assert (panel.review(quick).verdict, panel.calls) == ("pass", [1])

    quick.git("switch", "-q", "main")
    quick.edit("cart.py", "def total", "LIMIT = 1\n\n\ndef total")
    quick.commit()
    quick.git("rebase", "-q", "main", "work")
    panel.vote(no_go(finding("default=1", message="In other words.", line=9)))
    later = panel.review(quick)
    assert (later.verdict, later.finding("review")["dismissed"]) == ("pass", "Intended.")


def test_a_checks_finding_can_be_dismissed(quick, panel):
    panel.settings += '[[rules]]\nmessage = "No defaults."\npattern = "default="\n'
    shown = quick.sayso("check", "--config", panel.config)
    id = shown.stdout.partition("[")[2][:8]

    at_a_terminal(quick, "dismiss", id, "--reason", "Agreed.")
    stories.add_test(quick, "# a later edit\n")

    assert (shown.code, quick.check("--config", panel.config).verdict) == (1, "pass")
