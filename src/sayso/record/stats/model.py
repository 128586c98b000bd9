"""What `log --stats` reports. The JSON form is a contract."""

from msgspec import Struct

from sayso.report import SCHEMA, Verdict


class AgentStats(Struct, frozen=True, kw_only=True):
    agent: str
    conversations: int
    claims: int
    supported: int
    unsupported: int
    contradicted: int
    contradicted_kinds: dict[str, int]
    blocked: int  # stops


class CheckStats(Struct, frozen=True, kw_only=True):
    name: str
    changes: int  # that it judged
    unverified: int  # changes on which it never reached a verdict
    caught: int  # blocking findings
    rules: dict[str, int]  # of those
    overruled: int  # of those: dismissed, or approved in spite of
    advisory: int


class Spending(Struct, frozen=True, kw_only=True):
    calls: int
    tokens: int
    seconds: float
    cost: float  # US dollars, as far as it is known
    unpriced_calls: int


class ReviewerStats(Struct, frozen=True, kw_only=True):
    name: str
    reviews: int
    no_go: int
    no_vote: int
    caught: int  # findings that blocked
    alone: int  # of those, raised by no other reviewer
    proven: int  # of those, with a test that failed
    overruled: int
    outvoted: int
    spent: Spending


class Ruling(Struct, frozen=True, kw_only=True):
    sayso: Verdict | None  # None where the report has been pruned
    person: Verdict
    count: int


class Costs(Struct, frozen=True, kw_only=True):
    checks_seconds: float
    reviews: Spending
    calibration: Spending
    tasks: float  # US dollars, without the reviews that `reviews` holds
    total: float


class Stats(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    reports: int
    changes: int
    since: str  # the oldest report that is kept
    agents: tuple[AgentStats, ...]
    checks: tuple[CheckStats, ...]
    reviewers: tuple[ReviewerStats, ...]
    decisions: tuple[Ruling, ...]
    dismissals: dict[str, int]  # by the check or reviewer that raised the finding
    cost: Costs
