"""Frameworks. A new one is a file here and a line in `FRAMEWORKS`."""

from sayso.checks.app.base import Framework
from sayso.checks.app.frameworks.express import Express

# Of two that find a server in one folder, the first gets it.
FRAMEWORKS: tuple[Framework, ...] = (Express(),)
