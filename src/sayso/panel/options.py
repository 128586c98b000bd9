"""What a caller can ask of the panel."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayso.checks.options import Options
from sayso.config.schema import RuleName
from sayso.report import Tier


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    checks: Options = field(default_factory=Options)  # `fresh` and `deadline` bind the panel too
    # Texts, each of one requirement or several. None: the user's prompts in the guard's record.
    requirements: Sequence[str] | None = None
    # Families, agents, models or "human". Empty: from the guard's record and the commits.
    authors: Sequence[str] = ()
    tier: Tier | None = None  # raises the tier, and never lowers it
    rule: RuleName | None = None
    blind: Collection[Tier] = ()  # tiers that get blind tests, where the config does not say
    keep_going: bool = False  # ask the panel even where the checks fail
    config: Path | None = None  # `--config`, beside which a reviewer's script may lie
    series: str | None = None  # names the earlier rounds; None for the branch
    # Told who receives the code and how it is billed, before anything is sent.
    announce: Callable[[str], None] = lambda _: None
