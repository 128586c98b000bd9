"""Which edits and shell commands make earlier results stale."""

from __future__ import annotations

import posixpath

from sayso.guard.evidence.wrappers import past_options, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayso.guard.evidence.shell import Step

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_OUTPUT = (".log", ".out", ".output", ".bak", ".orig", ".pyc", ".tmp", ".patch", ".diff", ".zip")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_NOT_CODE = ("license", "notice", "authors", "changelog", "readme", ".gitignore", "codeowners")
_BUILD_TEXT = ("requirements", "constraints", "cmakelists")
_ASIDE = frozenset(
    (
        ".git",
        ".claude",
        ".codex",
        ".gemini",
        "node_modules",
        "__pycache__",
        ".pytest_cache",
        ".next",
    )
)
_SCRATCH = ("/tmp/", "/private/", "/var/folders/", "/dev/", "~", "$")
_REWRITING_GIT = ("apply", "am", "merge", "rebase", "pull", "cherry-pick", "revert", "restore")
_WRITING_CODE = (".write(", "write_text(", "writeFile", "write_bytes(")


def is_source(path: str, root: str = "") -> bool:
    """Whether a change to the file could change what tests, a build or a linter say."""
    path, root = posixpath.normpath(path.replace("\\", "/")), root.replace("\\", "/").rstrip("/")
    if root and path.startswith(root + "/"):
        path = path[len(root) + 1 :]
    elif path.startswith(_SCRATCH):
        return False
    *folders, name = path.lower().split("/")
    if "worktrees" not in folders and not _ASIDE.isdisjoint([*folders, name]):
        return False
    if name.endswith(".txt") and (name.startswith(_BUILD_TEXT) or "requirements" in folders):
        return True
    return not name.endswith(_PROSE + _OUTPUT + _PICTURES) and name not in _NOT_CODE


def written_by(step: Step) -> list[str]:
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


def may_write(step: Step, line: str) -> bool:
    """Whether the step may change source files that it does not name.

    Formatters are left out: they change no behaviour.
    """
    name, *rest = unwrapped(step.words) or [""]
    if name == "git":
        verb, *rest = past_options(rest, "-C -c") or [""]
        if verb in ("checkout", "switch"):
            return {"-b", "-c", "-B"}.isdisjoint(rest) or len(rest) > 2
        if verb == "stash":
            return rest[:1] not in (["list"], ["show"], ["drop"])
        return "--staged" not in rest if verb in _REWRITING_GIT else "--hard" in rest
    if name in ("python", "node", "ruby"):
        return any(call in line for call in _WRITING_CODE)
    if name in ("xargs", "find"):
        return not {"sed", "perl"}.isdisjoint(rest) and any(map(_in_place, rest))
    return name in ("patch", "apply_patch", "Set-Content")


def _in_place(word: str) -> bool:
    return word.startswith(("-i", "--in-place", "-pi", "-Ei", "-0pi"))
