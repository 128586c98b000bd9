"""Which edits and shell commands make earlier results stale."""

from __future__ import annotations

import posixpath

from sayso.shell import past_options, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence.steps import ShellStep

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_OUTPUT = (".log", ".out", ".output", ".bak", ".orig", ".pyc", ".tmp", ".patch", ".diff", ".zip")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_NOT_CODE = ("license", "notice", "authors", "changelog", "readme", ".gitignore", "codeowners")
_BUILD_TEXT = ("requirements", "constraints", "cmakelists")
_ASIDE = frozenset(
    (
        ".git",
        ".github",
        ".vscode",
        ".idea",
        ".claude",
        ".codex",
        ".gemini",
        "node_modules",
        "__pycache__",
        ".pytest_cache",
        ".next",
    )
)
_READ_BY_CODE = frozenset(("fixtures", "testdata", "golden", "templates", "requirements"))
_SCRATCH = ("/tmp/", "/var/folders/", "/dev/", "~", "$")
_REWRITING_GIT = ("apply", "am", "merge", "rebase", "pull", "cherry-pick", "revert", "restore")
_WRITING_CODE = (".write(", "write_text(", "writeFile", "write_bytes(")


def is_source(path: str, root: str = "") -> bool:
    """Whether a change to the file could change what tests, a build or a linter say."""
    path, root = _plain(path), _plain(root).rstrip("/")
    if path.startswith(root + "/") and root:
        path = path[len(root) + 1 :]
    elif path.startswith(_SCRATCH) and (root or path.count("/") < 3 or path[0] != "/"):
        return False
    *folders, name = path.lower().split("/")
    if "worktrees" not in folders and not _ASIDE.isdisjoint([*folders, name]):
        return False
    if name.startswith(_BUILD_TEXT) or not _READ_BY_CODE.isdisjoint(folders):
        return not name.startswith(("readme", "requirements.md"))
    return not name.endswith(_PROSE + _OUTPUT + _PICTURES) and name not in _NOT_CODE


def _plain(path: str) -> str:
    # On macOS, /tmp and /var are links into /private.
    return path and posixpath.normpath(path.replace("\\", "/")).removeprefix("/private")


def written_by(step: ShellStep) -> list[str]:
    """The files that the step plainly writes."""
    name, *rest = unwrapped(step.words) or [""]
    files = [word for word in rest if word and not word.startswith("-")]
    if name in ("sed", "perl") and any(_in_place(word) for word in rest):
        written = files[1:] or ["files from a pipe"]
    elif name in ("rm", "mv", "tee") or (name == "git" and files[:1] in (["rm"], ["mv"])):
        # With no suffix it is more likely a build's folder or binary than a source file.
        written = [file for file in files if "." in posixpath.basename(file)[1:]]
    else:
        written = files[-1:] if name == "cp" else []
    return written + step.writes


def possible_writer(step: ShellStep, line: str) -> str:
    """The step's name, if it may change source files that it does not name.

    Formatters are left out: they change no behaviour.
    """
    name, *rest = unwrapped(step.words) or [""]
    if name == "git":
        verb, *rest = past_options(rest, "-C -c") or [""]
        return f"git {verb}" if _git_rewrites(verb, rest) else ""
    if name in ("python", "node", "ruby"):
        writes = any(call in line for call in _WRITING_CODE)
    elif name in ("xargs", "find"):
        writes = not {"sed", "perl"}.isdisjoint(rest) and any(map(_in_place, rest))
    else:
        writes = name in ("patch", "apply_patch", "Set-Content")
    return name if writes else ""


def _git_rewrites(verb: str, rest: list[str]) -> bool:
    if verb in ("checkout", "switch"):
        return {"-b", "-c", "-B"}.isdisjoint(rest) or len(rest) > 2
    if verb == "stash":
        return rest[:1] not in (["list"], ["show"], ["drop"])
    return "--staged" not in rest if verb in _REWRITING_GIT else "--hard" in rest


def _in_place(word: str) -> bool:
    return word.startswith(("-i", "--in-place", "-pi", "-Ei", "-0pi"))
