"""Python: pytest, unittest and Django's runner, in the project's own environment."""

from sayso.runners.base import Runner
from sayso.runners.environment import Environment
from sayso.runners.python.environment import PythonEnvironment
from sayso.runners.python.interpreters import interpreter
from sayso.runners.python.runners import Pytest, Unittest

PYTEST: Runner = Pytest()
UNITTEST: Runner = Unittest()
ENVIRONMENT: Environment = PythonEnvironment()

__all__ = ["ENVIRONMENT", "PYTEST", "UNITTEST", "interpreter"]
