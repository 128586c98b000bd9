"""GitHub on loopback: its REST API, its events, and a runner for the Action's own script."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from support.project import Project, Ran

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
TOKEN = "dummy-token-1234"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


def person(login):
    return {"login": login, "type": "User"}


def pull_request(head, base):
    sides = {"head": {"sha": head, "ref": "work"}, "base": {"sha": base, "ref": "main"}}
    return {"number": 7, "state": "open", "user": person("author"), **sides}


def event_variables(folder, name, commit, ref="refs/heads/main", **payload):
    path = folder / "event.json"
    path.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
    named = {"EVENT_NAME": name, "EVENT_PATH": str(path), "SHA": commit, "REF": ref}
    return {"GITHUB_ACTIONS": "true"} | {f"GITHUB_{key}": value for key, value in named.items()}


def checkout(origin, commit, *, shallow=True):
    """As actions/checkout leaves it: one commit, detached, with no branch."""
    clone = Project.create(Path(tempfile.mkdtemp(dir=origin.root.parent)) / "checkout")
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "-q", *["--depth=1"] * shallow, "origin", commit)
    clone.git("checkout", "-q", "--detach", commit)
    return clone


def propose(origin, files, meanwhile=None):
    """A pull request's payload, and its trial merge. `meanwhile` lands on main before that."""
    base = origin.git("rev-parse", "main")
    origin.git("switch", "-qc", "work")
    head = origin.commit(files)
    origin.git("switch", "-q", "main")
    if meanwhile:
        origin.commit(meanwhile)
    origin.git("switch", "-qc", "trial")
    origin.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    return pull_request(head, base), origin.git("rev-parse", "HEAD")


def run_action(clone, env, handed=None, **given):
    """The step that runs sayso, as action.yml has it. Gives its end, and its folder."""
    home = Path(tempfile.mkdtemp(dir=clone.root.parent))
    python = home / "venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    if handed:
        (home / "in").symlink_to(handed / "out")
    inputs = {name: each["default"] for name, each in ACTION["inputs"].items()}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    values = {f"inputs.{name}": value for name, value in inputs.items()} | {
        "steps.install.outputs.home": str(home),
        "inputs.step == 'report' && inputs.token || ''": TOKEN * (inputs["step"] == "report"),
    }
    (step,) = [step for step in ACTION["runs"]["steps"] if step.get("id") == "sayso"]
    kept = ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=clone.root,
        env={name: os.environ[name] for name in kept}
        | {"GITHUB_OUTPUT": str(home / "output"), "GITHUB_STEP_SUMMARY": str(home / "summary")}
        | env
        | {name: values[text[4:-3]] for name, text in step["env"].items()},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    print(done.stdout, done.stderr)
    return Ran(done.returncode, done.stdout, done.stderr), home


class MockGitHub:
    """Serves one pull request while it is entered."""

    def __init__(self):
        self.pull, self.reviews, self.comments, self.requests = {}, [], [], []
        self.permissions = {"maintainer": "write", "author": "admin", "visitor": "read"}
        self.read_only = False
        self.failures = []  # a status and headers for each of the next requests

    def __enter__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": "acme/shop", "NO_PROXY": "*"}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def review(self, login, state="APPROVED", body=None):
        commit = self.pull["head"]["sha"]
        self.reviews.append(
            {"user": person(login), "state": state, "commit_id": commit, "body": body}
        )

    def answer(self, method, url, body):
        path = url.path.removeprefix("/repos/acme/shop/")
        self.requests.append(f"{method} {path}")
        if self.failures:
            return *self.failures.pop(0), {"message": "Not now"}
        if method != "GET":
            return self._write(method, path, body)
        lists = {"pulls/7/reviews": self.reviews, "issues/7/comments": self.comments}
        if path in lists:
            query = {name: int(value) for name, (value,) in parse_qs(url.query).items()}
            page, size = query.get("page", 1), min(query.get("per_page", 30), 100)
            link = {"link": f'<{self.url}{url.path}?page={page + 1}>; rel="next"'}
            more = len(lists[path]) > page * size
            return 200, link if more else {}, lists[path][(page - 1) * size : page * size]
        who = re.fullmatch("collaborators/(.+)/permission", path)
        if who and who[1] in self.permissions:
            return 200, {}, {"permission": self.permissions[who[1]]}
        return (200, {}, self.pull) if path == "pulls/7" else (404, {}, {"message": "Not Found"})

    def _write(self, method, path, body):
        if self.read_only:
            return 403, {}, {"message": "Resource not accessible by integration"}
        if (method, path) == ("POST", "issues/7/comments"):
            self.comments.append({"id": len(self.comments), "user": BOT, **body})
            return 201, {}, self.comments[-1]
        comment = self.comments[int(path.removeprefix("issues/comments/"))]
        comment.update(body)
        return 200, {}, comment


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        status, headers, answer = 401, {}, {"message": "Bad credentials"}
        if self.headers["authorization"] == f"Bearer {TOKEN}":
            url = urlsplit(self.path)
            status, headers, answer = self.server.mock.answer(self.command, url, body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass
