"""Globs that could never match. A rule that held one would be kept by every change."""

import re
from collections.abc import Iterable

_MISTAKES = {
    r"(?<!\\)(\\\\)*\\(\w|$)": 'separate folders with "/", since "\\" escapes a character',
    r"(^!?|/)\.\.?(/|$)": 'write it from the repository\'s root, without "." or ".."',
    r"(?<!\\)\{[^{}]*,[^{}]*\}": "list each choice as a path of its own, since {a,b} is plain text",
    r"\[:\w+:\]": "write a range such as [a-z] in place of the named class",
    r"[\0\n]": "put each path in quotes of its own, on one line",
}


def check_paths(paths: Iterable[str]) -> None:
    """Raises `ValueError` for one that is no working pattern of a `.gitignore`."""
    for path in paths:
        if remedy := _remedy(path):
            raise ValueError(f"\"paths\" holds '{path}', which cannot match: {remedy}")


def check_report_globs(globs: Iterable[str]) -> None:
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
