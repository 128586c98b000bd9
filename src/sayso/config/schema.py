"""The keys of `sayso.toml`. They are a contract: add keys, and never change one's meaning."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct, field

from sayso.agents import AGENTS
from sayso.translation import LANGUAGES

Text = Annotated[str, Meta(pattern=r"\S")]
Seconds = Annotated[float, Meta(gt=0, le=7 * 86400)]
if TYPE_CHECKING:
    AgentName = str
    LanguageCode = str
else:
    AgentName = Literal[*AGENTS]
    LanguageCode = Literal[*LANGUAGES]
RuleName = Literal["unanimous", "majority"]
# Globs that could never match. A rule that held one would let every change through.
_MISTAKES = {
    r"(?<!\\)(\\\\)*\\(\w|$)": 'separate folders with "/", since "\\" escapes a character',
    r"(^!?|/)\.\.?(/|$)": 'write it from the repository\'s root, without "." or ".."',
    r"(?<!\\)\{[^{}]*,[^{}]*\}": "list each choice as a path of its own, since {a,b} is plain text",
    r"\[:\w+:\]": "write a range such as [a-z] in place of the named class",
    r"[\0\n]": "put each path in quotes of its own, on one line",
}


def _check_paths(paths: Iterable[str]) -> None:
    """Raises `ValueError` for one that is no working pattern of a `.gitignore`."""
    for path in paths:
        if remedy := _remedy(path):
            raise ValueError(f"\"paths\" holds '{path}', which cannot match: {remedy}")


def _check_report_globs(globs: Iterable[str]) -> None:
    """Raises `ValueError` for one that `Path.glob` refuses."""
    for glob in globs:
        if re.search(r"[^/]\*\*|\0", glob):
            remedy = 'put "**" between slashes, or write "*" for a part of a name'
            raise ValueError(f"\"junit\" holds '{glob}', which is not a glob: {remedy}")


def _remedy(path: str) -> str:
    from pathspec import GitIgnoreSpec  # slow to load, and most projects list no paths

    if path.startswith("#"):  # a comment
        return ""
    if remedy := next((fix for shape, fix in _MISTAKES.items() if re.search(shape, path)), ""):
        return remedy
    try:
        if all(each.include is not None for each in GitIgnoreSpec.from_lines([path]).patterns):
            return ""
    except (ValueError, re.error):
        pass
    if "[" in path:
        return 'close each "[", give ranges in order as in [a-z], or write "\\[" for a bracket'
    return 'name a file or a folder as in .gitignore, or write "*" for all'


class ConfigTable(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ChecksConfig(ConfigTable, frozen=True):
    test: Text | None = None
    lint: Text | None = None
    build: Text | None = None
    smoke: Text | None = None
    setup: Text | None = None
    teardown: Text | None = None
    env: dict[str, str] = field(default_factory=dict)
    timeout: Seconds = 3600
    junit: tuple[Text, ...] = ()  # where the test command writes its reports, as globs
    deep_budget: Seconds | None = None  # for the mutants of `--deep`; None: from the tests' time

    def __post_init__(self) -> None:
        _check_report_globs(self.junit)


class HardRule(ConfigTable, frozen=True):
    """A pattern that no added line may hold (within `paths`), or paths that may not change."""

    message: Text
    pattern: Text | None = None
    paths: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if self.pattern is None and not self.paths:
            raise ValueError('give a "pattern", "paths" or both')
        _check_paths(self.paths)
        try:
            re.compile(self.pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f'"pattern" is not a regular expression ({error})') from error


class GuardConfig(ConfigTable, frozen=True):
    mode: Literal["warn", "verify", "strict"] = "verify"
    budget: Seconds = 60
    review: tuple[Literal["low", "normal", "high"], ...] = ()  # tiers that also get the panel
    phrases: tuple[Text, ...] = ()  # the project's own phrase files, from the repository's root
    time_limit: Seconds = 1200  # of checks that go on in the background, past the budget


class PanelConfig(ConfigTable, frozen=True):
    allow_same_family: bool = False
    timeout: Seconds = 900  # for each request
    max_cost: Annotated[float, Meta(ge=0, le=1e6)] = 10  # US dollars for one review, all reviewers
    max_calls: Annotated[int, Meta(ge=0)] | None = None  # likewise
    rules: tuple[Text, ...] = ()  # hard rules in words: to break one is a blocking finding
    checklist: tuple[Text, ...] = ()  # questions, after the built-in five
    lenses: dict[str, Text] = field(default_factory=dict)  # by name; adds one, or replaces one


class ReviewerConfig(ConfigTable, frozen=True):
    name: Text
    agent: AgentName | None = None
    # With `agent`, the model that the CLI is asked for; alone, an API: "openai:MODEL".
    model: Text | None = None
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    family: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None  # the variable that holds the key, if not the vendor's usual
    context_tokens: Annotated[int, Meta(ge=1024)] | None = None  # what a small model can read

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.agent or self.model):
            raise ValueError('give one of "agent", "model" and "command"')
        if (self.base_url or self.api_key_env) and (self.agent or self.command):
            raise ValueError('"base_url" and "api_key_env" go with an API "model" alone')


class TierConfig(ConfigTable, frozen=True):
    paths: tuple[Text, ...] = ()
    rule: RuleName | None = None
    reviewers: Annotated[int, Meta(ge=0)] | None = None
    person: bool = False  # a person decides, even where the panel would pass the change
    deep: Literal["advise", "block"] | None = None  # None: it advises, with --deep alone
    blind: bool | None = None  # blind acceptance tests; None: with --deep, and in high-tier tasks

    def __post_init__(self) -> None:
        _check_paths(self.paths)


class Tiers(ConfigTable, frozen=True):
    trivial: TierConfig = TierConfig()
    low: TierConfig = TierConfig()
    normal: TierConfig = TierConfig()
    high: TierConfig = TierConfig()


class Role(ConfigTable, frozen=True):
    """`config.roles` checks how the keys go together, since files' tables merge before this."""

    agent: AgentName | None = None
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    model: Text | None = None
    family: Text | None = None


