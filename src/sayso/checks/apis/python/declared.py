"""The dependencies that a Python project declares, in any file and for any purpose."""

import contextlib
import posixpath
import re
import tomllib
from collections.abc import Iterable

from sayso.git import Tree

_DECLARES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Pipfile|pixi\.toml|hatch\.toml"
    r"|(uv|poetry|pdm|Pipfile|pixi)\.lock|pylock[^/]*\.toml|[^/]*(environment|conda)[^/]*\.ya?ml"
    r"|[^/]*(requirements|constraints|reqs)[^/]*(/[^/]+)?\.(txt|in|pip)|Dockerfile[^/]*"
    r"|\.github/workflows/[^/]+)$"
)
# Modules whose distribution has a name that does not hold theirs.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "bson": "pymongo",
    "crypto": "pycryptodome",
    "cryptodome": "pycryptodomex",
    "cv2": "opencv",
    "fitz": "pymupdf",
    "gi": "pygobject",
    "git": "gitpython",
    "googleapiclient": "google-api-python-client",
    "grpc": "grpcio",
    "mpl_toolkits": "matplotlib",
    "mysqldb": "mysqlclient",
    "osgeo": "gdal",
    "pil": "pillow",
    "pkg_resources": "setuptools",
    "rest_framework": "djangorestframework",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "win32api": "pywin32",
    "win32com": "pywin32",
    "win32con": "pywin32",
    "wx": "wxpython",
}
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~(][^;@]*)?(?:#.*)?")


def declares(path: str) -> bool:
    return bool(_DECLARES.search(path))


def words(texts: Iterable[str]) -> set[str]:
    """Every word that could be a distribution's name, or a part of one, in a plain form."""
    names = {name for text in texts for name in re.findall(r"[a-z][\w.-]*", text.lower())}
    return {_plain(part) for name in names for part in (name, *re.split(r"[-_.]", name))}


def names_module(declared: set[str], module: str) -> bool:
    """Whether one of the words is, by the usual habits of naming, the module's distribution."""
    name = _plain(module)
    forms = {f"{before}{name}" for before in ("", "py", "python", "django", "flask")}
    forms |= {f"{name}py", f"{name}python", f"{name}2", f"{name}3"}
    forms.add(_plain(_DISTRIBUTIONS.get(module.lower(), module)))
    return not forms.isdisjoint(declared)


def required(tree: Tree, root: str) -> list[str]:
    """The distributions that the project needs on every platform."""
    lines: list[object] = [*tree.text(posixpath.join(root, "requirements.txt")).splitlines()]
    with contextlib.suppress(tomllib.TOMLDecodeError, AttributeError, TypeError, RecursionError):
        manifest = tomllib.loads(tree.text(posixpath.join(root, "pyproject.toml")))
        lines += manifest.get("project", {}).get("dependencies", [])
        poetry = manifest.get("tool", {}).get("poetry", {}).get("dependencies", {})
        lines += [name for name, v in poetry.items() if isinstance(v, str) and name != "python"]
    return [match[1] for line in lines if (match := _REQUIREMENT.fullmatch(str(line)))]


def oldest_python(tree: Tree, root: str) -> tuple[int, int]:
    manifest = tree.text(posixpath.join(root, "pyproject.toml"))
    stated = re.search(
        r"""^(?:requires-)?python\s*=\s*["'][>~^=]=?\s*3\.(\d{1,2})""", manifest, re.M
    )
    return 3, int(stated[1]) if stated else 7


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
