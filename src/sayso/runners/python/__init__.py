"""Python: pytest, unittest and Django's runner, in the project's own environment."""

from sayso.runners.python.environment import PythonEnvironment
from sayso.runners.python.runners import Pytest, Unittest

PYTEST, UNITTEST, ENVIRONMENT = Pytest(), Unittest(), PythonEnvironment()
