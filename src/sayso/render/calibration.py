"""A calibration in words and tables, for a terminal and for its page."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from sayso.record.calibration import (
    Calibration,
    CalibrationPlan,
    Estimate,
    Pair,
    PanelAdvice,
    Rate,
    Sample,
    Score,
)
from sayso.render import wording
from sayso.render.tables import Table
from sayso.render.terminal import text, verbatim
from sayso.report import count

_SCORED = ("faults caught", "false alarms", "no verdict")
_ON_A_SCREEN = 12  # panels


def render_plan(plan: CalibrationPlan, *, dry_run: bool) -> RenderableType:
    title = "DRY RUN" if dry_run else "CALIBRATE"
    lines: list[RenderableType] = [text(title, "bold") + text(f"  {sample(plan.cases)}")]
    if dry_run:
        rows = [
            (case.commit[:8], kind(case), size(case), wording.cut(case.subject, 48))
            for case in sorted(plan.cases, key=lambda case: not case.faulty)
        ]
        lines.append(Table("Cases", ("commit", "", "lines", "subject"), rows))
    for quote in plan.quotes:
        cached = f"; {quote.kept} answered before" if quote.kept else ""
        tokens = f"about {quote.input_tokens:,} tokens, {wording.dollars(quote.cost)}"
        lines += [
            Text(),
            verbatim(f"  {quote.reviewer}", "bold"),
            text(f"    To {quote.recipient}"),
        ]
        lines.append(text(f"    {count(quote.cases, 'case')}, {tokens}{cached}"))
    known = sum(quote.cost or 0 for quote in plan.quotes)
    calls = "" if plan.max_calls is None else f" or {count(plan.max_calls, 'call')}"
    notes = [
        f"In all, about ${known:.2f}. Files that a reviewer reads cost more." if known else "",
        f"It stops at ${plan.max_cost:.2f}{calls}, and a later run goes on from there.",
        "Only --max-calls holds a reviewer whose cost is unknown."
        * any(quote.cost is None for quote in plan.quotes),
        *plan.notes,
        "Nothing was sent. --json has each case's diff." * dry_run,
    ]
    return Group(*lines, Text(), *map(text, filter(None, notes)))


def render_calibration(result: Calibration) -> RenderableType:
    lines = [text(headline(result.advice), "bold"), text(result.advice.why)]
    ending = [
        f"{sample(result.cases)}. This run: {wording.cost(result.usage)}.",
        f"The plot, and each case: {result.page}" if result.page else "",
    ]
    return Group(
        *lines,
        *(text(note, "yellow") for note in result.notes),
        *tables(result, _ON_A_SCREEN),
        Text(),
        *(text(line, "dim") for line in ending if line),
    )


def tables(result: Calibration, most: int | None = None) -> list[Table]:
    reviewers = [
        (
            panel_name(s),
            *_scored(s),
            _dollars(s.cost, spread=True),
            _seconds(s.seconds, spread=True),
        )
        for s in result.reviewers
    ]
    shown = [s for at, s in enumerate(result.panels) if at < (most or at + 1) or notable(result, s)]
    panels = [
        (
            panel_name(score),
            *_scored(score),
            str(score.to_a_person),
            _dollars(score.cost),
            _seconds(score.seconds),
            ", ".join(filter(None, [score.standing, "configured" * score.configured])),
        )
        for score in shown
    ]
    hidden = len(result.panels) - len(shown)
    return [
        Table(
            "Reviewers",
            ("reviewer", *_SCORED, "cost a case", "time a case"),
            reviewers,
            "95% intervals are in brackets. A case with no verdict is neither caught nor passed.",
        ),
        Table(
            "Faults that two reviewers both miss",
            ("pair", "both missed", "if independent", "correlation", ""),
            [_pair(pair) for pair in result.pairs if pair.both_missed.of],
        ),
        Table(
            "Panels, the cheapest first",
            ("panel", *_SCORED, "split", "cost", "time", ""),
            panels if len(result.reviewers) > 1 else [],
            "A split vote goes to a person, and counts as a catch or a false alarm."
            + f" The page has {hidden} more." * bool(hidden),
        ),
    ]


def headline(advice: PanelAdvice) -> str:
    if not advice.reviewers:
        return "No recommendation"
    return f"Use {panel_name(advice)}" + ("" if advice.settled else ", for now")


def panel_name(panel: Score | PanelAdvice) -> str:
    return " + ".join(panel.reviewers) + (f" ({panel.rule})" if panel.rule else "")


def is_advised(result: Calibration, score: Score) -> bool:
    return (score.reviewers, score.rule) == (result.advice.reviewers, result.advice.rule)


def notable(result: Calibration, score: Score) -> bool:
    return score.configured or score.standing == "best" or is_advised(result, score)


def plotted(result: Calibration) -> list[Score]:
    """Each reviewer, then the panels that are advised, best or configured."""
    panels = (s for s in result.panels if len(s.reviewers) > 1 and notable(result, s))
    return [score for score in (*result.reviewers, *panels) if score.caught.of + score.passed.of]


def place(rate: Rate) -> dict[str, str]:
    """As shares of the plot's width, so that it fits any screen and its text keeps its size."""
    return {name: f"{getattr(rate, name):.1%}" for name in ("low", "value", "high")}


def sample(cases: Sequence[Sample]) -> str:
    faults = [case for case in cases if case.faulty]
    tested = sum(case.tested for case in faults)
    return (
        f"{count(len(faults), 'fault')} ({tested} from fixes that had a test) "
        f"and {count(len(cases) - len(faults), 'control')}"
    )


def kind(case: Sample) -> str:
    return "fault" if case.faulty else "control"


def size(case: Sample) -> str:
    return f"+{case.added} -{case.removed}"


def share(rate: Rate) -> str:
    if not rate.of:
        return "no answers"
    return f"{rate.count}/{rate.of} {rate.value:.0%} ({rate.low * 100:.0f}–{rate.high * 100:.0f})"


def _scored(score: Score) -> tuple[str, str, str]:
    return share(score.caught), share(score.false_alarms), str(score.no_verdict)


def _pair(pair: Pair) -> tuple[str, ...]:
    together = pair.p_value < 0.05
    chance = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
    return (
        " + ".join(pair.reviewers),
        share(pair.both_missed),
        f"{pair.if_independent:.0%}",
        "none to measure" if pair.correlation is None else f"{pair.correlation:+.2f}",
        f"they miss together ({chance})" if together else "within chance",
    )


def _dollars(cost: Estimate | None, *, spread: bool = False) -> str:
    if cost is None or not cost.value:
        return "unknown" if cost is None else "no charge"
    return f"${cost.value:.3f}" + f" ({cost.low:.3f}–{cost.high:.3f})" * spread


def _seconds(time: Estimate, *, spread: bool = False) -> str:
    return f"{time.value:.1f} s" + f" ({time.low:.1f}–{time.high:.1f})" * spread
