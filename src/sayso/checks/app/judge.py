"""What became of each route, from what the head and the base showed. Pure functions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from sayso.checks.app import errors
from sayso.checks.app.browser.events import is_local
from sayso.checks.app.driver.messages import Attempt, Sighting, Target
from sayso.checks.app.driver.patterns import has_parameters
from sayso.checks.app.errors import AppError, TreeFiles
from sayso.checks.app.excuses import (
    Reason,
    excuse,
    is_a_slip,
    is_of_the_code,
    lacks_a_script,
    waits_for,
)
from sayso.checks.app.model import ProblemKind, Visit
from sayso.report import RouteStatus, Unreached

_LOGIN = re.compile(r"(?i)log[-_]?[io]n|sign[-_]?in|auth|\bsso\b|session")
_ON_PURPOSE = re.compile(r"(?i)not ?implemented")
_LOST = (400, 404, 422)  # some apps answer so to any exception
_SERVED = (ProblemKind.EXIT, ProblemKind.SERVER)


@dataclass(frozen=True)
class Judgement:
    status: RouteStatus
    cause: Unreached | None = None
    detail: str = ""
    error: AppError | None = None


@dataclass(frozen=True)
class Before:
    """The same visit on the base."""

    sighting: Sighting | None = None  # None where the base did not get that far
    is_new: bool = False  # the base has no such app or route


@dataclass(frozen=True)
class Judge:
    head: TreeFiles
    base: TreeFiles
    added: Mapping[str, Mapping[int, str]]  # the lines that the change adds, by file
    is_declared: Callable[[str], bool]  # whether the project lists a package as a dependency

    def needs_base(self, attempt: Attempt) -> bool:
        """Whether the base could turn what the head showed into a finding."""
        if attempt.first.looks_broken:
            # No visit on the base excuses less than one that worked, with the same refusals.
            return any(
                not self._excuse(e, attempt.first, attempt.first) for e in self._lasting(attempt)
            ) or (attempt.target.changed and self._only_lacks_scripts(attempt.first))
        target, visit = attempt.target, attempt.first.visit
        is_lost = (
            visit.status in (_LOST if target.changed else (404,))
            and target.listed
            and not target.guessed
        )
        return (
            visit.blank
            or is_lost
            or (target.changed and _is_sent_away(target, visit) and not _is_login(target, visit))
        )

    def route(self, attempt: Attempt, before: Before) -> Judgement:
        if attempt.first.visit.timed_out and (reason := waits_for(attempt.first)):
            return _not_reached(reason)
        if not attempt.first.looks_broken or self._is_drawn_as_before(attempt.first, before):
            return _without_its_api(attempt.first) or _without_errors(
                attempt.target, attempt.first.visit
            )
        if lasting := self._lasting(attempt):
            judgements = [self._error(error, attempt, before) for error in lasting]
            order = (RouteStatus.BROKEN, RouteStatus.BROKEN_BEFORE, RouteStatus.NOT_REACHED)
            return min(judgements, key=lambda each: order.index(each.status))
        first = self.errors(attempt.first)[0]
        if reason := self._excuse(first, attempt.first, None):
            return _not_reached(reason)
        if attempt.second is None or attempt.second.visit.timed_out:
            return _not_reached(Reason(Unreached.TIME, f"no time to confirm {first.message}"))
        return _not_reached(Reason(Unreached.UNCLEAR, f"it failed only once: {first.message}"))

    def unless_made_up(
        self, judgement: Judgement, target: Target, unset: Sighting | None, names: Sequence[str]
    ) -> Judgement:
        """`unset` is the same visit on the head, with no value for the variables `names`."""
        error = judgement.error if judgement.status is RouteStatus.BROKEN else None
        if not (error and unset) or unset.looks_broken or is_of_the_code(error):
            return judgement
        if _without_errors(target, unset.visit).status is not RouteStatus.WORKED:
            return judgement
        why = f"it fails only with a made-up value for {', '.join(names)} ({error.message})"
        return _not_reached(Reason(Unreached.SERVICE, why))

    def errors(self, sighting: Sighting | None, *, on_base: bool = False) -> list[AppError]:
        """Those that can block."""
        problems = sighting.visit.problems if sighting else ()
        sources = self.base if on_base else self.head
        return [errors.read(p, sources) for p in problems if p.kind is not ProblemKind.CONSOLE]

    def _only_lacks_scripts(self, now: Sighting) -> bool:
        """Whether the page is drawn, and only old lines miss a script from outside."""
        return not now.visit.blank and all(
            lacks_a_script(error, now) and not self._added_line(error) for error in self.errors(now)
        )

    def _is_drawn_as_before(self, now: Sighting, before: Before) -> bool:
        old = {error.signature for error in self.errors(before.sighting, on_base=True)}
        is_same = all(error.signature in old for error in self.errors(now))
        return is_same and not before.is_new and self._only_lacks_scripts(now)

    def _lasting(self, attempt: Attempt) -> list[AppError]:
        again = {error.signature for error in self.errors(attempt.second)}
        return [error for error in self.errors(attempt.first) if error.signature in again]

    def _excuse(self, error: AppError, now: Sighting, worked: Sighting | None) -> Reason | None:
        return excuse(error, now, worked, self.is_declared, self._added_line(error))

    def _added_line(self, error: AppError) -> str:
        path, number = error.frames[0] if error.frames else ("", 0)
        return self.added.get(path, {}).get(number, "")

    def _error(self, error: AppError, attempt: Attempt, before: Before) -> Judgement:
        earlier = None if before.is_new else before.sighting
        old = self.errors(earlier, on_base=True)
        real = [each for each in old if earlier and not self._excuse(each, earlier, None)]
        # What the base met only after a refused call cannot have hidden an error from before one.
        hiding = [e for e in old if e.before_refusals or not error.before_refusals]
        if error.before_refusals and self._added_line(error):
            hiding = [each for each in hiding if each in real]  # nor can a script that did not load
        worked = earlier if earlier and self._worked(attempt, earlier, hiding) else None
        if reason := self._excuse(error, attempt.first, worked):
            return _not_reached(reason)
        if any(each.signature == error.signature for each in old) or _hid(real, worked):
            return Judgement(RouteStatus.BROKEN_BEFORE, None, error.message, error)
        if worked or self._is_the_changes(error, attempt, before.is_new):
            return Judgement(RouteStatus.BROKEN, None, error.message, error)
        cause = Unreached.DATA if attempt.target.guessed else Unreached.UNCLEAR
        return _not_reached(Reason(cause, error.message or "it ended before it listened"))

    def _worked(self, attempt: Attempt, earlier: Sighting, old: list[AppError]) -> bool:
        """Apart from errors in the page that the head has too, which so hid nothing."""
        now = {error.signature for error in self.errors(attempt.first)}
        if any(error.kind in _SERVED or error.signature not in now for error in old):
            return False
        visit, target = earlier.visit, attempt.target
        if attempt.first.visit.in_browser and not visit.in_browser:
            return False
        # "Not found" is the right answer to a made-up id.
        is_handled = has_parameters(target.route.path) and visit.status == 404
        return is_handled or _without_errors(target, visit).status is RouteStatus.WORKED

    def _is_the_changes(self, error: AppError, attempt: Attempt, is_new: bool) -> bool:
        """With no working base to compare, only the project's own error counts."""
        status = attempt.first.visit.status
        if _ON_PURPOSE.search(error.message) or status in (501, 502, 503, 504):
            return False
        if attempt.target.guessed and not re.search(r"NameError|ReferenceError", error.message):
            return False
        if is_new:
            return bool(error.frames) or is_a_slip(error) or error.kind is ProblemKind.SCRIPT
        return bool(self._added_line(error))


