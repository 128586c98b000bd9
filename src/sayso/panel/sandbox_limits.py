"""Telling a failure that the sandbox caused from one of the project. Pure functions."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from sayso.runners import failures
from sayso.runners.base import VARYING, Outcome, Run
from sayso.runners.failures import Obstacle


def limit_met(message: str, hidden: Collection[str] = ()) -> str:
    """What a failure says that it lacked in the sandbox. `hidden` are files and programs."""
    text = failures.cause_of(message)
    # The variables that were dropped are known, so there is no need to guess at them.
    causes = (c for c in failures.outside_causes(text) if c.obstacle is not Obstacle.NO_VARIABLE)
    if words := next((cause.words for cause in causes), failures.unsupported_call(text)):
        return f'it meets a limit of the sandbox ("{words}")'
    if path := next(_hidden_files(text, hidden), ""):
        return f"it needs {path}, which the sandbox hides"
    return ""


def _hidden_files(text: str, hidden: Collection[str]) -> Iterator[str]:
    missing = [posixpath.normpath(path) for path in failures.missing_files(text)]
    # A path in sayso's own folders, the test's temporary ones among them, was there to be made.
    yield from (path for path in missing if path.startswith("/") and "/sayso-" not in path)
    own = [f"/{path}/" for path in missing if "/scratch/tmp/" not in path]
    modules = failures.missing_modules(text)
    words = [] if missing else re.findall(r"[\w.-]*\.\w+", text.partition("\n")[0])
    yield from (path for path in hidden if _is_named(path, own, words, modules))


def _is_named(path: str, missing: list[str], words: list[str], modules: set[str]) -> bool:
    is_missed = any(f"/{path}/" in each or each in f"/{path}/" for each in missing)
    stems = {part.partition(".")[0] for part in path.split("/")}
    return is_missed or posixpath.basename(path) in words or bool(stems & modules)


def messages(run: Run) -> dict[str, str]:
    """Why each case failed, by its id, and why each file did not load, by its path."""
    failed = {id: case.message for id, case in run.cases.items() if case.outcome.red}
    return failed | {error.path: error.message for error in run.load_errors}


def variables_needed(key: str, message: str, names: Collection[str], second: Run) -> str:
    """Whether a failure went another way in a `second` run, which had the variables `names`."""
    named, again = failures.named_variables(message, names), messages(second).get(key)
    if again is not None:
        differs = _gist(again) != _gist(message)
    else:  # where that run broke down, the failure's words decide
        differs = key in second.cases or not (second.problem or second.load_errors) or bool(named)
    if not differs:
        return ""
    return (
        f"it depends on a variable that the sandbox drops ({', '.join(named or sorted(names))}); "
        "set it under [checks.env] if reviewers may see it"
    )


def _gist(message: str) -> str:
    return VARYING.sub("", message.partition("\n")[0])


def excused(run: Run, excuse: Callable[[str, str], str]) -> Run:
    """The run with each failure skipped for which `excuse`, given its key and message, has one."""
    why = {key: reason for key, text in messages(run).items() if (reason := excuse(key, text))}
    cases = {
        id: replace(case, outcome=Outcome.SKIPPED, message=why[id]) if id in why else case
        for id, case in run.cases.items()
    }
    unloaded = [error for error in run.load_errors if error.path not in why]
    problem = run.problem if cases or unloaded else next(iter(why.values()), run.problem)
    return replace(run, cases=cases, load_errors=unloaded, problem=problem)
