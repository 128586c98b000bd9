"""What `calibrate` keeps, and what it reports. The JSON forms are a contract."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from sayso.record.reports import cleaned
from sayso.record.store import JsonStore
from sayso.report import SCHEMA, Usage, Vote


class CaseResult(Struct, frozen=True, kw_only=True):
    """One reviewer on one case."""

    schema: int = SCHEMA
    vote: Vote  # as it counts
    why: str = ""  # its first blocking finding, or the cause of a missing vote
    model: str = ""
    usage: Usage = Usage()
    final: bool = True  # False where the trouble was not the reviewer's, so it is asked again
    timed_out: float | None = None  # the seconds that it was given, if they were too few


class ResultStore:
    """A file for each time that a reviewer was paid, named by all that the answer depends on."""

    def __init__(self, record: Path) -> None:
        self._store = JsonStore(record / "calibration", CaseResult)

    def find(self, key: str, timeout: float) -> CaseResult | None:
        """A time-out stands until the reviewer is given longer."""
        final = (result for result in self.all(key) if result.final)
        return next((each for each in final if (each.timed_out or timeout) >= timeout), None)

    def all(self, key: str = "*") -> Iterator[CaseResult]:
        """Newest first, for one key."""
        return self._store.readable(f"{key}_*.json")

    def keep(self, key: str, result: CaseResult) -> CaseResult:
        """Raises `CannotCheck`, since to go on would pay for answers that are lost."""
        name = f"{key}_{time.time_ns()}.json"
        return self._store.write(name, cleaned(result), "An answer cannot be saved.")


class Estimate(Struct, frozen=True):
    """A value, and its 95% interval."""

    value: float
    low: float
    high: float


class Rate(Estimate, frozen=True):
    count: int
    of: int


class Score(Struct, frozen=True, kw_only=True):
    """Of one reviewer, or of a panel. A case with no verdict is neither caught nor passed."""

    reviewers: tuple[str, ...]
    rule: str = ""  # empty where the rule made no difference
    caught: Rate  # of the faults
    false_alarms: Rate  # of the controls
    passed: Rate  # of the controls
    to_a_person: int  # of those caught and the false alarms, how many were split votes
    no_verdict: int  # of all cases
    cost: Estimate | None  # US dollars a case; None where it is unknown
    seconds: Estimate
    # A panel beside the best: "best", "as good", "worse" or "unclear".
    standing: str = ""
    configured: bool = False  # what the config selects for a normal change


class Pair(Struct, frozen=True, kw_only=True):
    """Two reviewers, over the faults on which both voted."""

    reviewers: tuple[str, str]
    both_missed: Rate
    if_independent: float  # the share that both would miss
    correlation: float | None  # phi; None where one of them missed all, or none
    p_value: float  # of as many shared misses by chance, by Fisher's exact test


class PanelAdvice(Struct, frozen=True, kw_only=True):
    reviewers: tuple[str, ...] = ()  # empty where the sample supports none
    rule: str = ""
    settled: bool = False  # no cheaper panel may yet prove as good
    why: str


class Sample(Struct, frozen=True, kw_only=True):
    """A case, as people may see it."""

    commit: str
    subject: str
    faulty: bool  # the commit was undone
    tested: bool  # the commit came with a test
    added: int
    removed: int
    diff: str
    heard: dict[str, CaseResult] = {}  # by reviewer


class Quote(Struct, frozen=True, kw_only=True):
    """What is still to be sent to one reviewer."""

    reviewer: str
    recipient: str
    cases: int
    kept: int  # answered before
    input_tokens: int
    cost: float | None  # US dollars, before any file that it reads; None where unknown


class CalibrationPlan(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    dry_run: bool = True
    quotes: tuple[Quote, ...]
    max_cost: float
    max_calls: int | None
    notes: tuple[str, ...]
    cases: tuple[Sample, ...]


class Calibration(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    created: str
    commit: str
    complete: bool  # every reviewer has answered every case
    advice: PanelAdvice
    reviewers: tuple[Score, ...]
    pairs: tuple[Pair, ...]
    panels: tuple[Score, ...]  # the cheapest first
    usage: Usage  # of this run alone
    notes: tuple[str, ...]
    cases: tuple[Sample, ...]
    page: str = ""