def note(attempt: Attempt, before: Before) -> str:
    """What is worth a look on a route that has no error, and did not do this on the base."""
    now, then = attempt.first.visit, before.sighting and before.sighting.visit
    if not then or attempt.first.looks_broken or then.status != 200:
        return ""
    if now.status in _LOST:
        return f"answered 200 before this change, and now answers {now.status}"
    if now.blank and then.in_browser and not (then.blank or now.refused):
        return "is blank, and was not before this change"
    if _is_sent_away(attempt.target, now) and not _is_sent_away(attempt.target, then):
        return f"now redirects to {_place(now.url) or '/'}"
    return ""


def _hid(old: list[AppError], worked: Sighting | None) -> bool:
    """Whether the base failed in its own code, before it could show the head's error."""
    return not worked and any(error.frames or error.kind in _SERVED for error in old)


def _without_its_api(now: Sighting) -> Judgement | None:
    """What such a page draws is mostly a notice of the failure, in place of its content."""
    if now.lacks_api and any(map(is_local, now.visit.refused)):
        return _not_reached(Reason(Unreached.SERVICE, "its API did not start"))
    return None


def _without_errors(target: Target, visit: Visit) -> Judgement:
    if visit.timed_out:
        return _not_reached(Reason(Unreached.TIME, "it did not answer in time"))
    if target.route.command and visit.status:
        return _not_reached(Reason(Unreached.UNCLEAR, f"it exits with status {visit.status}"))
    if _is_login(target, visit):
        return _not_reached(Reason(Unreached.LOGIN, "it asks for a login"))
    if (visit.status or 0) >= 400:
        return _not_reached(Reason(Unreached.DATA, f"{target.path} answers {visit.status}"))
    return Judgement(RouteStatus.WORKED)


def _is_login(target: Target, visit: Visit) -> bool:
    if visit.status in (401, 403):
        return True
    if _is_sent_away(target, visit):
        return visit.asks_password or visit.denied or bool(_LOGIN.search(visit.url))
    return visit.denied and not _LOGIN.search(target.path)


def _is_sent_away(target: Target, visit: Visit) -> bool:
    return bool(visit.url) and _place(target.path) != _place(visit.url)


def _place(url: str) -> str:
    """With the part after "#", where a router keeps its path there."""
    parts = urlsplit(url)
    return unquote(parts.path + parts.fragment[1:] * parts.fragment.startswith("/")).rstrip("/")


def _not_reached(reason: Reason) -> Judgement:
    return Judgement(RouteStatus.NOT_REACHED, reason.cause, reason.words)
