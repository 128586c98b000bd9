"""What an app can reach, and that it ends, on every backend. Each test makes its own targets."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from sayso import sandbox
from sayso.sandbox.backends import BACKENDS
from support.apps import IGNORED, gaps, statuses
from support.project import Reported
from support.tools import need

# sayso, on a machine that has only the named backend.
_WITH_BACKEND = """
import signal, sys
from sayso.cli import main
from sayso.sandbox.backends import BACKENDS
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
name = sys.argv.pop(1)
BACKENDS[sys.platform] = [each for each in BACKENDS[sys.platform] if each.name == name]
sys.exit(main())
"""
_PATIENCE = 180


@pytest.fixture(
    params=BACKENDS[sys.platform][: 2 if sys.platform == "linux" else 1],
    ids=lambda backend: backend.name,
)
def backend(request):
    if why := sandbox.fault(request.param):
        pytest.skip(why)
    return request.param.name


def start_check(project, backend):
    command = [sys.executable, "-c", _WITH_BACKEND, backend, "check", "--json"]
    return subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE)


def check(project, backend):
    with start_check(project, backend) as run:
        return Reported(json.loads(run.communicate(timeout=_PATIENCE)[0]))


def serving(body):
    return f"""
        import http.server, os, socket, subprocess, time

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, page = answer(self.path)
                self.send_response(status)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(page.encode())

        def answer(path):
            {body}

        address = "127.0.0.1", int(os.environ["PORT"])
        http.server.ThreadingHTTPServer(address, Handler).serve_forever()
        """


def commit_app(project, paths=("/",)):
    config = f'[app]\nstart = "python serve.py"\nbudget = 600\npaths = {json.dumps(paths)}\n'
    project.commit({**IGNORED, "sayso.toml": config, "serve.py": ""})


def test_an_app_and_its_page_reach_neither_a_service_nor_a_file_of_the_users(
    project, backend, home
):
    need("chromium")
    (private := home / "diary").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        attempts = {
            "/service": f"socket.create_connection(('127.0.0.1', {port}))",
            "/read": f"open({str(private)!r})",
            "/write": f"open({str(private)!r}, 'r+')",
            "/own": "open('own', 'w')",
        }
        body = f"""try: exec({attempts!r}.get(path, ""))
            except OSError: return 403, ""
            return 200, "<h1>Shop</h1><script src='http://127.0.0.1:{port}/a.js'></script>"
            """
        commit_app(project, ["/", *attempts])
        project.write({"serve.py": serving(body)})
        report = check(project, backend)
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()
    worked = {path for path, status in statuses(report).items() if status == "worked"}
    assert worked == {"/", "/own"}
    assert set(statuses(report)) == {"/", *attempts}
    assert "only requested" not in gaps(report)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, None], ids=str)
def test_no_server_or_browser_outlives_a_check(project, backend, ending):
    need("chromium")
    commit_app(project)
    # The page's script keeps the browser waiting, and the server has a child that left its group.
    body = """if path == "/wait.js":
                subprocess.Popen(["sleep", "987"], start_new_session=True)
                while not os.path.exists("go-on"): time.sleep(0.05)
            return 200, "<script src='/wait.js'></script>" if path == "/" else ""
            """
    project.write({"serve.py": serving(body)})
    with start_check(project, backend) as run:
        try:
            sleeper = _until(lambda: _child_named(run, "sleep"))
            started = psutil.Process(run.pid).children(recursive=True)
            assert _child_named(run, "chrom")
            if ending:
                run.send_signal(ending)
            else:
                open(os.path.join(sleeper.cwd(), "go-on"), "w").close()
            run.communicate(timeout=_PATIENCE)
        finally:
            run.kill()
    _until(lambda: not any(map(_is_alive, started)))


def test_with_no_sandbox_nothing_starts_and_the_report_says_so(project, tmp_path):
    commit_app(project)
    project.write({"serve.py": f"open({str(tmp_path / 'started')!r}, 'w')\n"})
    report = check(project, "none")
    assert not (tmp_path / "started").exists()
    assert (report.verdict, statuses(report)) == ("unverified", {"start": "start"})
    assert "sandbox" in gaps(report)


def _child_named(run, start):
    assert run.poll() is None, run.stdout.read()
    for child in psutil.Process(run.pid).children(recursive=True):
        if _is_alive(child, start):
            return child
    return None


def _is_alive(process, name=""):
    try:
        is_running = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return is_running and process.name().lower().startswith(name)
    except psutil.Error:
        return False


def _until(found):
    deadline = time.monotonic() + _PATIENCE
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value
