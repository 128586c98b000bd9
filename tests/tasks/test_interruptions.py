"""Kills, second runs, and tasks side by side."""

import os
import pty
import random
import signal
import subprocess

import psutil

from support import kills
from support.project import SAYSO
from support.tasks import attempt, wait_for

HANG = 'echo half > half.txt; echo $$ > "$here/new"; mv "$here/new" "$here/pid"; exec sleep 600'


def hanging_agent(team):
    file = team.panel.folder / "implementer/pid"
    wait_for(file.exists)
    return psutil.Process(int(file.read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_resumes_with_every_gate_and_pays_for_no_finished_step(project, tmp_path):
    team, seeded = kills.long_task(project, tmp_path / "team"), random.Random(9)
    states = [kills.kill_in(team, step, seeded.uniform(0, 0.15)) for step in (0, 4, 5, 8)]
    kills.check_whole(team, sum(kills.is_unpaid(state) for state in states if state))

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    command = [*SAYSO, "approve", team.id, "--reason", "I read it"]
    with subprocess.Popen(command, cwd=project.root, stdin=terminal) as approving:
        wait_for(lambda: team.state["state"] != "awaiting-approval")
        approving.kill()
    os.close(keyboard)
    os.close(terminal)
    task = team.run()
    assert task["verdict"] == "pass"
    assert project.git("rev-list", "--count", f"main..{task['branch']}") == "1"


def test_one_run_at_a_time_and_a_killed_one_leaves_no_agent_or_lock(team):
    team.does(HANG, attempt())
    team.make()
    with team.start() as first:
        agent = hanging_agent(team)
        assert "Another sayso is working" in team.run()["error"]
        assert team.status()["running"]
        first.kill()
    wait_for(lambda: has_ended(agent))
    git = team.project.root / ".git"
    (git / "worktrees" / team.worktree.name / "index.lock").touch()
    (git / "refs/heads" / f"{team.state['branch']}.lock").touch()

    assert team.run()["state"] == "awaiting-approval"
    assert "was interrupted" in team.prompts()[1]
    assert "half.txt" in team.changed()


def test_status_is_live_on_a_terminal_until_cancel_ends_the_run(team):
    team.does(HANG)
    team.make()
    screen, terminal = pty.openpty()
    env, shown = {**os.environ, "TERM": "xterm"}, b""
    with team.start() as run:
        agent = hanging_agent(team)
        command = [*SAYSO, "task", "status"]
        with subprocess.Popen(command, cwd=team.project.root, stdout=terminal, env=env) as watch:
            os.close(terminal)
            try:
                while b"implement (running)" not in shown:
                    shown += os.read(screen, 65536)
            finally:
                cancelled = team.project.sayso("task", "cancel", team.id, "--json")
            while b"cancelled" not in shown:
                shown += os.read(screen, 65536)
    os.close(screen)
    assert (cancelled.json["state"], run.returncode, watch.returncode) == ("cancelled", 130, 0)
    assert has_ended(agent)


def test_ctrl_c_on_all_tears_down_what_runs_and_starts_no_other_task(team):
    here = team.panel.folder
    team.test = f"touch {here}/testing; exec sleep 600"
    team.settings = f'teardown = "touch {here}/torn-down"'
    team.make(), team.make()
    with subprocess.Popen([*SAYSO, "task", "run", "--all"], cwd=team.project.root) as run:
        wait_for((here / "testing").exists)
        started = psutil.Process(run.pid).children(recursive=True)
        (here / "torn-down").unlink(missing_ok=True)
        run.send_signal(signal.SIGINT)
    assert (run.returncode, (here / "torn-down").exists(), team.steps) == (130, True, [])
    wait_for(lambda: all(map(has_ended, started)))


def test_tasks_run_side_by_side_each_in_its_own_worktree(team):
    # Each agent goes on only once the other has started.
    meet = 'touch "$here/at$$"; until [ $(ls "$here" | grep -c ^at) = 2 ]; do sleep 0.05; done'
    team.settings = "[tasks]\ntimeout = 120"
    team.does(f'{meet}; basename "$PWD" > README.md')
    ids = [team.make(), team.make()]

    ran = team.project.sayso("task", "run", "--all", "-j", 2, "--json")

    assert ran.code == 4
    assert [task["id"] for task in ran.json["tasks"]] == ids
    for task in ran.json["tasks"]:
        assert task["state"] == "awaiting-approval"
        assert team.project.git("show", f"{task['branch']}:README.md").endswith(task["id"])
