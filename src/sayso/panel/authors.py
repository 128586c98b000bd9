"""Whose work a change is."""

import difflib
from collections.abc import Sequence

from sayso.config import Config
from sayso.errors import UsageError
from sayso.git import Change
from sayso.llm import ModelClient, families
from sayso.panel.select import UNKNOWN_FAMILY
from sayso.record.conversations import Authorship


def named(words: Sequence[str], config: Config) -> tuple[str, ...]:
    """The families that `--author` means. "human" is one that no reviewer belongs to."""
    meant = {_family(part, config) for word in words for part in word.split(",")}
    return tuple(sorted(meant - {UNKNOWN_FAMILY}))


def found(change: Change, recorded: Authorship) -> tuple[str, ...]:
    """The families that the guard saw at work, and those that the change's commits credit."""
    observed = {families.of_agent(agent, model) for agent, model in recorded.authors}
    return tuple(sorted(filter(None, observed | _credited(change))))


def _credited(change: Change) -> frozenset[str]:
    if not (change.base_commit and change.head_commit):
        return frozenset()
    span = f"{change.base_commit}..{change.head_commit}"
    rows = change.repository.paths("log", "-z", "--format=%an <%ae>%n%B", span, "--")
    commits = [row.partition("\n") for row in rows]
    return families.of_commits((commit[2] for commit in commits), (commit[0] for commit in commits))


def _family(word: str, config: Config) -> str:
    family = families.normalise(word)
    if not family:
        raise UsageError('--author is empty. Give a vendor, an agent, a model or "human".')
    if families.is_known(family):
        return family
    configured = _configured(config)
    if family in configured.values():
        return family
    # A misspelt family would let the author's own review its work.
    known = list(filter(families.is_known, filter(None, configured.values())))
    if close := difflib.get_close_matches(family, known, 1, cutoff=0.8):
        raise UsageError(f'--author "{word}" is no known family. Did you mean "{close[0]}"?')
    return configured.get(family) or family


def _configured(config: Config) -> dict[str, str | None]:
    """Each reviewer's family, by its name and by its model's."""
    return {
        name.lower(): ModelClient(each).family()
        for each in config.reviewers
        for name in (each.name, each.model or "", (each.model or "").partition(":")[2])
    }