class Roles(ConfigTable, frozen=True):
    planner: Role | None = None
    implementer: Role | None = None
    rescue: Role | None = None


class TasksConfig(ConfigTable, frozen=True):
    max_rounds: Annotated[int, Meta(ge=1)] = 10  # agents' turns
    max_seconds: Seconds = 4 * 3600  # without the waits for a person
    max_cost: Annotated[float, Meta(ge=0, le=1e6)] = 25  # US dollars, reviews included
    timeout: Seconds = 3600  # for each turn
    test_first: bool = False


class SnapshotConfig(ConfigTable, frozen=True):
    # Files and folders, from the repository's root, that are linked and not copied.
    share: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        for path in map(PurePosixPath, self.share):
            if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
                raise ValueError(f'"share" takes paths inside the repository, and not "{path}"')


class AppConfig(ConfigTable, frozen=True):
    enabled: bool = True
    start: Text | None = None  # a shell command, at the root, in place of the one that sayso finds
    # A shell command that runs once the server is up at $SAYSO_APP_URL, and prints headers.
    login: Text | None = None
    paths: tuple[Annotated[str, Meta(pattern=r"^/(?!/)\S*$")], ...] = ()  # requested in every check
    budget: Seconds = 90  # for starting one program on one tree, and visiting it
    browser: Text | None = None  # the program, where sayso does not find it by itself


class GatesConfig(ConfigTable, frozen=True):
    enabled: bool = True
    skip: tuple[Text, ...] = ()  # each a kind ("lint"), a tool ("mypy") or a command
    timeout: Seconds = 600  # for each command

    def allows(self, *names: str) -> bool:
        """Whether the gate that goes by these names is on."""
        return self.enabled and set(self.skip).isdisjoint(names)


class Config(ConfigTable, frozen=True):
    checks: ChecksConfig = field(default_factory=ChecksConfig)
    rules: tuple[HardRule, ...] = ()
    guard: GuardConfig = GuardConfig()
    panel: PanelConfig = field(default_factory=PanelConfig)
    reviewers: tuple[ReviewerConfig, ...] = ()
    tiers: Tiers = Tiers()
    roles: Roles = Roles()
    tasks: TasksConfig = TasksConfig()
    snapshot: SnapshotConfig = SnapshotConfig()
    app: AppConfig = AppConfig()
    gates: GatesConfig = GatesConfig()
    language: LanguageCode | None = None  # only in the user's file, and never in a loaded config

    def __post_init__(self) -> None:
        names = [reviewer.name for reviewer in self.reviewers]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'two of "reviewers" have the name "{twice}"; rename one')
