"""Verdicts, findings and reports: data and pure functions. The JSON form is a contract."""

import hashlib
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import force_setattr, replace

SCHEMA = 1
PANEL = "panel"  # the name of the reviewers' joint result among the checks
BLIND = "blind-tests"  # and of the tests that one of them writes without seeing the change
PARTIAL = "partial"  # and of the result that says which checks were left out
BLIND_TEST = "blind-test"  # the rule of their findings
COULD_NOT_RUN = "could-not-run"  # the rule for a test that something outside the code stopped


class Verdict(StrEnum):
    """From best to worst."""

    PASS = "pass"
    UNVERIFIED = "unverified"
    NEEDS_HUMAN = "needs-human"
    FAIL = "fail"

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "fail": 1, "unverified": 3, "needs-human": 4}[self]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index, default=Verdict.PASS)


class Severity(StrEnum):
    BLOCKING = "blocking"
    ADVISORY = "advisory"


class Proof(StrEnum):
    REPRODUCED = "reproduced"
    QUOTED = "quoted"
    NONE = "none"


class Tier(StrEnum):
    """From least to most at stake."""

    TRIVIAL = "trivial"
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"

    @property
    def rank(self) -> int:
        """For ordering: tiers themselves compare as text."""
        return list(Tier).index(self)


class Intent(StrEnum):
    FIX = "fix"
    FEATURE = "feature"
    REFACTOR = "refactor"


class Vote(StrEnum):
    GO = "go"
    NO_GO = "no-go"
    UNKNOWN = "unknown"
    ERROR = "error"


class Repro(Struct, frozen=True):
    """A test that a reviewer wrote, as a new file."""

    path: str
    content: str
    case: str = ""  # the id of the one test in it that counts; empty for all


class Finding(Struct, frozen=True, kw_only=True):
    id: str = ""  # always derived: the same finding has the same id after an edit or a rebase
    source: str  # the check or reviewer that found it
    rule: str
    severity: Severity
    path: str | None = None
    line: int | None = None
    message: str
    evidence: str = ""
    proof: Proof = Proof.NONE
    # What the finding is about, without line numbers or timings: a test's id, a missing name,
    # a quoted line. It identifies the finding across edits.
    subject: str = ""
    # The verdict that this finding forces: `pass` for every advisory one.
    verdict: Verdict = Verdict.PASS
    reviewers: tuple[str, ...] = ()  # all who reported it; empty for a check's finding
    merged: tuple[str, ...] = ()  # the ids of other reviewers' findings of the same fault
    quote: str = ""  # the lines that a reviewer cited, as the file has them
    repro: Repro | None = None
    note: str = ""  # what sayso made of a reviewer's finding: why it is set aside, say
    outvoted: bool = False  # it would block, but the panel's votes overruled it
    repro_not_run: str | None = None  # why its test could not be run, if that is so
    dismissed: str = ""  # a person's reason
    screenshot: str = ""  # the path of a picture of the page that shows it

    def __post_init__(self) -> None:
        # Reviewers word and classify one fault differently each time, so only its place counts.
        kind = () if self.reviewers else (self.source, self.rule)
        key = ascii((*kind, self.path, self.subject or self.message))
        force_setattr(self, "id", hashlib.sha256(key.encode()).hexdigest()[:8])

    @property
    def check(self) -> str:
        return PANEL if self.reviewers else self.source


def advisory(
    source: str,
    rule: str,
    message: str,
    *,
    path: str | None = None,
    line: int | None = None,
    evidence: str = "",
    proof: Proof = Proof.QUOTED,
    subject: str = "",
) -> Finding:
    return Finding(
        source=source,
        rule=rule,
        severity=Severity.ADVISORY,
        path=path,
        line=line,
        message=message,
        evidence=evidence,
        proof=proof,
        subject=subject,
    )


def blocking(finding: Finding, verdict: Verdict = Verdict.FAIL) -> Finding:
    """The same finding, standing in the way of a pass."""
    return replace(finding, severity=Severity.BLOCKING, verdict=verdict)


def demoted(finding: Finding, note: str = "") -> Finding:
    """The same finding, no longer in the way."""
    note = note or finding.note
    return replace(finding, severity=Severity.ADVISORY, verdict=Verdict.PASS, note=note)


class NotChecked(Struct, frozen=True):
    what: str
    why: str


class CheckResult(Struct, frozen=True, kw_only=True):
    name: str
    verdict: Verdict
    summary: str
    # The evidence is an exit status or an import error, or a reviewer may not be independent.
    weaker: bool = False
    # The verdict that the check would have with no findings: `unverified` where a part of it
    # could not run.
    floor: Verdict = Verdict.PASS
    # A pass is less than it seems: something did not run, or a person waved it through.
    qualified: bool = False
    # The summary without the reason that a `could-not-run` finding gives; empty if it has none.
    brief: str = ""


