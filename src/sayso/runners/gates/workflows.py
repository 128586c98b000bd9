"""The lines that GitHub Actions and GitLab CI run for a push or a pull request, in order."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from sayso.git import Tree
from sayso.runners.gates.model import Line, Origin
from sayso.runners.gates.settings import items, read_yaml, table, text, texts, variables
from sayso.runners.node.packages import join

_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_GITLAB = ".gitlab-ci.yml"
_EVENTS = {"pull_request", "pull_request_target", "merge_group", "workflow_call"}
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_OTHER_MACHINE = re.compile(r"windows|refs/tags", re.IGNORECASE)
_MAX_COMBINATIONS, _MAX_EXTENDS = 16, 5
# Any other expression, such as `${{ matrix.experimental }}`, forgives only some runs.
_YES = ("true", "True", "yes", "${{ true }}")
_IN_CI = (("CI", "true"),)
# Actions that run a tool: its command, with the action's inputs, and their defaults.
_RUFF = ("ruff {args} {src}", {"args": "check", "src": "."})
_ACTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "astral-sh/ruff-action": _RUFF,
    "chartboost/ruff-action": _RUFF,
    "psf/black": ("black {options} {src}", {"options": "--check", "src": "."}),
    "golangci/golangci-lint-action": ("golangci-lint run {args}", {"args": ""}),
    "jakebailey/pyright-action": ("pyright {extra-args}", {"extra-args": ""}),
}


def lines(tree: Tree) -> Iterator[Line]:
    paths = sorted(filter(_WORKFLOW.fullmatch, tree.entries))
    tree.preload(paths)
    for path in paths:
        workflow = read_yaml(tree, path)
        for job in table(workflow, "jobs").values() if _checks_changes(workflow.get("on")) else ():
            yield from dict.fromkeys(_github_job(path, workflow, table(job)))
    yield from _gitlab(tree)


def _checks_changes(events: object) -> bool:
    names, push = {*texts(events), *table(events)}, table(events, "push")
    only_tags = "tags" in push and "branches" not in push
    return bool(names & _EVENTS) or ("push" in names and not only_tags)


def _github_job(path: str, workflow: dict[str, Any], job: dict[str, Any]) -> Iterator[Line]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    for matrix, step in product(_combinations(job), map(table, items(job.get("steps")))):
        if _is_off(job) or _is_off(step):
            continue
        given = [pair for each in (workflow, job, step) for pair in variables(each.get("env"))]
        known = matrix | {f"env.{name}": value for name, value in given}
        known["github.workspace"] = "."

        def filled(value: object, known: dict[str, str] = known) -> str:
            return _EXPRESSION.sub(lambda use: known.get(use[1], "$UNKNOWN"), text(value))

        settings = defaults | step if "run" in step else table(step, "with")
        origin = Origin(
            path,
            join("", filled(settings.get("working-directory"))),
            (*_IN_CI, *((name, filled(value)) for name, value in given)),
            enforced=all(each.get("continue-on-error") not in _YES for each in (job, step)),
        )
        if text(settings.get("shell", "bash")).startswith(("bash", "sh")):
            yield filled(step.get("run") or _action(step)), origin


def _is_off(part: dict[str, Any]) -> bool:
    condition = text(part.get("if"))
    is_elsewhere = _OTHER_MACHINE.search(condition) and "!" not in condition
    is_never = re.fullmatch(r"\W*(false|failure)\W*", condition)
    return bool(is_elsewhere or is_never or _OTHER_MACHINE.match(text(part.get("runs-on"))))


def _combinations(job: dict[str, Any]) -> list[dict[str, str]]:
    matrix = table(job, "strategy", "matrix")
    # Versions and systems would repeat each line.
    used = {f"matrix.{key}": texts(values) for key, values in matrix.items() if texts(values)}
    used = {key: values for key, values in used.items() if not re.search(r"version|\.os$", key)}
    rows = [dict(zip(used, row, strict=True)) for row in islice(product(*used.values()), 64)]
    included = [{f"matrix.{k}": v for k, v in variables(x)} for x in items(matrix.get("include"))]
    return (rows if used or not included else included)[:_MAX_COMBINATIONS]


def _action(step: dict[str, Any]) -> str:
    command, defaults = _ACTIONS.get(text(step.get("uses")).partition("@")[0], ("", {}))
    return command.format_map(defaults | dict(variables(step.get("with"))))


def _gitlab(tree: Tree) -> Iterator[Line]:
    config = read_yaml(tree, _GITLAB)
    for each in items(config.get("include")):
        config = read_yaml(tree, text(table(each).get("local", each)).lstrip("/")) | config
    defaults = config | table(config, "default")
    for name in config:
        job = _extended(config, name)
        is_manual = job.get("when") in ("manual", "never") or texts(job.get("only")) == ["tags"]
        if "script" not in job or name.startswith(".") or is_manual:
            continue
        given = (*_IN_CI, *variables(config.get("variables")), *variables(job.get("variables")))
        origin = Origin(_GITLAB, "", given, enforced=job.get("allow_failure") not in _YES)
        script = [*texts((defaults | job).get("before_script")), *texts(job["script"])]
        yield "\n".join(script).replace("$CI_PROJECT_DIR", "."), origin


def _extended(config: dict[str, Any], name: str, depth: int = 0) -> dict[str, Any]:
    job, inherited = table(config, name), dict[str, Any]()
    for parent in texts(job.get("extends"))[:_MAX_EXTENDS] if depth < _MAX_EXTENDS else ():
        inherited |= _extended(config, parent, depth + 1)
    return inherited | job | {"variables": table(inherited, "variables") | table(job, "variables")}
