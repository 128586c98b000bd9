"""One reviewer's requests, each in a copy of its own, within its share of the caps."""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayso.agents.headless import Answer, Billing, FailureCause, ModelFailure, PromptRequest
from sayso.errors import CannotCheck
from sayso.llm import Description, ModelClient, estimate_tokens
from sayso.llm.client import FREE
from sayso.llm.prices import against_cap
from sayso.panel.reply import SCHEMA
from sayso.panel.review_input import ReviewInput
from sayso.panel.select import family_of
from sayso.report import PlannedRequest, Usage
from sayso.snapshot import remove

_RAISE_CAPS = " Raise panel.max_cost or panel.max_calls."
_BILLED = {
    Billing.SUBSCRIPTION: "on your subscription",
    Billing.METERED: "billed by the token",
    Billing.LOCAL: "on this machine, at no charge",
    Billing.UNKNOWN: "billing unknown",
}


@dataclass
class ReviewerSession:
    """For one thread at a time."""

    reviewer: ModelClient
    about: Description
    lenses: tuple[str, ...]
    timeout: float  # for each request
    deadline: float | None = None
    origin: Path | None = None
    before_sending: Callable[[Description], None] = lambda _: None
    dollars: float | None = None  # what it may still spend
    calls: int | None = None
    spent: Usage = field(default_factory=Usage)
    failure: ModelFailure | None = None  # of the latest request

    def ask(self, prompt: str, reviewed: ReviewInput) -> Answer:
        """One fresh conversation. Nothing that the reviewer does to its copy reaches another."""
        self.before_sending(self.about)
        home = Path(tempfile.mkdtemp(prefix="sayso-")).resolve()
        try:
            (home / "work").mkdir()
            reviewed.copy_to(home / "work")
            answer = self.reviewer.ask(self._request(prompt, home / "work"))
        except (CannotCheck, OSError) as error:
            why = f"Its copy could not be made: {error}"
            answer = Answer(error=ModelFailure(FailureCause.OTHER, why))
        else:
            self._charge(answer)
        finally:
            remove(home)
        self.failure = answer.error
        return answer

    def plan(self, prompts: Sequence[str], reply_tokens: int, problem: str = "") -> PlannedRequest:
        """For a dry run: what would be sent, at about what price."""
        tokens = sum(map(estimate_tokens, prompts))
        return PlannedRequest(
            reviewer=self.about.name,
            family=family_of(self.about),
            lens=", ".join(self.lenses),
            recipient=recipient(self.about),
            problem=self.about.problem or problem,
            input_tokens=tokens,
            cost=self.reviewer.price(tokens, reply_tokens * len(prompts)),
            not_isolated=self.about.not_isolated,
            prompts=tuple(prompts),
        )

    def _request(self, prompt: str, directory: Path) -> PromptRequest:
        deadline = time.monotonic() + self.timeout
        return PromptRequest(
            prompt=prompt,
            directory=directory,
            deadline=deadline if self.deadline is None else min(deadline, self.deadline),
            schema=SCHEMA,
            max_cost=self.dollars,
            max_calls=self.calls,
            origin=self.origin,
        )

    def _charge(self, answer: Answer) -> None:
        self.spent += Usage(
            calls=answer.calls,
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
            cost=answer.cost,
            seconds=answer.seconds,
        )
        if self.dollars is not None:
            self.dollars = max(self.dollars - _counted(answer), 0)
        if self.calls is not None:
            self.calls -= answer.calls


def share_caps(
    sessions: Sequence[ReviewerSession],
    spent: Sequence[Usage],
    max_cost: float,
    max_calls: int | None,
) -> None:
    """Divide what is left among sessions that work at once, so that together they keep to it."""
    dollars = max(max_cost - sum(map(_counted, spent)), 0)
    paid = [s.about.billing not in FREE and not s.reviewer.config.command for s in sessions]
    for at, each in enumerate(sessions):
        each.dollars = dollars / sum(paid) if paid[at] else None
        if max_calls is not None:
            calls = max(max_calls - sum(usage.calls for usage in spent), 0)
            each.calls = calls // len(sessions) + (at < calls % len(sessions))


def _counted(spent: Answer | Usage) -> float:
    return against_cap(spent.cost, spent.input_tokens, spent.output_tokens)


def recipient(about: Description) -> str:
    """Who receives the code, and how that is billed."""
    model = f" ({about.model})" if about.model else ""
    return " ".join([f"{about.recipient}{model}, {_BILLED[about.billing]}.", *about.notes])


def explain(failure: ModelFailure) -> str:
    return failure.message + (_RAISE_CAPS if failure.cause is FailureCause.CAP else "")
