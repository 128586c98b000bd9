"""A real git repository, and the real `sayso` command run in it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from support import forked

SAYSO = [sys.executable, "-m", "sayso"]
EXIT_CODES = {"pass": 0, "fail": 1, "unverified": 3, "needs-human": 4}


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Reported(dict):
    """A report's JSON."""

    @property
    def verdict(self):
        return self["verdict"]

    def rules(self, severity=None):
        return sorted(f["rule"] for f in self["findings"] if severity in (None, f["severity"]))

    def finding(self, rule):
        (found,) = [finding for finding in self["findings"] if finding["rule"] == rule]
        return found

    def check(self, name):
        return next((check for check in self["checks"] if check["name"] == name), None)


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        project = cls(root.resolve())
        project.git("init", "-q", "-b", "main")
        return project

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, check=check)
        return os.fsdecode(done.stdout).strip()

    def sayso(self, *args, stdin="", env=None, cwd=""):
        arguments, env = list(map(str, args)), {**os.environ, **(env or {})}
        ran = Ran(*forked.sayso(arguments, self.root / cwd, env, stdin))
        assert "Traceback (most recent call last)" not in ran.stderr, ran.stderr
        return ran

    def report(self, *args, **options):
        ran = self.sayso(*args, "--json", **options)
        print(ran.stdout, ran.stderr)  # pytest shows it when the test fails
        report = Reported(ran.json)
        assert ran.code == EXIT_CODES[report.verdict]
        assert report.check("sayso") is None, "sayso crashed"
        return report

    def check(self, *args, **options):
        return self.report("check", *args, **options)
