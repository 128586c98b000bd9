"""Which ignored files a build makes from the changed files, and how the project builds them."""

import posixpath
import re
from collections.abc import Callable, Collection
from functools import lru_cache

from sayso.git import Tree
from sayso.runners.base import upwards
from sayso.runners.recipes import package_folder
from sayso.runners.toolchain import within

_BUILD_FOLDER = re.compile(
    r"[._]?(dist|build|built|out(put)?|bin|lib|cjs|esm?|umd|bundles?|compiled)([-_.].*)?", re.I
)
# A client or a parser there is made from a schema, and not from the code around it.
_FROM_A_SCHEMA = re.compile(r"(^|/)[._]*gen(erated)?_*/")
_INSTALLED = re.compile(
    r"(^|/)(vendor|third[_-]?party|_?deps|site-packages|bower_components|\.yarn|\.pnp[^/]*)(/|$)"
)
_WEB = ".js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .coffee .json .css .scss .less"
_NATIVE = ".c .cc .cpp .cxx .h .hpp .m .pyx .pxd .rs .zig .swift .f90"
# By the suffix of an output: those of the files that it may be compiled or packed from.
_MADE_FROM = {
    output: frozenset(sources.split())
    for outputs, sources in {
        ".js .mjs .cjs .css": _WEB,
        ".so .dylib .a .o .node .wasm": _NATIVE,
        ".go-program": ".go",
        ".jar .war .class": ".java .kt .scala .groovy",
        ".pyz .pex .whl": ".py",
        ".sh": ".sh .bash",
    }.items()
    for output in outputs.split()
}
# People write these by hand too, so one is an output only in a build folder.
_TEXT = (".js", ".mjs", ".cjs", ".css", ".py", ".sh")
_GENERATED = (*_TEXT, ".ts", ".pyi", ".go", ".rs", ".c", ".cc", ".cpp", ".h", ".java", ".rb", ".mo")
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
        if _INSTALLED.search(path):
            return []
        header = read(path, _HEADER_BYTES) if path.endswith(_GENERATED) else b""
        is_built = bool(build_folder(path, self._tree)) or "bundle." in posixpath.basename(path)
        named = [s for s in self._all if _is_named_after(path, s, is_built) or _credits(header, s)]
        kind = _suffix(path) or self._program_kind(path, read)
        is_text = kind in _TEXT or (kind == ".pyz" and not _suffix(path))
        if is_text and (not is_built or _FROM_A_SCHEMA.search(path)):
            return named
        # A package's output is made from the package. Its runner follows its dependencies.
        package = package_folder(path, self._tree) if is_text else ""
        near = (s for s in self._code if within(s, package))
        return [*named, *(s for s in near if _suffix(s) in _MADE_FROM.get(kind, ()))]

    def _program_kind(self, path: str, read: Read) -> str:
        start = read(path, 100).partition(b"\n")[0]
        if start.startswith(b"#!"):
            return next((kind for name, kind in _INTERPRETERS.items() if name in start), "")
        if not start.startswith(_MAGIC):
            return ""
        modules = [p for p in self._tree.entries if posixpath.basename(p) == "go.mod"]
        if not modules or b"Go buildinf:" not in (content := read(path, -1)):
            return ".so"
        # Go projects keep downloaded tools beside their own programs. Each names its module.
        names = (re.search(r'^module\s+"?([^\s"]+)', self._tree.text(m), re.M) for m in modules)
        ours = any(name and f"\t{name[1]}\t".encode() in content for name in names)
        return ".go-program" if ours else ""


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
        return bool(is_word) and path.endswith(_GENERATED)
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
