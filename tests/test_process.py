import os
import sys

import psutil

from sayso import process


def run(command, tmp_path, **options):
    return process.run(command, cwd=tmp_path, env=os.environ, **{"timeout": 60, **options})


def test_t12_a_command_that_reads_stdin_sees_its_end(tmp_path):
    assert run("cat; echo done", tmp_path).output == "done\n"


def test_t12_a_flood_keeps_its_two_ends(tmp_path):
    flood = "print('first'); print('x' * 50_000_000); print('last')"
    output = run([sys.executable, "-c", flood], tmp_path, keep=1000).output
    assert output.startswith("first") and output.endswith("last\n") and len(output) < 2100


def test_t12_a_child_that_leaves_the_group_and_holds_the_pipe_is_ended(tmp_path):
    daemon = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    pid = int(run([sys.executable, "-c", daemon], tmp_path).output)
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_t12_a_timeout_is_not_ok_whatever_the_exit_status(tmp_path):
    done = run("trap 'exit 0' TERM; sleep 600", tmp_path, timeout=0.2)
    assert done.timed_out and not done.ok
