"""Does sayso name the fault in commits that turned their project's own gate red?

Each line of COMMITS is JSON: `repo`, `commit`, `fix`, `kind`, `command` (green on the parent and
red on the commit), `install` and `error`. A comment in `install` may say "export A=b C=d" for the
variables that the project needs, and "run at REVISION" for where to install. CLONES holds a
disposable clone of each repository, as OWNER+NAME. This runs their code: use a machine for that.

The fault is named when a blocking finding of the gates or the dependencies points at a file that
the project's own command names, or that the fix edits. For a missing migration, it is the
models of the app that gets one. The only setting that sayso gets stops the
tests after a second: they have no part in this, and some take minutes.
"""

import argparse
import os
import posixpath
import re
import shlex
import sys
import tempfile
from pathlib import Path

import msgspec
from corpus import Clone
from msgspec import Struct
from msgspec.structs import replace

from sayso.report import Finding, Report, Severity

SOURCES = ("gates", "dependencies", "syntax")


class BrokenCommit(Struct, frozen=True):
    repo: str
    commit: str
    fix: str
    kind: str
    command: str
    install: str
    error: str

    @property
    def variables(self) -> list[str]:
        exported = re.search(r"#.*\bexport (.*)", self.install)
        return shlex.split(exported[1]) if exported else []


def install(clone: Clone, row: BrokenCommit) -> None:
    elsewhere = re.search(r"#.*\brun at ([\w^~]+)", row.install)
    clone.reset(elsewhere[1] if elsewhere else row.commit)
    clone.git("clean", "--quiet", "-xdff")
    if not row.install.startswith("none") and (done := clone.run(["sh", "-c", row.install])).status:
        sys.exit(f"{row.repo} could not be installed:\n{done.stderr[-2000:]}")
    clone.reset(row.commit)


def check(clone: Clone, commit: str, config: Path) -> Report:
    config.write_text("[checks]\ntimeout = 1\n")
    options = ["--base", f"{commit}^", "--config", str(config), "--json"]
    done = clone.run([sys.executable, "-m", "sayso", "check", *options])
    return msgspec.json.decode(done.stdout, type=Report)


def blamed(report: Report) -> list[Finding]:
    return [f for f in report.findings if f.source in SOURCES and f.severity is Severity.BLOCKING]


def measure(clone: Clone, row: BrokenCommit, wrap: list[str]) -> bool:
    install(clone, row)
    with tempfile.TemporaryDirectory() as home:
        bare = ["env", "-i", f"HOME={home}", f"PATH={os.environ['PATH']}", *row.variables]
        closed = replace(clone, wrap=(*wrap, *bare))
        report = check(closed, row.commit, Path(home, "sayso.toml"))
        own = closed.run(["sh", "-c", f'PATH="$PWD/.venv/bin:$PATH"; {row.command}'])
    clone.git("clean", "--quiet", "-xdff")
    fixed = clone.git("diff", "--name-only", f"{row.fix}^", row.fix).splitlines()
    fixed += [re.sub(r"/migrations/.*", "/models.py", path) for path in fixed]
    named = [
        finding
        for finding in blamed(report)
        if finding.path
        if finding.path in fixed or posixpath.basename(finding.path) in own.stdout + own.stderr
    ]
    print(
        f"{'named ' if named else 'MISSED'} {row.repo} {row.commit[:8]} {row.kind}: "
        f"{report.verdict} in {report.seconds:.0f} s. Expected: {row.error}"
    )
    for finding in blamed(report)[:3]:
        print(f"    {finding.path}:{finding.line} {finding.message[:120]}")
    for gate in report.gates:
        print(f"    {gate.status}: {gate.command} in {gate.folder or '.'}")
    for gap in report.not_checked:
        print(f"    not checked: {gap.what}: {gap.why[:200]}")
    sys.stdout.flush()
    return bool(named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="COMMIT")
    parser.add_argument("--wrap", default="", help="goes before sayso: to turn the network off")
    given = parser.parse_args()
    rows = msgspec.json.Decoder(BrokenCommit).decode_lines(given.commits.read_bytes())
    rows = [row for row in rows if row.commit.startswith(tuple(given.only))]
    named = 0
    for row in rows:
        path = given.clones / row.repo.replace("/", "+")
        clone = Clone(name=row.repo, path=str(path))
        named += measure(clone, row, shlex.split(given.wrap))
    print(f"The fault is named in {named} of {len(rows)} commits.")


if __name__ == "__main__":
    main()
