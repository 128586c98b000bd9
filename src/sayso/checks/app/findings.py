"""What a report says of an app."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sayso import process
from sayso.checks.app.base import App
from sayso.checks.app.driver.messages import Attempt, Observed
from sayso.checks.app.judge import Judgement
from sayso.report import (
    Finding,
    NotChecked,
    Proof,
    Result,
    RouteResult,
    RouteStatus,
    Unreached,
    advisory,
    blocking,
    count,
    result,
)

NAME = "app"
START = "start"  # stands for a route, where the server did not get that far
_REMEDIES = {
    Unreached.LOGIN: "they need a login; set app.login in sayso.toml",
    Unreached.DATA: "there was no data for them; list real ones in app.paths in sayso.toml",
    Unreached.TIME: "time ran out; raise app.budget in sayso.toml",
}
_SHOWN = 3


@dataclass(frozen=True)
class Judged:
    attempt: Attempt
    judgement: Judgement
    is_new: bool = False
    note: str = ""
    screenshot: str = ""
    screenshot_before: str = ""

    @property
    def route(self) -> str:
        return self.attempt.target.route.path or START


def of_app(
    app: App, judged: Sequence[Judged], head: Observed, is_known: Callable[[str], bool]
) -> Result:
    """With no check of its own yet. `is_known` tells the head's files."""
    routes = [_route(app, each) for each in judged]
    routes += [
        RouteResult(
            app=app.name,
            route=target.route.path,
            status=RouteStatus.NOT_REACHED,
            cause=Unreached.TIME,
            changed=target.changed,
        )
        for target in head.late
    ]
    findings = (*_faults(app, judged, is_known), *_notes(app, judged, is_known))
    return Result(
        findings=findings, not_checked=tuple(_gaps(app, routes, head)), routes=tuple(routes)
    )


def not_started(app: App, why: str) -> Result:
    route = RouteResult(
        app=app.name, route=START, status=RouteStatus.NOT_REACHED, cause=Unreached.START, detail=why
    )
    return Result(not_checked=(NotChecked(app.name, why),), routes=(route,))


def summed_up(found: Result) -> Result:
    """Where nothing was reached there is no check, since that is neither a pass nor a refusal."""
    counts = Counter(route.status for route in found.routes)
    if not (counts[RouteStatus.WORKED] or found.findings):
        return found
    words = {
        RouteStatus.BROKEN: "broken by this change",
        RouteStatus.WORKED: "worked",
        RouteStatus.BROKEN_BEFORE: "broken before",
        RouteStatus.NOT_REACHED: "not reached",
    }
    (first, what), *rest = (
        (counts[status], what) for status, what in words.items() if counts[status]
    )
    noun = "route" if any(route.route.startswith("/") for route in found.routes) else "program"
    summary = ", ".join([f"{count(first, noun)} {what}", *(f"{n} {what}" for n, what in rest)])
    return result(NAME, summary, found.findings, found.not_checked) + Result(routes=found.routes)


def _route(app: App, judged: Judged) -> RouteResult:
    judgement = judged.judgement
    is_down = judged.route == START and judgement.cause is Unreached.UNCLEAR
    return RouteResult(
        app=app.name,
        route=judged.route,
        status=judgement.status,
        cause=Unreached.START if is_down else judgement.cause,
        detail=judgement.detail,
        changed=judged.attempt.target.changed,
        screenshot=judged.screenshot,
        screenshot_before=judged.screenshot_before,
    )


def _faults(
    app: App, judged: Sequence[Judged], is_known: Callable[[str], bool]
) -> Iterator[Finding]:
    """One for each error, however many routes show it."""
    by_error: dict[object, list[Judged]] = defaultdict(list)
    for each in judged:
        if each.judgement.status is RouteStatus.BROKEN and (error := each.judgement.error):
            by_error[error.signature, error.frames[:1]].append(each)
    for first, *others in by_error.values():
        error = first.judgement.error
        assert error is not None
        path, line = error.frames[0] if error.frames else (_file(app, first, is_known), 0)
        also = f" (also on {_listed([each.route for each in others])})" if others else ""
        found = advisory(
            NAME,
            "does-not-start" if first.route == START else "broken-route",
            f"{_what_broke(app, first)}: {error.message or 'it printed nothing'}{also}",
            path=path,
            line=line or None,
            evidence=_excerpt(error.text, error.message),
            proof=Proof.REPRODUCED,
            subject=f"{app.name} {first.route}",
        )
        yield replace(blocking(found), screenshot=first.screenshot)


def _what_broke(app: App, judged: Judged) -> str:
    if judged.route == START:
        then = "is new, and exits" if judged.is_new else "started before this change, and now exits"
        return f'{app.name} ("{app.command}") {then} before it listens'
    then = "is new, and fails" if judged.is_new else "fails since this change"
    return f"{judged.attempt.target.path} {then}"


def _excerpt(text: str, message: str) -> str:
    """The error with the lines around it, but for the frames of libraries."""
    foreign = ("node_modules/", "node:", "site-packages/", str(Path(__file__).parent))
    lines = [line for line in text.splitlines() if not any(each in line for each in foreign)]
    lines = list(dict.fromkeys(lines))  # both the app and its framework may log it
    at = next((at for at, line in enumerate(lines) if message and message in line), len(lines))
    # In JavaScript the frames follow the error. What was printed before it is not about it.
    start = at if any(line.lstrip().startswith("at ") for line in lines[at : at + 3]) else 0
    return process.tail("\n".join(lines[start : at + 6]), 14)


def _notes(
    app: App, judged: Sequence[Judged], is_known: Callable[[str], bool]
) -> Iterator[Finding]:
    for each in [each for each in judged if each.note][:_SHOWN]:
        message, path = f"{each.attempt.target.path} {each.note}", _file(app, each, is_known)
        found = advisory(
            NAME, "route-differs", message, path=path, subject=f"{app.name} {each.route}"
        )
        yield replace(found, screenshot=each.screenshot)


def _file(app: App, judged: Judged, is_known: Callable[[str], bool]) -> str | None:
    return next(filter(is_known, (*judged.attempt.target.route.files, app.entry)), None)


def _gaps(app: App, routes: Sequence[RouteResult], head: Observed) -> Iterator[NotChecked]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for route in routes:
        if route.route == START and route.status is not RouteStatus.BROKEN:
            before = " on the base either" if route.status is RouteStatus.BROKEN_BEFORE else ""
            remedy = "If it has another way to start, set app.start in sayso.toml"
            yield NotChecked(
                app.name, f'"{app.command}" did not start{before}: {route.detail}. {remedy}'
            )
        elif route.status is RouteStatus.BROKEN_BEFORE:
            by_reason[f"it failed before this change too: {route.detail}"].append(route.route)
        elif route.cause and (route.changed or route.detail):  # the others are far from the change
            by_reason[_REMEDIES.get(route.cause, route.detail)].append(route.route)
    for why, listed in list(by_reason.items())[: 2 * _SHOWN]:
        yield NotChecked(f"{_listed(listed)} of {app.name}", f"not reached: {why}")
    if head.no_browser:
        why = f"they were only requested, since {head.no_browser}; install one, or set app.browser"
        yield NotChecked(f"the scripts in the pages of {app.name}", why)
    if head.no_login:
        yield NotChecked("app.login", head.no_login)


def _listed(routes: Sequence[str]) -> str:
    more = f" and {len(routes) - _SHOWN} more" if len(routes) > _SHOWN else ""
    return ", ".join(routes[:_SHOWN]) + more
