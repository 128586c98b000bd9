"""What each changed file is: source, a test or its support, prose, or something else."""

import posixpath
import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache

from sayso import languages, paths, runners, syntax
from sayso.config.schema import ChecksConfig
from sayso.git import Change, FileChange, Tree
from sayso.git.trees import decode


class FileKind(StrEnum):
    SOURCE = "source"
    TEST = "test"  # a test, or what tests alone use: helpers, fixtures, golden files
    PROSE = "prose"
    META = "meta"  # steers tools, and not the product: CI, editors, agents, sayso
    BINARY = "binary"


_DATA_NAME = re.compile(
    r"([\w-]+[-_.])?(fixtures?|(test)?cases|vectors|corpus|expected|samples)(\.\w+)?", re.I
)
_LISTS_A_FOLDER = re.compile(r"glob|(list|iter|read_?|scan)dir|walk|listFiles|Files\.list", re.I)
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")


def classify(change: Change, checks: ChecksConfig | None = None) -> dict[str, FileKind]:
    """The kind of each changed file, by its path. A moved file is under both of its paths."""
    kinds = {}
    for file in change.files:
        for path in (file.old_path, file.path):
            kinds[path] = _by_name(path, file, change)
        if kinds[file.old_path] is FileKind.TEST is not kinds[file.path] and _holds_tests(file):
            kinds[file.path] = FileKind.TEST  # renamed out of the runner's sight
    prose = [path for path, kind in kinds.items() if kind is FileKind.PROSE]
    kinds |= _read_by_code(prose, change.head)
    return kinds | _test_data(kinds, change) | _named_by_commands(kinds, checks or ChecksConfig())


def listed_by_tests(change: Change, kinds: Mapping[str, FileKind]) -> list[FileChange]:
    """The data files that leave a folder which tests list, and which no other code names."""
    gone = [file for file in change.files if _is_lost_data(file, kinds[file.old_path], change.head)]
    # Each costs a search of the tree, so only the outer folders of a path are tried.
    folders = {file: file.old_path.split("/")[:-1][:3] for file in gone}
    listed = {name for name in set().union(*folders.values()) if _is_listed(name, change.base)}
    return [file for file in gone if listed.intersection(folders[file])]


def _is_lost_data(file: FileChange, kind: FileKind, head: Tree) -> bool:
    is_data = kind not in (FileKind.TEST, FileKind.META) and not has_runner(file.old_path)
    return bool(file.old) and is_data and file.old_path not in head


def _is_listed(folder: str, tree: Tree) -> bool:
    return any(_LISTS_A_FOLDER.search(tree.text(test)) for test in _test_only_readers(folder, tree))


def changed_code(change: Change, kinds: Mapping[str, FileKind]) -> list[FileChange]:
    """The source files whose behaviour may differ: not in comments or inline tests alone."""
    return [
        file
        for file in change.files
        if FileKind.SOURCE in (kinds[file.path], kinds[file.old_path]) and not _same_behaviour(file)
    ]


def is_test_side(path: str, tree: Tree) -> bool:
    folders = path.split("/")[:-1]
    return paths.is_test_file(path) or any(
        paths.is_test_folder(name, path) and not _is_product(folders[: depth + 1], tree)
        for depth, name in enumerate(folders)
    )


def _is_product(folders: list[str], tree: Tree) -> bool:
    """`django/test` and `sphinx/testing` are what those projects ship."""
    if folders[-1] not in ("test", "testing", "spec") or len(folders) == 1:
        return False
    ships = "/".join([*folders[:-1], "__init__.py"]) in tree or folders[-1] != "test"
    return ships and not _has_test_files("/".join(folders), tree)


@lru_cache(maxsize=256)
def _has_test_files(folder: str, tree: Tree) -> bool:
    return any(path.startswith(f"{folder}/") and paths.is_test_file(path) for path in tree.entries)


def _by_name(path: str, file: FileChange, change: Change) -> FileKind:
    if paths.is_tool_file(path):
        return FileKind.META
    if _only_sounds_like_a_test(path, file):
        return FileKind.SOURCE
    if is_test_side(path, change.head if path in change.head else change.base):
        return FileKind.PROSE if posixpath.basename(path).lower() == "readme.md" else FileKind.TEST
    content = file.new_bytes or file.old_bytes
    if b"\0" in content[:8000] and not has_runner(path):
        return FileKind.BINARY
    return (
        FileKind.PROSE
        if paths.is_prose(path) and not content.startswith(b"#!")
        else FileKind.SOURCE
    )


