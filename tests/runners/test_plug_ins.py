"""Runners are plug-ins: a new one is one class, and nothing outside runners/ asks which it has."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from sayso import config, runners
from sayso.check import check_change
from sayso.checks.options import Options
from sayso.git import Repository, read_change
from sayso.runners.base import Case, Outcome, Runner, Suite

SOURCE = Path(runners.__file__).parents[1]
# The modules of runners/ that belong to no one runner.
SHARED = {"base", "coverage", "environments", "failures", "gates", "junit", "recipes", "sandboxed"}
SHARED |= {"manifests", "watch"}  # one module a language, behind a table
# "go" is also a language and a vote, and "command" a plain word. To compare with them still fails.
NAMES = {runner.name for runner in runners.RUNNERS} - {"go", "command"}
EXCEPTIONS = {
    "programs/tools.py": "It knows tools by their commands, and runs none.",
    "languages/": "It lists the programs of each language's toolchain.",
    "checks/apis/": "It is per language, and reads the Python and Node environments.",
    "checks/dependencies/javascript.py": "It reads its own language's packages.",
    "checks/syntax_errors/python.py": "It asks the project's own interpreter.",
    "checks/app/frameworks/": "Each reads the manifests and scripts of its own language.",
    "checks/regression/upgrades.py": "It names packages that every test imports.",
}


def mentions(source):
    """The lines on which some code names a runner, or asks which one it has."""
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_mention(node)})


def is_mention(node):
    match node:
        case ast.ImportFrom(module=str(module), names=names):
            return any(is_private(f"{module}.{each.name}") for each in names)
        case ast.Import(names=names):
            return any(is_private(each.name) for each in names)
        case ast.Attribute(value=ast.Name("runners"), attr=name):
            return is_private(f"sayso.runners.{name}")
        case ast.Constant(value=str(text)):
            return text in NAMES
        case ast.Compare(left=left, comparators=others):
            # Two suites may be asked whether they have the same runner.
            return sum(map(is_runner, [left, *others])) == 1
        case ast.Call(func=ast.Name("isinstance") | ast.Attribute(attr="get"), args=[key, *_]):
            return is_runner(key)
        case ast.Subscript(slice=key) | ast.Match(subject=key):
            return is_runner(key)
    return False


def is_runner(node):
    return bool(re.search(r"(\.runner|\brunner\.name)$", ast.unparse(node)))


def is_private(dotted):
    match dotted.split("."):
        case ["sayso", "runners", name, *_]:
            is_module = (
                any(SOURCE.glob(f"runners/{name}.py")) or (SOURCE / "runners" / name).is_dir()
            )
            is_one = isinstance(getattr(runners, name, None), Runner)
            return (is_module or is_one) and name not in SHARED
    return False


def test_no_runner_is_named_outside_its_folder():
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    texts = {name: files[name].read_text() for name in files if not name.startswith("runners/")}
    suspect = re.compile("|".join(["runner", *NAMES]))
    found = [
        f"{n}:{at}" for n, text in texts.items() if suspect.search(text) for at in mentions(text)
    ]

    assert [place for place in found if not place.startswith(tuple(EXCEPTIONS))] == []
    assert all(any(place.startswith(each) for place in found) for each in EXCEPTIONS)


@pytest.mark.parametrize(
    ("code", "is_caught"),
    [
        ('suite.runner.name == "go"', True),
        ("suite.runner is not OTHER", True),
        ("isinstance(suite.runner, Script)", True),
        ("VERSIONS.get(suite.runner.name)", True),
        ("VERSIONS[runner.name]", True),
        ('FAST = ("jest", "vitest")', True),
        ("from sayso.runners.python import interpreters", True),
        ("from sayso.runners import node", True),
        ("import sayso.runners.go", True),
        ("runners.CARGO.detect(tree)", True),
        ("from sayso.runners.base import Suite", False),
        ("from sayso.runners import failures, find_suites", False),
        ("old.runner is new.runner", False),
        ("label = suite.runner.name", False),
    ],
)
def test_each_way_to_name_a_runner_is_caught(code, is_caught):
    assert bool(mentions(code)) is is_caught


class Tap(Runner):
    """All that a new runner needs. Its tests are shell scripts that print "ok" or "not ok"."""

    name = "tap"
    suffixes = (".sh",)

    def detect(self, tree):
        return [Suite(self, "", "sh tests/tap.sh")] if "tests/tap.sh" in tree else []

    def recognises(self, command, tree):
        return shlex.split(command) == ["sh", "tests/tap.sh"]

    def run(self, job):
        done = job.execute(job.suite.command)
        cases = [
            Case(name, "tests/tap.sh", (name,), Outcome.FAILED if failed else Outcome.PASSED)
            for failed, name in re.findall(r"^(not )?ok (.+)", done.output, re.MULTILINE)
        ]
        return job.result(done, cases)


def test_a_new_runner_is_one_class_and_one_entry(project, monkeypatch):
    monkeypatch.setattr(runners, "RUNNERS", (Tap(), *runners.RUNNERS))
    test = '[ "$(sh half.sh 8)" = 4 ] && echo ok halves || echo not ok halves\necho ok other\n'
    project.commit({"half.sh": "echo $(($1 / 2))\n", "tests/tap.sh": test})
    project.write({"half.sh": "echo $(($1 / 3))\n"})

    report = check_change(read_change(Repository.find(project.root)), config.Config(), Options())

    assert (report.verdict, report.cells[0].suite) == ("fail", "tap")
    assert [finding.subject for finding in report.findings] == ["halves"]
