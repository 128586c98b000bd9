"""Scripted `command` reviewers, and a person at a real terminal."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from sayso.cli.dispatch import dispatch
from support.project import SAYSO, Project, Ran

GO = {"vote": "go", "findings": []}
FAMILIES = ("openai", "google", "mistral")
# Keeps its prompt and its copy of the project, then gives its next reply. The last one repeats.
_SCRIPT = """\
#!/bin/sh
here=$(dirname "$0")
cat > "$here/in$$"
if grep -q '^You write acceptance tests' "$here/in$$"; then
  n=$(ls "$here" | grep -c '^blind-prompt')
  mv "$here/in$$" "$here/blind-prompt$n"
  cp -RP . "$here/blind-copy"
  [ -f "$here/papers$n" ] || n=last
  exec cat "$here/papers$n"
fi
n=$(ls "$here" | grep -c '^prompt')
mv "$here/in$$" "$here/prompt$n"
cp -RP . "$here/copy$n"
{before}
[ -f "$here/reply$n" ] || n=last
cat "$here/reply$n"
"""


def no_go(*findings, **fields):
    return {"vote": "no-go", "findings": list(findings), **fields}


def finding(quote, path="cart.py", message="It goes wrong.", **fields):
    return {"path": path, "quote": quote, "severity": "blocking", "message": message, **fields}


def papers(*files):
    """A reply with blind tests: of what was asked, then of what must not move."""
    findings = [
        {"item": item, "repro": {"path": f"test_blind_{item}.py", "content": content}}
        for item, content in zip(("requirements", "regressions"), files, strict=False)
    ]
    return {"vote": "unknown", "findings": findings}


class InProcess(Project):
    """Its commands run in the test's own process, since starting one takes longer than they do."""

    def sayso(self, *args, stdin="", env=None, cwd=""):
        out, errors = io.StringIO(), io.StringIO()
        with (
            chdir(self.root / cwd),
            mock.patch.dict(os.environ, env or {}),
            mock.patch("signal.signal"),
            mock.patch("sys.stdin", io.StringIO(stdin) if isinstance(stdin, str) else stdin),
            redirect_stdout(out),
            redirect_stderr(errors),
        ):
            code = dispatch(list(map(str, args)))
        return Ran(code, out.getvalue(), errors.getvalue())


@dataclass
class Panel:
    """Reviewers outside the project, each named for its family, and a policy that lists them."""

    folder: Path
    settings: str = ""
    seats: dict = field(default_factory=dict)

    @property
    def config(self):
        listed = "".join(
            f'[[reviewers]]\nname = "{name}"\nfamily = "{family}"\ncommand = ["./{name}/run"]\n'
            for name, family in self.seats.items()
        )
        self.folder.mkdir(exist_ok=True)
        (self.folder / "policy.toml").write_text(f"{listed}{self.settings}\n")
        return self.folder / "policy.toml"

    def says(self, name, *replies, family=None, before=""):
        home = self.folder / name
        home.mkdir(parents=True, exist_ok=True)
        self.seats[name] = family or name
        _queue(home, "reply", replies, len(self.prompts(name)))
        (home / "run").write_text(_SCRIPT.format(before=before))
        (home / "run").chmod(0o755)

    def writes(self, name, *replies):
        _queue(self.folder / name, "papers", replies, len(self.blind_prompts(name)))

    def blind_prompts(self, name="openai"):
        return [path.read_text() for path in sorted((self.folder / name).glob("blind-prompt*"))]

    def vote(self, *replies):
        for family, reply in zip(FAMILIES, replies, strict=False):
            self.says(family, reply)

    def prompts(self, name="openai"):
        asked = len(list((self.folder / name).glob("prompt*")))
        return [(self.folder / name / f"prompt{n}").read_text() for n in range(asked)]

    def copy(self, name="openai"):
        return self.folder / name / "copy0"

    @property
    def calls(self):
        return [len(self.prompts(name)) for name in self.seats]

    def review(self, project, *args, author="claude-code", **options):
        who = ["--author", author] if author else []
        return project.report("review", "--config", self.config, *who, *args, **options)


def _queue(home, kind, replies, first):
    for stale in home.glob(f"{kind}*"):
        stale.unlink()
    for n, reply in [*enumerate(replies, first), ("last", replies[-1])]:
        (home / f"{kind}{n}").write_text(reply if isinstance(reply, str) else json.dumps(reply))


def votes(report):
    return [review["vote"] for review in report["reviews"]]


def at_a_terminal(project, *args, answer="y", env=None):
    """Run sayso with a pty for its input, on which a person types `answer`."""
    import pty

    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{answer}\n".encode())
        if isinstance(project, InProcess):
            with open(terminal, encoding="utf-8", closefd=False) as stdin:
                return project.sayso(*args, stdin=stdin, env=env)
        done = subprocess.run(
            [*SAYSO, *map(str, args)],
            cwd=project.root,
            env={**os.environ, **(env or {})},
            stdin=terminal,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    print(done.stdout, done.stderr, file=sys.stderr)
    return Ran(done.returncode, done.stdout, done.stderr)
