"""`sayso run`."""

import sys

from support.guard import COMMAND, begin


def test_output_and_status_pass_through(project):
    script = "import sys; print(input()); print('--json', file=sys.stderr); sys.exit(7)"
    ran = project.sayso("run", "--", sys.executable, "-c", script, stdin="hello\n")
    assert (ran.code, ran.stdout, ran.stderr) == (7, "hello\n", "--json\n")
    assert project.sayso("run", "--", "no-such-program").code == 127
    assert project.sayso("run", "--", "sh", "-c", "kill -TERM $$").code == 143
    assert project.sayso("run").code == 2


def test_a_run_is_evidence_for_its_own_tree_alone(project):
    talk = begin(project, mode="warn").tidies()
    assert project.sayso("run", "--", *COMMAND.split()).code == 0
    assert talk.stop("All 2 tests pass.").silent
    assert "nothing shows" in talk.breaks().stop("All 2 tests pass.").notice
    assert project.sayso("run", "--", "sh", "-c", f"{COMMAND} 2>&1").code == 1
    assert "contradicts" in talk.stop("All tests pass.").notice


def test_a_run_during_which_source_changed_is_not_recorded(project):
    ran = project.sayso("run", "--", "sh", "-c", "echo x > calc.py")
    assert (ran.code, "calc.py changed meanwhile" in ran.stderr) == (0, True)
    assert not (project.root / ".git/sayso/commands").exists()
