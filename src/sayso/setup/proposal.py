"""The config that `init` proposes: the test command, the guard's mode and a panel."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso import runners
from sayso.agents import AGENTS
from sayso.checks.app.find import find_apps
from sayso.config import schema
from sayso.git import Tree
from sayso.guard.claims import ClaimKind
from sayso.guard.evidence.steps import steps_of
from sayso.llm import Description, ModelClient
from sayso.mask import mask
from sayso.programs.classify import purposes_of
from sayso.report import GateKind
from sayso.runners.gates import find_gates

_CI_FILE = re.compile(
    r"(\.github/workflows/[^/]+|\.gitlab-ci|\.circleci/config|\.travis|azure-pipelines)\.ya?ml"
)
_CI_LINE = re.compile(r"\s*(?:- )?(?:(?:run|script|command): )?(?![\w-]+:(?: |$))([^\s#].{0,300})")


@dataclass(frozen=True)
class Tests:
    found: tuple[str, ...] = ()  # what the checks detect by themselves, or are told
    in_ci: str | None = None


def find_tests(tree: Tree, checks: schema.ChecksConfig) -> Tests:
    suites = runners.find_suites(tree, checks)
    found = [f"cd {shlex.quote(s.root)} && {s.command}" if s.root else s.command for s in suites]
    return Tests(tuple(found), next(_ci_commands(tree), None))


def _ci_commands(tree: Tree) -> Iterator[str]:
    for path in sorted(filter(_CI_FILE.fullmatch, tree.entries)):
        for line in tree.text(path).splitlines():
            match = _CI_LINE.fullmatch(line.rstrip())
            # A variable has its value in CI alone.
            if not match or re.search(r"[$\\]", match[1]) or mask(match[1]) != match[1]:
                continue
            command = re.sub(r"""^(["'])(.*)\1$""", r"\2", match[1])
            purposes = [each for step in steps_of(command) for each in purposes_of(step.words)]
            if any(purpose.kind is ClaimKind.TESTS for purpose in purposes):
                yield command


def find_reviewers() -> list[Description]:
    """The agents that are installed. Nothing is sent to a model."""
    return [
        ModelClient(schema.ReviewerConfig(name=agent, agent=agent)).describe()
        for agent in AGENTS
        if shutil.which(AGENTS[agent].program)
    ]


def one_family(reviewers: Sequence[Description]) -> bool:
    return len({reviewer.family for reviewer in reviewers}) == 1


def config_text(
    tests: Tests | None,
    guard: Sequence[str],
    reviewers: Sequence[Description],
    *,
    active: bool,
    same_family: bool,
    found: Sequence[str] = (),
) -> str:
    """What is not chosen stands as a comment, so that the user's own file still counts."""
    lines = ["# sayso's config. A change is checked by this file as it was before the change."]
    if tests is not None:
        lines += ["", "[checks]", *_test_lines(tests)]
    lines += [*found, *guard]
    if same_family or one_family(reviewers):
        lines += [
            "",
            "[panel]",
            "# With one model family, let it review its own work, marked as weaker.",
        ]
        lines += [f"{'' if same_family else '# '}allow_same_family = true"]
    for reviewer in reviewers:
        table = ["[[reviewers]]", f'name = "{reviewer.name}"', f'agent = "{reviewer.name}"']
        lines += ["", *(line if active else f"# {line}" for line in table)]
    return "\n".join(lines) + "\n"


def guard_lines(mode: str | None, *, review: bool) -> list[str]:
    return [
        *("", "[guard]"),
        f'{"" if mode else "# "}mode = "{mode or "verify"}"  # warn | verify | strict',
        "# budget = 60  # seconds that a stop may spend on checks",
        f'{"" if review else "# "}review = ["normal", "high"]  # risk tiers to review at a stop',
    ]


def _test_lines(tests: Tests) -> list[str]:
    if not tests.found:
        hint = f"test = {_quoted(tests.in_ci)}  # from the CI configuration"
        return [hint if tests.in_ci else '# test = "./run-tests"  # none was found']
    lines = [f"# test = {_quoted(command)}  # detected" for command in tests.found[:5]]
    if tests.in_ci and tests.in_ci not in tests.found:
        lines.append(f"# test = {_quoted(tests.in_ci)}  # what CI runs")
    return lines


def gate_lines(tree: Tree) -> list[str]:
    """The gates that run without being asked for, and how to switch one off."""
    gates = [gate for gate in find_gates(tree) if gate.kind is not GateKind.PREPARE]
    if not gates:
        return []
    listed = dict.fromkeys(f"#   {gate.kind}: {_quoted(mask(gate.label))}" for gate in gates)
    return [
        *("", "[gates]", "# Found in the project, and run before and after a change:"),
        *list(listed)[:20],
        f"# skip = [{_quoted(mask(gates[0].label))}]  # or a kind, or a tool",
    ]


def app_lines(tree: Tree) -> list[str]:
    """The programs that are started without being asked for, and the keys that steer that."""
    if not (apps := find_apps(tree, schema.AppConfig())):
        return []
    listed = [f"#   {_quoted(mask(f'{app.name}: {app.command}'))}" for app in apps[:20]]
    for_servers = [
        '# start = "./serve --port $PORT"  # in place of the servers above',
        '# paths = ["/orders/7"]  # more to visit',
        '# login = "./test-login"  # prints a header, such as "Cookie: session=abc"',
    ]
    return [
        *("", "[app]", "# Found in the project, and started in a sandbox:", *listed),
        *(for_servers if any(app.serves for app in apps) else ()),
        "# enabled = false",
    ]


def _quoted(text: str | None) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
