"""A task's states, and the one table that says which follows which."""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto


class State(StrEnum):
    PLAN = "plan"
    PLAN_REVIEW = "plan-review"
    AWAITING_PLAN_APPROVAL = "awaiting-plan-approval"
    WRITE_TESTS = "write-tests"
    SEE_TESTS_FAIL = "see-tests-fail"
    IMPLEMENT = "implement"
    VERIFY = "verify"
    REVIEW = "review"
    RESCUE = "rescue"
    AWAITING_RESCUE = "awaiting-rescue"
    AWAITING_ANSWER = "awaiting-answer"
    AWAITING_APPROVAL = "awaiting-approval"
    NEEDS_HUMAN = "needs-human"
    SQUASH = "squash"
    DONE = "done"
    REJECTED = "rejected"
    CANCELLED = "cancelled"


class TaskEvent(StrEnum):
    OK = "ok"
    SKIP = "skip"  # the tier or the set-up has no such step
    FAIL = "fail"
    STUCK = "stuck"  # it failed, and another round would not help
    ASK = "ask"
    CAP = "cap"
    PERSON = "person"  # only a person can take this step
    HALT = "halt"  # the step could not be finished; the next run tries it again
    STALE = "stale"  # the evidence is not for this tree and config
    ANSWER = "answer"
    APPROVE = "approve"
    REJECT = "reject"
    CANCEL = "cancel"


class Back(Enum):
    """To the phase that the task is in: the plan, the first tests, or the code."""

    AUTHOR = auto()
    GATE = auto()


S, E = State, TaskEvent
# Each phase is named for the step that writes, and has a gate.
GATES = {S.PLAN: S.PLAN_REVIEW, S.WRITE_TESTS: S.SEE_TESTS_FAIL, S.IMPLEMENT: S.VERIFY}

Row = Mapping[TaskEvent, State | Back]
_TURN: Row = {E.ASK: S.AWAITING_ANSWER, E.CAP: S.NEEDS_HUMAN}
_OBJECT: Row = {E.ANSWER: Back.AUTHOR, E.REJECT: S.REJECTED}
_ON_PLAN: Row = {**_OBJECT, E.APPROVE: S.WRITE_TESTS}
_ON_CODE: Row = {**_OBJECT, E.APPROVE: S.SQUASH, E.STALE: Back.GATE}

# fmt: off
TABLE: Mapping[State, Row] = {
    S.PLAN:              {E.OK: S.PLAN_REVIEW, E.SKIP: S.WRITE_TESTS, **_TURN},
    S.PLAN_REVIEW:       {E.OK: S.WRITE_TESTS, E.FAIL: S.PLAN, E.STUCK: S.AWAITING_PLAN_APPROVAL,
                          E.PERSON: S.AWAITING_PLAN_APPROVAL, E.CAP: S.NEEDS_HUMAN, **_ON_PLAN},
    S.AWAITING_PLAN_APPROVAL: _ON_PLAN,
    S.WRITE_TESTS:       {E.OK: S.SEE_TESTS_FAIL, E.SKIP: S.IMPLEMENT, **_TURN},
    S.SEE_TESTS_FAIL:    {E.OK: S.IMPLEMENT, E.FAIL: S.WRITE_TESTS, E.STUCK: S.NEEDS_HUMAN,
                          **_OBJECT},
    S.IMPLEMENT:         {E.OK: S.VERIFY, **_TURN},
    S.VERIFY:            {E.OK: S.REVIEW, E.FAIL: S.IMPLEMENT, E.STUCK: S.RESCUE, **_ON_CODE},
    S.REVIEW:            {E.OK: S.AWAITING_APPROVAL, E.FAIL: S.IMPLEMENT, E.STUCK: S.RESCUE,
                          E.PERSON: S.AWAITING_APPROVAL, E.CAP: S.NEEDS_HUMAN, **_ON_CODE},
    S.RESCUE:            {E.OK: S.VERIFY, E.PERSON: S.AWAITING_RESCUE, **_TURN},
    S.AWAITING_RESCUE:   _ON_CODE,
    S.AWAITING_ANSWER:   {E.ANSWER: Back.AUTHOR},
    S.AWAITING_APPROVAL: _ON_CODE,
    S.NEEDS_HUMAN:       _ON_CODE,
    S.SQUASH:            {E.OK: S.DONE, E.STALE: S.VERIFY},
    S.DONE:              {E.STALE: S.VERIFY, E.REJECT: S.REJECTED},
    S.REJECTED:          {E.ANSWER: Back.AUTHOR},
    S.CANCELLED:         {},
}
# fmt: on

CLOSED = frozenset({S.DONE, S.REJECTED, S.CANCELLED})
# No step of sayso's leads out of these.
WAITING = frozenset(state for state, row in TABLE.items() if E.OK not in row) - CLOSED


def following(state: State, event: TaskEvent, phase: State) -> State:
    if event in (E.HALT, E.CANCEL):  # these can happen anywhere
        return state if event is E.HALT else S.CANCELLED
    target = TABLE[state][event]
    if isinstance(target, Back):
        return phase if target is Back.AUTHOR else GATES[phase]
    return target
