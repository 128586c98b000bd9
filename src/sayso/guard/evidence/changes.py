"""Which edits and shell commands make earlier results stale."""

import posixpath

from sayso import paths
from sayso.guard.evidence.steps import ShellStep
from sayso.programs import tools
from sayso.shell import past_options, unwrapped

_REWRITING_GIT = ("apply", "am", "merge", "rebase", "pull", "cherry-pick", "revert", "restore")


def is_source(path: str, root: str = "") -> bool:
    """Whether a change to the file could change what tests, a build or a linter say.

    Where the name cannot tell, only the tree can: see `changed_at` in `judge`.
    """
    path, root = _plain(path), _plain(root).rstrip("/")
    if root and path.startswith(root + "/"):
        path = path[len(root) + 1 :]
    elif path.startswith(tools.SCRATCH) and (root or path.count("/") < 3 or path[0] != "/"):
        return False
    return paths.effect(path) is paths.Effect.SOURCE


def _plain(path: str) -> str:
    # On macOS, /tmp and /var are links into /private.
    return path and posixpath.normpath(path.replace("\\", "/")).removeprefix("/private")


def written_by(step: ShellStep) -> list[str]:
    """The files that the step's program plainly writes."""
    name, *rest = unwrapped(step.words) or [""]
    files = [word for word in rest if word[:1] not in ("", "-")]
    if _edits_in_place([name], rest):
        return files[1:] or ["files from a pipe"]
    if name in ("rm", "mv", "tee") or [name, *files[:1]] in (["git", "rm"], ["git", "mv"]):
        return list(filter(_has_suffix, files))
    return files[-1:] if name == "cp" else []


def _has_suffix(path: str) -> bool:
    """With none, it is more likely a build's folder or binary than a source file."""
    return "." in posixpath.basename(path)[1:]


def possible_writer(step: ShellStep, line: str) -> str:
    """The step's name, if it may change source files that it does not name.

    Formatters are left out: they change no behaviour.
    """
    name, *rest = unwrapped(step.words) or [""]
    if name == "git":
        verb, *rest = past_options(rest, "-C -c") or [""]
        return f"git {verb}" if _git_rewrites(verb, rest) else ""
    if name in tools.SCRIPT_LANGUAGES:
        writes = any(call in line for call in tools.WRITING_CALLS)
    elif name in ("xargs", "find"):
        writes = _edits_in_place(rest, rest)
    else:
        writes = name in ("patch", "apply_patch", "Set-Content")
    return name if writes else ""


def _git_rewrites(verb: str, rest: list[str]) -> bool:
    if verb in ("checkout", "switch"):
        return {"-b", "-c", "-B"}.isdisjoint(rest) or len(rest) > 2
    if verb == "stash":
        return rest[:1] not in (["list"], ["show"], ["drop"])
    return "--staged" not in rest if verb in _REWRITING_GIT else "--hard" in rest


def _edits_in_place(programs: list[str], options: list[str]) -> bool:
    in_place = any(w.startswith(("-i", "--in-place", "-pi", "-Ei", "-0pi")) for w in options)
    return in_place and not tools.STREAM_EDITORS.isdisjoint(programs)
