"""The one rule for reuse: a result stands for the same inputs, and not for long.

The trees, the config and the options make a report's key. The other inputs are kept beside it.
"""

import contextlib
import re
import time
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso import process
from sayso.agents import AGENTS
from sayso.checks.reuse.stamps import stamp
from sayso.config import Config
from sayso.files import write_whole
from sayso.git import Change
from sayso.record.reports import key_of
from sayso.report import Report
from sayso.snapshot import Snapshots
from sayso.snapshot.survey import Survey

# No stamp sees a database, a service or the date, so a result expires.
KEPT_SECONDS, KEPT_RUN_TIMES = 15 * 60, 10
_SEARCHED_REPORTS = 20
# A result depends on every variable but those that shells, terminals, git's hooks and agents set
# anew for each window or conversation.
# Never a bare prefix: GEMINI_MODEL, SSH_HOST and GIT_SHA belong to applications.
_INCIDENTAL = re.compile(
    r"_|(OLD)?PWD|SHLVL|PS\d|LS_?COLORS|COLORFGBG|WINDOWID|STY|GPG_TTY|SECURITYSESSIONID"
    r"|TERM_(SESSION_ID|PROGRAM(_VERSION)?)|WT_SESSION|XDG_SESSION_ID|DBUS_SESSION_BUS_ADDRESS"
    r"|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|TMUX(_PANE)?|ZELLIJ(_PANE_ID|_SESSION_NAME)?"
    r"|(VSCODE_(GIT|IPC)|KITTY|ITERM|WEZTERM|GNOME_TERMINAL|HYPERFINE|SAYSO)_\w+"
    r"|GIT_(EDITOR|PAGER|ASKPASS|EXEC_PATH|AUTHOR_DATE)|PYTEST_CURRENT_TEST|AI_AGENT"
    + "".join(f"|{name}" for agent in AGENTS.values() for name in agent.session_variables)
)


def relevant_variables() -> list[tuple[str, str]]:
    given = process.project_environment().items()
    return sorted((name, value) for name, value in given if not _INCIDENTAL.fullmatch(name))


class Stored(Struct, frozen=True, kw_only=True):
    """A run's inputs, as hashes: no variable's value is kept."""

    settings: str  # the variables, the config's commands and sayso's version
    ignored: str
    places: tuple[str, ...]  # the programs and libraries outside the tree
    installed: str  # their stamp
    expires: float


class Inputs:
    """The inputs as they are now."""

    def __init__(self, change: Change, config: Config, snapshots: Snapshots) -> None:
        self._repository, self._snapshots = change.repository, snapshots
        self._asked = time.time()
        self._noted: dict[str, str] = {}
        self._settings = key_of(relevant_variables(), config.checks, config.snapshot, config.gates)

    @cached_property
    def ignored(self) -> str:
        return self._snapshots.ignored.stamp()

    def note_ignored_files(self) -> None:
        """Before a run, so that an edit during it is not taken for what the tests saw."""
        _ = self.ignored
        self._noted = self._copied_files()

    def edited_ignored_files(self) -> list[str]:
        """Those that are no longer as they were noted."""
        return sorted(p for p, state in self._copied_files().items() if state != self._noted[p])

    def _copied_files(self) -> dict[str, str]:
        survey, copied = Survey(), self._snapshots.ignored.copied
        return {path: survey.measure(place).state for path, place in copied.items()}

    def find(self, reports: Iterable[Report]) -> Report | None:
        """The newest of these that was made with the same settings, if it still stands."""
        for report in islice(reports, _SEARCHED_REPORTS):
            stored = self._stored(report)
            if stored and stored.settings == self._settings:
                return report if self._stands(stored) else None
        return None

    def keep(self, report: Report, places: Iterable[str], started: float, *, whole: bool) -> None:
        """A result that is not `whole` serves only the runs that were waiting for it."""
        listed = tuple(sorted(set(places)))
        installed = stamp(listed, self._repository.checkouts())
        if installed is None or installed.changed_at >= started:
            return  # the tests may have seen other files than these
        lifetime = max(KEPT_SECONDS, KEPT_RUN_TIMES * report.seconds) if whole else 0
        stored = Stored(
            settings=self._settings,
            ignored=self.ignored,
            places=listed,
            installed=installed.digest,
            expires=time.time() + lifetime,
        )
        with contextlib.suppress(OSError, UnicodeError):  # then the next run runs again
            write_whole(self._path(report), msgspec.json.encode(stored))

    def _stands(self, stored: Stored) -> bool:
        if self._asked > stored.expires or stored.ignored != self.ignored:
            return False
        installed = stamp(stored.places, self._repository.checkouts())
        return installed is not None and installed.digest == stored.installed

    def _stored(self, report: Report) -> Stored | None:
        with contextlib.suppress(OSError, ValueError):
            return msgspec.json.decode(self._path(report).read_bytes(), type=Stored)
        return None

    def _path(self, report: Report) -> Path:
        return self._repository.record_dir / "inputs" / f"{report.id}.json"