class CellPurpose(StrEnum):
    """Why a cell ran. The values are stored, and shown."""

    EVERYTHING = "everything"
    NEAREST = "the nearest"
    FLAKY = "is it flaky?"
    ORDER = "does the order matter?"
    HIDDEN = "what did the edit hide?"
    BROKEN_ALREADY = "was it broken already?"
    FAIL_BEFORE = "do they fail before?"
    ANY_FAIL_BEFORE = "does any fail before?"
    REWRITE = "is it the rewrite that fails?"
    WITH_IGNORED = "what passes with ignored files?"
    WITHOUT_IGNORED = "is an ignored file needed?"
    UNREPORTED = "what do the reports leave out?"
    IDENTIFY = "which tests are these?"


class Cell(Struct, frozen=True, kw_only=True):
    """One run of the two-by-two."""

    suite: str
    code: str  # "old" or "new"
    tests: str  # "old" or "new"
    purpose: str  # a `CellPurpose`. The JSON promises only text, so compare it with `==`.
    passed: int
    failed: int
    skipped: int
    seconds: float


class RouteStatus(StrEnum):
    WORKED = "worked"
    BROKEN = "broken"  # by the change
    BROKEN_BEFORE = "broken-before"
    NOT_REACHED = "not-reached"  # it never counts as checked, and never blocks


class Unreached(StrEnum):
    """Why a route was not reached."""

    LOGIN = "login"
    SERVICE = "service"  # a database, an outside host, or something else that the sandbox lacks
    DATA = "data"  # nothing gave a value for its parameters, or it found no such thing
    TIME = "time"
    START = "start"  # the program did not start
    UNCLEAR = "unclear"  # it failed only once, or with an error that is not the project's own


class RouteResult(Struct, frozen=True, kw_only=True):
    """One route or command of the running program."""

    app: str  # for people: "Express in api/"
    route: str  # "/orders/{id}", or a command such as "tally --help"
    status: RouteStatus
    cause: Unreached | None = None
    detail: str = ""  # the first error, or what is missing
    changed: bool = False  # its own files are among the changed ones, or load them
    screenshot: str = ""  # the path of a picture of the page on the head
    screenshot_before: str = ""  # and on the base


class GateKind(StrEnum):
    BUILD = "build"
    TYPES = "types"
    LINT = "lint"
    FORMAT = "format"
    MIGRATIONS = "migrations"
    PREPARE = "prepare"  # makes what a later gate needs, and is never judged itself


class GateStatus(StrEnum):
    PASSED = "passed"
    BROKEN = "broken"  # the change adds a fault, whether or not that blocks
    BROKEN_BEFORE = "broken-before"
    NOT_CHECKED = "not-checked"
    TIMED_OUT = "timed-out"


class GateResult(Struct, frozen=True, kw_only=True):
    """One of the project's own commands that must pass."""

    kind: GateKind
    tool: str  # its program: "eslint"
    command: str  # as it ran: "eslint src"
    folder: str  # from the repository's root
    title: str  # as the project starts it: "npm run lint"
    source: str  # the file that asks for it
    status: GateStatus


class FileLines(Struct, frozen=True, kw_only=True):
    """What became of the changed lines of one file. Only lines that can run are counted."""

    path: str
    changed: int
    ran: int
    never_run: tuple[int, ...] = ()  # the others, where it is known that they did not run
    not_measured: str = ""  # why that is not known of the others
    by: tuple[str, ...] = ()  # what ran some: "test", "route", "page" or "script"


class Result(Struct, frozen=True):
    """What one check adds to a report."""

    checks: tuple[CheckResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    cells: tuple[Cell, ...] = ()
    routes: tuple[RouteResult, ...] = ()
    lines: tuple[FileLines, ...] = ()
    gates: tuple[GateResult, ...] = ()

    def __add__(self, other: "Result") -> "Result":
        return Result(
            self.checks + other.checks,
            self.findings + other.findings,
            self.not_checked + other.not_checked,
            self.cells + other.cells,
            self.routes + other.routes,
            self.lines + other.lines,
            self.gates + other.gates,
        )


def result(
    name: str,
    summary: str,
    findings: Iterable[Finding] = (),
    not_checked: Iterable[NotChecked] = (),
    *,
    floor: Verdict = Verdict.PASS,
    weaker: bool = False,
    qualified: bool = False,
    brief: str = "",
) -> Result:
    """The result of one check, whose verdict is the worst of `floor` and its findings'."""
    found, gaps = tuple(findings), tuple(not_checked)
    verdict = worst([floor, *(finding.verdict for finding in found)])
    check = CheckResult(
        name=name,
        verdict=verdict,
        summary=summary,
        weaker=weaker,
        floor=floor,
        qualified=qualified or bool(gaps),
        brief=brief,
    )
    return Result((check,), found, gaps)


def unverified(name: str, why: str) -> Result:
    return result(name, why, floor=Verdict.UNVERIFIED)


class Answered(Struct, frozen=True):
    """A reviewer's answer on one checklist item, requirement or earlier finding."""

    item: str
    answer: str  # "pass", "fail" or "unknown"
    why: str = ""


class Usage(Struct, frozen=True, kw_only=True):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # US dollars; None where it is unknown
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
            seconds=round(self.seconds + other.seconds, 2),
        )


