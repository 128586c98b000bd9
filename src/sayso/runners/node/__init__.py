"""JavaScript and TypeScript: the test runners, and the `node_modules` that they need."""

from sayso.runners.node.bun import Bun
from sayso.runners.node.environment import NodeEnvironment
from sayso.runners.node.jest import Jest
from sayso.runners.node.mocha import Mocha
from sayso.runners.node.node_test import NodeTest
from sayso.runners.node.vitest import Vitest

RUNNERS = (NodeTest(), Jest(), Vitest(), Mocha(), Bun())
ENVIRONMENT = NodeEnvironment()
