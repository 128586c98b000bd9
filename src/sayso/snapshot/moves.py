"""Text that names the user's checkout, as DATABASE_URL=sqlite:////home/me/shop/app.db does.

In a snapshot it names the snapshot, or a test would write the user's own file through it.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from sayso import process
from sayso.agents import AGENTS
from sayso.languages import LANGUAGES
from sayso.paths import is_cache
from sayso.snapshot.model import Snapshot
from sayso.snapshot.untracked import is_environment

_REST = r"[^\s:;,'\"?]*"
# Not the tail of a longer path, and not the host in `postgres://app`.
_START = r"(?:(?<![\w.~*)}-])(?<!:/)|(?<=:-))"
_MACHINE_VARIABLES = re.compile(
    "|".join(
        (
            r"TMPDIR|(XDG|SAYSO)_\w+",
            *(variable for language in LANGUAGES for variable, _, _ in language.homes),
            *(agent.home_variable for agent in AGENTS.values()),
        )
    )
)


def moved_text(snapshot: Snapshot, text: str) -> str:
    """The text, with the snapshot's path in the place of each checkout's."""
    return _paths(snapshot, text).sub(lambda found: f"{snapshot.path}{found['rest']}", text)


def moved_settings(snapshot: Snapshot, text: str) -> str:
    """The same, but installed tools and their caches are used where they are."""

    def stays(top: str, inside: Path) -> bool:
        return _is_route(_expanded(top), inside) or _is_for_tools(snapshot, top, inside)

    return _moved(snapshot, text, stays)


def moved_code(snapshot: Snapshot, text: str) -> str:
    """For a tracked file or a command. An environment's programs move too, to its stand-in.

    `/app/a.css` or `~/shop/x` may be a URL or a test's input, so such a short spelling moves only
    where it leads to something that git ignores.
    """

    def stays(top: str, inside: Path) -> bool:
        environment = inside.parent.parent if inside.parent.name == "bin" else inside
        if str(environment) in snapshot.environments:
            return False
        is_short = not os.path.isabs(top) or len(Path(top).parts) == 2
        is_text = is_short and not _is_ignored(snapshot, inside)
        return is_text or _is_for_tools(snapshot, top, inside)

    return _moved(snapshot, text, stays)


def moved_command(snapshot: Snapshot, command: process.Command) -> process.Command:
    """Only a line for the shell can be the user's own."""
    return moved_code(snapshot, command) if isinstance(command, str) else command


def names_of_checkouts(snapshot: Snapshot) -> list[str]:
    return list(_spellings(snapshot, ""))


def _moved(snapshot: Snapshot, text: str, stays: Callable[[str, Path], bool]) -> str:
    def move(found: re.Match[str]) -> str:
        if stays(found["top"], Path(found["rest"].lstrip("/"))):
            return found[0]
        return f"{snapshot.path}{found['rest']}"

    return _paths(snapshot, text).sub(move, text)


def _expanded(path: str) -> Path:
    return Path(re.sub(r"^(~|\$HOME|\$\{HOME\})", lambda _: str(Path.home()), path))


def moved_variables(snapshot: Snapshot, env: Mapping[str, str]) -> dict[str, str]:
    moved = {
        name: value if _MACHINE_VARIABLES.fullmatch(name) else moved_settings(snapshot, value)
        for name, value in env.items()
    }
    if moved.get("PATH") != env.get("PATH"):  # a snapshot may lack a program that git ignores
        folders = f"{moved['PATH']}{os.pathsep}{env['PATH']}".split(os.pathsep)
        moved["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    return moved


def _paths(snapshot: Snapshot, text: str) -> re.Pattern[str]:
    # The longest first, for a worktree inside the main checkout.
    names = sorted(set(_spellings(snapshot, text)), key=lambda name: -len(name))
    tops = "|".join(map(re.escape, names))
    return re.compile(rf"{_START}(?P<top>{tops})(?![\w.@+~-])(?P<rest>{_REST})")


def _spellings(snapshot: Snapshot, text: str) -> Iterator[str]:
    """The checkouts' paths, also from the home folder and through links."""
    home = Path.home().resolve()
    for checkout in snapshot.checkouts:
        yield str(checkout)
        if home in checkout.parents:
            yield from (f"{h}/{checkout.relative_to(home)}" for h in ("~", "$HOME", "${HOME}"))
    paths = (Path("/" + path.lstrip("/")) for path in re.findall(f"{_START}/{_REST}", text))
    for folder in {folder for path in paths for folder in (path, *path.parents[-12:])}:
        if os.path.isdir(folder) and folder.resolve() in snapshot.checkouts:
            yield str(folder)


def _is_route(checkout: Path, inside: Path) -> bool:
    """As LOGIN_URL=/app/login is, in a container whose checkout is /app."""
    is_file = inside.suffix or any(os.path.lexists(checkout / top) for top in inside.parts[:1])
    return len(checkout.parts) == 2 and not is_file


def _is_ignored(snapshot: Snapshot, inside: Path) -> bool:
    ignored = [*snapshot.ignored.present(), *snapshot.ignored.left_out, *snapshot.ignored.withheld]
    places = (Path(path.removesuffix("/*")) for path in ignored)
    return any(inside.is_relative_to(place) or inside in place.parents[:-1] for place in places)


def _is_for_tools(snapshot: Snapshot, top: str, inside: Path) -> bool:
    checkout = _expanded(top).resolve()
    path = checkout / inside
    if checkout == Path.home().resolve() or path.is_relative_to(snapshot.path):
        return True
    return any(
        is_cache(folder.name) or folder.name == ".direnv" or is_environment(checkout / folder)
        for folder in (inside, *inside.parents)[:-1]
    )
