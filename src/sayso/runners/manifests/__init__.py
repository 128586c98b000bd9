"""Manifests and lockfiles. A new ecosystem is a file here and an entry in `ECOSYSTEMS`."""

from sayso.runners.manifests.base import Ecosystem
from sayso.runners.manifests.cargo import Crates
from sayso.runners.manifests.go import GoModules
from sayso.runners.manifests.npm import NpmPackages
from sayso.runners.manifests.pypi import Distributions

NPM, PYPI = NpmPackages(), Distributions()
ECOSYSTEMS: tuple[Ecosystem, ...] = (NPM, PYPI, Crates(), GoModules())
