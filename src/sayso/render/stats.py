"""What the record adds up to, for a terminal."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.text import Text

from sayso.record import pruning
from sayso.record.stats.model import Costs, Spending, Stats
from sayso.render.tables import Table
from sayso.render.terminal import text
from sayso.render.wording import dollars, duration
from sayso.report import count


def render_stats(stats: Stats) -> RenderableType:
    if not (stats.reports or stats.agents or stats.decisions or stats.cost.calibration.calls):
        return text('The record holds nothing to sum up yet. Run "sayso check", or "sayso init".')
    since = f", since {stats.since[:10]}" if stats.since else ""
    title = f"  {count(stats.reports, 'report')} on {count(stats.changes, 'change')}{since}"
    most, _, seconds = pruning.LIMITS[pruning.CONVERSATIONS]
    ending = (
        "Only what the record still keeps is counted: claims come from the latest "
        f"{most} conversations, up to {seconds / pruning.DAY:.0f} days old."
    )
    return Group(text("STATS", "bold") + text(title), *_tables(stats), Text(), text(ending, "dim"))


def _tables(stats: Stats) -> Iterator[Table]:
    yield _table(
        "Claims",
        "agent|claims|false|unsupported|stops blocked|false, by kind",
        [
            (
                *(each.agent, each.claims),
                f"{each.contradicted} ({each.contradicted / each.claims:.0%})",
                *(each.unsupported, each.blocked, _listed(each.contradicted_kinds)),
            )
            for each in stats.agents
        ],
    )
    yield _table(
        "Checks",
        "check|changes|caught|overruled|notes|unverified|caught, by rule",
        [
            (c.name, c.changes, c.caught, c.overruled, c.advisory, c.unverified, _listed(c.rules))
            for c in sorted(stats.checks, key=lambda check: -check.caught)
        ],
    )
    yield _table(
        "Reviewers",
        "reviewer|reviews|no-go|no vote|caught|alone|proven|overruled|outvoted|cost",
        [
            (
                *(each.name, each.reviews, each.no_go, each.no_vote, each.caught, each.alone),
                *(each.proven, each.overruled, each.outvoted, _price(each.spent)),
            )
            for each in stats.reviewers
        ],
    )
    decided: list[tuple[object, ...]] = [
        (
            f"{'approved' if each.person == 'pass' else 'rejected'}, "
            + (f"where sayso said {each.sayso}" if each.sayso else "in a run that is pruned"),
            each.count,
        )
        for each in stats.decisions
    ]
    decided += [(f"dismissed a finding of {who}", n) for who, n in stats.dismissals.items()]
    yield _table("People", "decision|times", decided, has_names=False)
    yield _table("Cost", "of|time|price", list(_costs(stats.cost)), has_names=False)


def _costs(costs: Costs) -> Iterator[tuple[object, ...]]:
    if costs.checks_seconds:
        yield "checks", duration(costs.checks_seconds), dollars(0)
    for name, spent in {"reviews": costs.reviews, "calibration": costs.calibration}.items():
        if spent.calls:
            yield name, duration(spent.seconds), _price(spent)
    if costs.tasks:
        yield "tasks' agents", "", dollars(costs.tasks)
    if costs.total:
        unknown = costs.reviews.unpriced_calls + costs.calibration.unpriced_calls
        yield "in all", "", "at least " * bool(unknown) + dollars(costs.total)


def _table(
    title: str, columns: str, rows: list[tuple[object, ...]], *, has_names: bool = True
) -> Table:
    return Table(
        title, columns.split("|"), [list(map(str, row)) for row in rows], has_names=has_names
    )


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number}" for name, number in counts.items())


def _price(spent: Spending) -> str:
    if not spent.unpriced_calls:
        return dollars(spent.cost)
    unknown = f"{count(spent.unpriced_calls, 'call')} of unknown cost"
    return f"{dollars(spent.cost)}, and {unknown}" if spent.cost else unknown
