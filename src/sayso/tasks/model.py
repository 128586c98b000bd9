"""A task, as `state.json` holds it."""

from msgspec import Struct
from msgspec.structs import replace

from sayso.render.wording import cut
from sayso.report import Binding, Finding, Intent, Tier, Verdict
from sayso.tasks.machine import GATES, WAITING, State, TaskEvent, following

SCHEMA = 1


class Spent(Struct, frozen=True):
    rounds: int = 0
    seconds: float = 0.0
    cost: float = 0.0  # US dollars, as far as it is known

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.rounds + other.rounds, self.seconds + other.seconds, self.cost + other.cost
        )


class AgentTurn(Struct, frozen=True):
    """An agent's turn whose work is not committed yet."""

    finished: bool = False
    text: str = ""
    error: str = ""


class FailedRound(Struct, frozen=True):
    """A round that a gate sent back."""

    round: int
    work: str  # the tree, or a hash of the plan
    blockers: tuple[str, ...]


class HistoryEntry(Struct, frozen=True):
    state: State
    event: TaskEvent
    seconds: float


class Task(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    id: str
    created: str
    state: State = State.PLAN
    phase: State = State.PLAN
    problem: str = ""  # why the step halted

    requirements: str
    answers: tuple[str, ...] = ()  # a person's, which add to the requirements
    intent: Intent = Intent.FEATURE
    tier: Tier | None = None  # the one that was asked for
    test_first: bool = False
    config: str | None = None  # `--config`

    checkout: str  # the user's, whose environments the task borrows
    worktree: str
    branch: str
    target: str | None = None  # the branch that it started from
    base: str  # a commit
    floor: str  # the newest commit that is not sayso's to squash
    commit: str
    tree: str

    turn: AgentTurn | None = None
    session: tuple[str, str] | None = None  # an agent, and its conversation
    planners: tuple[str, ...] = ()  # families
    authors: tuple[str, ...] = ()
    models: tuple[str, ...] = ()  # for the commit's credits
    plan: str = ""
    frozen: str | None = None  # the commit whose tests were seen to fail
    question: str = ""

    policy: str = ""  # a hash of the one under which the gates last ran
    verified: str | None = None  # the checks' run that `verification.log` holds
    report: str | None = None  # the latest run, on which a person would decide
    binding: Binding | None = None  # what a person decided on
    open: tuple[Finding, ...] = ()
    output: str = ""  # what the failing commands printed
    why: str = ""  # why it waits for a person
    setbacks: tuple[FailedRound, ...] = ()
    rescued: bool = False
    advice: str = ""  # a person's rescue report
    pull_request: str | None = None
    pushed: str | None = None  # the commit

    spent: Spent = Spent()
    counted: Spent = Spent()  # against the caps, which a person's answer renews
    paid: tuple[str, ...] = ()  # the reviews whose cost is in `spent`
    history: tuple[HistoryEntry, ...] = ()

    @property
    def title(self) -> str:
        lines = (line.strip("#*- \t") for line in self.requirements.splitlines())
        first = " ".join(next(filter(None, lines), self.id).split())
        return cut(first, 72)

    @property
    def verdict(self) -> Verdict:
        if self.state in WAITING:
            return Verdict.NEEDS_HUMAN
        decided = {State.DONE: Verdict.PASS, State.REJECTED: Verdict.FAIL}
        return decided.get(self.state, Verdict.UNVERIFIED)

    def charged(self, more: Spent) -> "Task":
        return replace(self, spent=self.spent + more, counted=self.counted + more)

    def after(self, event: TaskEvent, seconds: float = 0.0) -> "Task":
        state = following(self.state, event, self.phase)
        phase = state if state in GATES else self.phase
        return replace(
            self.charged(Spent(seconds=seconds)),
            state=state,
            phase=phase,
            setbacks=self.setbacks if phase is self.phase else (),
            problem=self.problem if event is TaskEvent.HALT else "",
            why=self.why if state in WAITING or state is State.RESCUE else "",
            history=(*self.history, HistoryEntry(self.state, event, round(seconds, 3))),
        )


Stepped = tuple[TaskEvent, Task]
