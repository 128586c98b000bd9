"""Which ignored files a build makes from the changed files, and how the project builds them."""

import posixpath
import re
from collections.abc import Callable, Collection
from functools import lru_cache

from sayso import languages
from sayso.git import Tree
from sayso.languages.javascript import JAVASCRIPT
from sayso.paths import VENDORED, under
from sayso.runners.base import upwards, within
from sayso.runners.recipes import package_folder

_BUILD_FOLDER = re.compile(
    r"[._]?(dist|build|built|out(put)?|bin|lib|cjs|esm?|umd|bundles?|compiled)([-_.].*)?", re.I
)
# A client or a parser there is made from a schema, and not from the code around it.
_FROM_A_SCHEMA = re.compile(r"(^|/)[._]*gen(erated)?_*/")
# What a bundler takes in beside code.
_BUNDLED = (".coffee", ".json", ".css", ".scss", ".less")
# People write these by hand too, so one is an output only in a build folder.
_TEXT = (".js", ".mjs", ".cjs", ".css", ".py", ".sh")
# What a generator reads. Its output takes the file's name, wherever it is put.
_DEFINITIONS = (".proto", ".thrift", ".fbs", ".capnp", ".graphql", ".y", ".l", ".g4", ".po", ".ui")
_BESIDE_SOURCE = (".ts", ".tsx", ".mts", ".cts", ".coffee", ".pegjs", ".peggy", ".scss", ".less")
_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_INTERPRETERS = {b"node": ".js", b"python": ".pyz", b"sh": ".sh"}
_HEADER_BYTES = 600

# Gives at most so many bytes of an ignored file; -1 for all of it.
Read = Callable[[str, int], bytes]


class Sources:
    """The changed files, and the outputs that they go into."""

    def __init__(self, code: Collection[str], tests: Collection[str], tree: Tree) -> None:
        self._code, self._all, self._tree = code, [*code, *tests], tree

    def of(self, path: str, read: Read) -> list[str]:
        """The changed files that an ignored file may be built from."""
        if under(path, VENDORED | {"deps"}) or "/.pnp" in f"/{path}":
            return []
        header = read(path, _HEADER_BYTES) if _may_be_generated(path) else b""
        is_built = bool(build_folder(path, self._tree)) or "bundle." in posixpath.basename(path)
        named = [s for s in self._all if _is_named_after(path, s, is_built) or _credits(header, s)]
        kind = _suffix(path) or self._program_kind(path, read)
        is_text = kind in _TEXT or (kind == ".pyz" and not _suffix(path))
        if is_text and (not is_built or _FROM_A_SCHEMA.search(path)):
            return named
        # A package's output is made from the package. Its runner follows its dependencies.
        package = package_folder(path, self._tree) if is_text else ""
        near = (s for s in self._code if within(s, package))
        return [*named, *(s for s in near if _goes_into(s, kind))]

    def _program_kind(self, path: str, read: Read) -> str:
        start = read(path, 100).partition(b"\n")[0]
        if start.startswith(b"#!"):
            return next((kind for name, kind in _INTERPRETERS.items() if name in start), "")
        if not start.startswith(_MAGIC):
            return ""
        for language in languages.LANGUAGES:
            if language.binary_mark and (names := self._modules(language, language.binary_mark[1])):
                content = read(path, -1)
                if language.binary_mark[0] in content:
                    # Projects keep downloaded tools beside their own programs.
                    return language.name if any(name in content for name in names) else ""
        return ".so"

    def _modules(self, language: languages.Language, pattern: str) -> list[bytes]:
        """The project's modules, as a program that is built from one names it."""
        manifests = (p for p in self._tree.entries if posixpath.basename(p) in language.manifests)
        found = (re.search(pattern, self._tree.text(path)) for path in manifests)
        return [f"\t{name[1]}\t".encode() for name in found if name]


def _may_be_generated(path: str) -> bool:
    return languages.of(path).is_program or path.endswith((".css", ".mo"))


def _goes_into(source: str, kind: str) -> bool:
    """`kind` is an output's suffix, or the language of a program that has none."""
    language = JAVASCRIPT if source.endswith(_BUNDLED) else languages.of(source)
    return bool(kind) and kind in (language.name, *language.outputs)


def build_folder(path: str, tree: Tree) -> str:
    """The name of a folder above a file that is named as a build's and holds no tracked file."""
    folders = reversed(upwards(posixpath.dirname(path)))
    names = (posixpath.basename(f) for f in folders if f not in _tracked_folders(tree))
    return next(filter(_BUILD_FOLDER.fullmatch, names), "")


@lru_cache(maxsize=4)
def _tracked_folders(tree: Tree) -> set[str]:
    files = (path for path in tree.entries if not posixpath.basename(path).startswith("."))
    return {above for folder in set(map(posixpath.dirname, files)) for above in upwards(folder)}


def _is_named_after(path: str, source: str, is_built: bool) -> bool:
    (folder, name), (source_folder, source_name) = posixpath.split(path), posixpath.split(source)
    stem, own = posixpath.splitext(source_name)[0], posixpath.splitext(name)[0]
    if not stem or stem not in name:
        return False
    if source.endswith(_DEFINITIONS):
        is_word = re.search(rf"(^|_){re.escape(stem)}([._]|Parser|Lexer)", name)
        return bool(is_word) and _may_be_generated(path)
    compiled = own == stem and source.endswith(_BESIDE_SOURCE) and path.endswith(_TEXT)
    if is_built:
        return compiled or (name == source_name and not _FROM_A_SCHEMA.search(path))
    # As with src/cli.ts beside src/cli.js, or beside a tracked wrapper in lib/.
    return compiled and (folder == source_folder or posixpath.basename(folder) in ("bin", "lib"))


def _credits(header: bytes, source: str) -> bool:
    """Whether a file's first lines say that it is generated from this one."""
    if b"generated" not in header.lower():
        return False
    words = re.findall(r"[\w.-]*\w", header.decode(errors="replace"))
    return "." in (name := posixpath.basename(source)) and name in words


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
