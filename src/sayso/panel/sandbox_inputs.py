"""Which of the user's ignored files and variables a reviewer's test gets."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sayso import languages, process
from sayso.checks.kinds import has_runner, is_test_side
from sayso.checks.outputs import Sources, build_folder
from sayso.git import Change, Tree
from sayso.git.secret_files import encoding_of
from sayso.mask import find, mask
from sayso.mask.settings import is_words, may_hold_secrets, passwords_in, secrets_of_file
from sayso.panel.review_input import holds_secrets
from sayso.paths import is_test_file

INHERITED = re.compile(
    "|".join((r"PATH|LANG|LC_\w+|TZ|DJANGO_SETTINGS_MODULE", *languages.every("variables")))
)
_SEARCHED_BYTES = 256 * 1024
_COMPILED = re.compile(
    r".*\.(so(\.\d+)*|dylib|node|wasm|class|mo|pyi|css)|(.*/)?(package\.json|py\.typed)"
    r"|.*\.(egg|dist)-info/[^/]*"
)
# The sandbox, or its shell, has its own.
_REPLACED = re.compile(
    "|".join(
        (
            r"(?i)HOME|TMPDIR|(OLD)?PWD|SHLVL|_|XDG_\w+|\w+_PROXY",
            *languages.every("cache_variables"),
        )
    )
)
_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|pw|credential|salt|auth|(^|_)(pin|pat)(_|$)")
_SHORT_AND_PLAIN = re.compile(r"[\w.,:/ -]{0,24}")
_DOTENV = re.compile(r"\.env(rc|\..+)?|.+\.env|\.flaskenv")
_ASSIGNMENT = re.compile(r"""(?m)^\s*(?:export\s+)?([A-Za-z_]\w*)[ \t]*=[ \t]*["']?([^"'#\r\n]*)""")


def is_shown(path: str, place: Path, tree: Tree) -> bool:
    """Whether an ignored file is generated code, which is all that a test gets of them."""
    if _COMPILED.fullmatch(path):
        return True
    is_settings = may_hold_secrets(path) and not build_folder(path, tree)
    return has_runner(path) and not (is_settings or _holds_a_secret(path, place))


def stale_outputs(change: Change, files: Mapping[str, Path], *, on_base: bool) -> Iterator[str]:
    """The ignored `files` that were built from another version of the change's source."""
    paths = {path for file in change.files for path in (file.old_path, file.path)}
    code = sorted(path for path in paths if not is_test_side(path, change.head))
    sources, root = Sources(code, (), change.head), change.repository.root

    def read(path: str, size: int) -> bytes:
        with files[path].open("rb") as file:
            return file.read(size)

    def is_current(path: str, source: str) -> bool:
        is_newer = (root / path).stat().st_mtime_ns >= (root / source).stat().st_mtime_ns
        return is_newer and not on_base and (root / source).read_bytes() == change.head.read(source)

    for path, place in files.items():
        with suppress(OSError):  # a source is deleted, or the output is another checkout's
            if not place.is_file() or all(is_current(path, s) for s in sources.of(path, read)):
                continue
        yield path


def dropped_variables(hidden: Mapping[str, Path], given: Collection[str]) -> dict[str, str]:
    """Those of the shell and of the `hidden` dotenv files that a test does not get."""
    in_files = {
        name: value.strip()
        for path, place in sorted(hidden.items())
        if _DOTENV.fullmatch(posixpath.basename(path))
        for name, value in _ASSIGNMENT.findall(_text(place))
    }
    return {
        name: value
        for name, value in {**in_files, **os.environ}.items()
        if not (name in given or INHERITED.fullmatch(name) or _REPLACED.fullmatch(name))
    }


def named_by(tree: Tree, names: Collection[str]) -> Iterator[str]:
    """The variables that the project speaks of. A library of settings has them in lower case."""
    spellings = {name: {name, name.lower()} if "_" in name else {name} for name in names}
    paths = tree.mentioning(set[str]().union(*spellings.values()), whole=True)
    tree.preload(paths)
    words = {word for path in paths for word in re.findall(r"\w+", tree.text(path))}
    return (name for name in names if words & spellings[name])


def harmless(name: str, value: str) -> str:
    """The value, if it is a plain setting such as "eu" or "8080". Else a word in its place."""
    is_plain = _SHORT_AND_PLAIN.fullmatch(value) and mask(value) == value
    is_secret = process.is_key(name) or _SECRET_NAME.search(name)
    return value if is_plain and not is_secret else "withheld"


def committed_passwords(tree: Tree) -> set[str]:
    """Those that a reviewer's copy masks or leaves out, and that a test can read and print."""
    words = "pass pwd secret token key"
    spellings = f"{words} {words.upper()} {words.title()}".split()
    paths = [path for path in tree.mentioning(spellings) if not is_test_file(path)]
    withheld = list(filter(holds_secrets, tree.entries))
    tree.preload([*paths, *withheld])
    found = {value for path in paths for value in passwords_in(path, tree.text(path))}
    in_withheld = (value for path in withheld for value in secrets_of_file(path, tree.text(path)))
    return found | {value for value in in_withheld if not is_words(value)}


def _holds_a_secret(path: str, place: Path) -> bool:
    text = _text(place)
    return any(find(text)) or bool(passwords_in(path, text))


def _text(place: Path) -> str:
    with suppress(OSError):
        if place.is_file():
            with place.open("rb") as file:
                content = file.read(_SEARCHED_BYTES)
            return content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")
    return ""