def _only_sounds_like_a_test(path: str, file: FileChange) -> bool:
    """Such as `shop/ab_test.py`."""
    if not path.endswith(("_test.py", "_tests.py")) or re.search(r"(^|/)(tests?/|run)", path):
        return False
    return not any(
        re.search(r"\bassert|\bdef test|TestCase", t) for t in (file.old_text, file.new_text)
    )


def has_runner(path: str) -> bool:
    return any(runner.owns(path) for runner in runners.RUNNERS)


def _holds_tests(file: FileChange) -> bool:
    outline = syntax.outline(file.path, file.new_text)
    return bool(outline and outline.tests)


def _named_by_commands(kinds: Mapping[str, FileKind], checks: ChecksConfig) -> dict[str, FileKind]:
    """The script that is the test command belongs to the tests, and so does prose that it runs."""
    named = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", checks.test or "")}
    return {
        path: FileKind.TEST
        for path in named & kinds.keys()
        if kinds[path] is FileKind.PROSE or re.search(r"test|check|verify|(\b|_)ci\b", path)
    }


def _test_data(kinds: Mapping[str, FileKind], change: Change) -> dict[str, FileKind]:
    """Files such as `cases/empty.json`: named as test data is, and read by tests alone."""
    found = {}
    for path, kind in kinds.items():
        if kind in (FileKind.SOURCE, FileKind.BINARY, FileKind.PROSE) and not has_runner(path):
            tree = change.base if path in change.base else change.head
            if _in_source_folder(path, tree) or path.startswith(("app/", "lib/")):
                continue
            names = filter(_DATA_NAME.fullmatch, path.split("/"))
            if any(_test_only_readers(name, tree) for name in names):
                found[path] = FileKind.TEST
    return found


@lru_cache(maxsize=256)
def _test_only_readers(name: str, tree: Tree) -> tuple[str, ...]:
    """The test code that has a file's or folder's name in a path; none if other code does too."""
    quoted = [f"{before}{name}{after}" for before in "\"'`/" for after in "\"'`/"]
    readers = tuple(tree.mentioning(quoted, languages.PROGRAM_GLOBS))
    return readers if all(is_test_side(reader, tree) for reader in readers) else ()


def _read_by_code(prose: list[str], head: Tree) -> dict[str, FileKind]:
    """Those of these files that tests or the product read, which makes them more than prose."""
    if not prose:
        return {}
    opened = _opened_names({posixpath.basename(path) for path in prose}, head)
    has_doctests = any(re.search("doctest.glob|sybil", head.text(n)) for n in _PYTEST_SETTINGS)
    read = {}
    for path in prose:
        # Markdown inside a package is often loaded by its folder.
        is_packaged = not paths.has_prose_name(path) and _in_source_folder(path, head)
        if is_packaged or posixpath.basename(path) in opened:
            read[path] = FileKind.SOURCE
        elif has_doctests and ">>>" in head.text(path):
            read[path] = FileKind.TEST
    return read


def _opened_names(names: set[str], head: Tree) -> set[str]:
    # Packaging and the manual read prose as prose.
    mentioning = head.mentioning(names, languages.PROGRAM_GLOBS)
    readers = [
        path for path in mentioning if posixpath.basename(path) not in ("setup.py", "conf.py")
    ]
    head.preload(readers)
    return {
        name
        for reader in readers
        for line in head.text(reader).splitlines()
        for name in _opened(line, languages.of(reader).embeds)
    }


def _opened(line: str, embeds: str) -> list[str]:
    """The names that a line of code may be opening."""
    is_embedded = embeds and line.startswith(embeds)
    if re.match(r"\s*(#(?!!?\[)|//|\*)", line) and not is_embedded:
        return []
    unquoted = is_embedded or re.search(r"\b(cat|grep) ", line)
    return re.findall(r"[\w.-]+" if unquoted else r"""["'`/]([\w. -]+)(?=["'`])""", line)


def _in_source_folder(path: str, tree: Tree) -> bool:
    folders = path.split("/")[:-1]
    if not folders or paths.under(path, paths.DOCS | paths.RELEASE_NOTES):
        return False
    return "src" in folders or f"{folders[0]}/__init__.py" in tree


def _same_behaviour(file: FileChange) -> bool:
    if not (file.old and file.new and file.old.is_file) or file.too_large:
        return False
    if file.path != file.old_path or file.old.mode != file.new.mode:
        return False
    # The old code with the new version's tests: what remains of the difference is the product's.
    old = decode(runners.mix(file.path, file.old_bytes, file.new_bytes) or b"")
    return old == file.new_text or syntax.same_code(file.path, old, file.new_text)
