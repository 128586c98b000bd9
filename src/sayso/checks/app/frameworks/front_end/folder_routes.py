"""Routes that are files in folders, as in Next.js and SvelteKit."""

import posixpath
import re
from collections.abc import Iterator

from sayso.checks.app.model import Route
from sayso.git import Tree
from sayso.runners.base import upwards, within

_LANGUAGE = re.compile(r"\{(?:locale|lang|lng|language)\}")
_SERVES_GET = re.compile(r"\bGET\b")


def files_in(tree: Tree, folder: str, suffixes: tuple[str, ...]) -> dict[str, str]:
    """Each file's path, by its name inside the folder without the suffix."""
    found = (path for path in tree.entries if within(path, folder) and path.endswith(suffixes))
    return {posixpath.splitext(path[len(folder) + 1 :])[0]: path for path in found}


def around(name: str, files: dict[str, str], kinds: tuple[str, ...]) -> Iterator[str]:
    """The layouts and their like that hold a page, the nearest first."""
    for folder in upwards(posixpath.dirname(name)):
        names = (posixpath.join(folder, kind) for kind in kinds)
        yield from (files[each] for each in names if each in files)


def route(folder: str, *files: str, page: bool) -> Route:
    """For a folder such as "(shop)/items/[id]"."""
    path = re.sub(r"/(?:\([^/]*\)|@[^/]*|\[\[[^/]*\]\])(?=/|$)", "", f"/{folder}")
    path = re.sub(r"\[\.\.\.([\w-]+)[^\]]*\]", r"{\1:path}", path)
    path = re.sub(r"\[([\w-]+)[^\]]*\]", lambda found: f"{{{found[1].replace('-', '_')}}}", path)
    return Route(_LANGUAGE.sub("en", path) or "/", files, page=page)


def serves_get(tree: Tree, file: str) -> bool:
    return bool(_SERVES_GET.search(tree.text(file)))