class Review(Struct, frozen=True, kw_only=True):
    """One reviewer's part in a review."""

    reviewer: str
    family: str  # of the model that answered
    lens: str
    vote: Vote  # as it counts
    why: str = ""  # the cause of a missing vote, or of one that counts otherwise than it was cast
    model: str = ""
    checklist: tuple[Answered, ...] = ()
    requirements: tuple[Answered, ...] = ()  # by number, from "1"
    earlier: tuple[Answered, ...] = ()  # by the finding's id; "pass" is fixed
    usage: Usage = Usage()
    reused: bool = False  # from an earlier run, which paid for it
    not_isolated: tuple[str, ...] = ()


class FollowUp(Struct, frozen=True):
    """What became of a finding that the round before left open."""

    id: str
    message: str
    status: str  # "fixed", "open" or "not raised again"


class Binding(Struct, frozen=True):
    """What a person's decision on a report holds for, and expires with."""

    work: str  # a hash of the trees and the config
    requirements: str | None = None  # a hash of them; None for the checks alone


class Decision(Struct, frozen=True, kw_only=True):
    run: str  # the report that the person saw
    binding: Binding
    verdict: Verdict  # `pass` or `fail`
    reason: str
    by: str
    created: str
    # What the person saw: the findings' ids, and `NAME:FLOOR` for each check that fell short.
    shown: tuple[str, ...] | None = None


class Report(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    id: str
    verdict: Verdict
    base: str | None  # a tree; None where the change could not be read
    head: str | None
    tier: Tier = Tier.NORMAL
    tier_reason: str = ""
    compared: str = ""  # in words: "main…working tree"
    files: int = 0
    intent: Intent | None = None
    created: str = ""  # ISO 8601, UTC
    seconds: float = 0.0
    reused: bool = False
    checks: tuple[CheckResult, ...] = ()
    reviews: tuple[Review, ...] = ()
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    cells: tuple[Cell, ...] = ()
    routes: tuple[RouteResult, ...] = ()
    lines: tuple[FileLines, ...] = ()
    gates: tuple[GateResult, ...] = ()
    usage: Usage = Usage()  # of all reviewers, and of any referee that has no vote
    rule: str = ""  # by which the votes were counted
    authors: tuple[str, ...] = ()  # their families, or "human"
    requirements: tuple[str, ...] = ()
    series: str = ""  # reviews of one branch, task or artifact are rounds of one series
    earlier: tuple[FollowUp, ...] = ()
    binding: Binding | None = None
    decision: Decision | None = None
    overruled: Verdict | None = None  # the verdict before the decision

    @property
    def charges(self) -> tuple[Usage, ...]:
        """`usage` in parts, since one part of unknown cost makes the whole unknown."""
        parts = [review.usage for review in self.reviews]
        whole, voters = self.usage, sum(parts, Usage())
        referees = Usage(
            calls=max(whole.calls - voters.calls, 0),
            input_tokens=max(whole.input_tokens - voters.input_tokens, 0),
            output_tokens=max(whole.output_tokens - voters.output_tokens, 0),
            cost=None if whole.cost is None else max(whole.cost - (voters.cost or 0), 0),
            seconds=max(whole.seconds - voters.seconds, 0),
        )
        return (*parts, referees)


class PlannedRequest(Struct, frozen=True, kw_only=True):
    """What a dry run says of one reviewer."""

    reviewer: str
    family: str
    lens: str
    recipient: str
    problem: str  # why it could not be asked
    input_tokens: int
    cost: float | None  # US dollars, before any file that it reads; None where unknown
    not_isolated: tuple[str, ...]
    prompts: tuple[str, ...]


class Preview(Struct, frozen=True, kw_only=True):
    """A dry run. It has no verdict, so that nothing can take it for a pass."""

    schema: int = SCHEMA
    dry_run: bool = True
    compared: str
    tier: Tier
    tier_reason: str
    rule: str
    authors: tuple[str, ...]
    why_not: str = ""  # why nobody would be asked
    files: tuple[str, ...] = ()
    seats: tuple[PlannedRequest, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def count(number: int, noun: str) -> str:
    """`count(2, "test")` is "2 tests"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
