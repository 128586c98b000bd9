"""Killing a task's run, and checking what a resumed one then does. The benchmark uses it too."""

import json
import time

from support.panel import GO, finding, no_go
from support.tasks import WRITE_TEST, Team, code

# Every step that runs on its own, with a setback at each of the last three gates.
STEPS = [
    *("plan ok", "plan-review ok", "write-tests ok", "see-tests-fail ok"),
    *("implement ok", "verify fail", "implement ok", "verify ok", "review fail"),
    *("implement ok", "verify ok", "review stuck", "rescue ok", "verify ok", "review ok"),
]
CALLS = 9  # of agents and the reviewer, without a kill
# It acts on its prompt alone, so that a turn which is taken again does the same.
_IMPLEMENTER = f"""\
if grep -q 'Write the tests' "$told"; then {WRITE_TEST}
elif grep -q 'Say what it does' "$told"; then echo 'I see nothing to mend.'
elif grep -q 'triple 2 is 8' "$told"; then {code(3)}
else {code(4)}; fi
"""
_REVIEWER = """\
if [ -f calc.sh ] && ! grep -q Thrice calc.sh; then cat "$here/objection"; exit; fi
"""


def long_task(project, folder):
    team = Team.create(project, folder)
    told = 'told=$(ls -t "$here"/prompt* | head -1)\n'
    team.does("echo 'Put triple in calc.sh.'", role="planner")
    team.does(told + _IMPLEMENTER)
    team.does(f"{code(3)}; echo '# Thrice.' >> calc.sh", role="rescue", family="google")
    team.panel.says("openai", GO, before=_REVIEWER)
    objection = no_go(finding("triple() {", "calc.sh", "Say what it does."))
    (folder / "openai/objection").write_text(json.dumps(objection))
    team.new("--test-first")
    return team


def calls(team):
    return sum(len(team.prompts(name)) for name in ("planner", "implementer", "rescue", "openai"))


def kill_in(team, step, delay):
    """SIGKILL a run `delay` seconds after it has `step` steps behind it. Gives the state then."""
    with team.start() as run:
        while run.poll() is None and (len(team.steps) < step or not team.is_run_by(run)):
            time.sleep(0.005)
        time.sleep(delay)
        alive = run.poll() is None
        run.kill()
    assert not team.state["problem"], team.state["problem"]
    return team.state if alive else None


def is_unpaid(state):
    """Whether a model's call may have been in flight, which a resumed run has to make again."""
    turn = state["turn"]
    return state["state"].endswith("review") or bool(turn and not turn["finished"])


def check_whole(team, in_flight):
    assert team.run()["state"] == "awaiting-approval"
    assert team.steps == STEPS, team.steps
    assert CALLS <= calls(team) <= CALLS + in_flight
    assert team.changed() == ["calc.sh", "tests/test_triple.sh"]
    assert team.state["tree"] in (team.record / "verification.log").read_text()
    assert team.project.git("status", "--porcelain") == ""
