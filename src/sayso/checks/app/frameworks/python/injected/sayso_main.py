# mypy: ignore-errors
"""Runs what an app's `if __name__ == "__main__"` does before it serves, such as making tables."""

import ast
import sys

import sayso_errors
from sayso_project import PLAN, read


def prepare():
    module = sys.modules[PLAN["module"]]
    for node in ast.parse(read(module.__file__)).body:
        if isinstance(node, ast.If) and "'__main__'" in ast.dump(node.test):
            # A block that starts no server is a script with some other job.
            end = next((n for n, each in enumerate(node.body) if _serves(each)), 0)
            before = ast.Module(body=node.body[:end], type_ignores=[])
            try:
                exec(compile(before, module.__file__, "exec"), vars(module))
            except SystemExit:
                return  # it wants arguments, or has checked for something that a sandbox lacks
            except Exception as error:
                sayso_errors.continue_without_service(error)


def _serves(statement):
    calls = (node.func for node in ast.walk(statement) if isinstance(node, ast.Call))
    names = (getattr(call, "attr", None) or getattr(call, "id", "") for call in calls)
    return any(name in ("run", "serve", "serve_forever") for name in names)
