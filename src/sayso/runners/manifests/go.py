"""Go asks for a module's checksum only once a package that it builds imports the module."""

import posixpath
import re

from sayso.git import Tree
from sayso.runners.base import files_named
from sayso.runners.manifests.base import Dependency, Ecosystem, Lock, Manifest, locked_versions

_REQUIRES = re.compile(r"^require\s*(\([^)]*\)|.*)", re.MULTILINE)
_MODULE = re.compile(r'^\(?\s*"?([\w.~/-]+)"?\s+v\d\S*[ \t\r]*$', re.MULTILINE)


class GoModules(Ecosystem):
    def read(self, path: str, tree: Tree) -> Manifest | None:
        if posixpath.basename(path) != "go.mod":
            return None
        text = re.sub(r"//.*", "", tree.text(path))
        names = [name for block in _REQUIRES.findall(text) for name in _MODULE.findall(block)]
        replaced = re.findall(r"(\S+)(?: +v\S+)? +=>", text)
        return Manifest(path, tuple(Dependency(name) for name in names if name not in replaced))

    def locks(self, path: str, tree: Tree) -> list[Lock]:
        sums = posixpath.join(posixpath.dirname(path), "go.sum")
        # The modules of a workspace share their checksums, and need none for each other.
        if sums not in tree or files_named(tree, "go.work"):
            return []
        listed = re.findall(r"^(\S+) (\S+)", tree.text(sums), re.MULTILINE)
        return [Lock(sums, locked_versions(listed), "go mod tidy")]
