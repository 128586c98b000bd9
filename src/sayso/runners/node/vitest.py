"""Vitest."""

import re
import shlex
import shutil
from pathlib import Path

from ast_grep_py import SgRoot

from sayso.git.trees import decode
from sayso.runners.base import Job
from sayso.runners.node.deep import CopiesDeep
from sayso.runners.node.environment import ASSETS
from sayso.runners.node.runner import ScriptRunner, file_filters, name_filter, without

_OVERRIDDEN = (
    *("--run", "--watch", "-w", "--no-watch", "--ui", "--open", "--update", "-u", "--changed"),
    *("--bail", "--allowOnly", "--passWithNoTests"),
)
_VITE_CONFIG = re.compile(r"(^|/)vite\.config\.[cm]?[jt]s$")


class Vitest(ScriptRunner):
    name = "vitest"
    deep = CopiesDeep()
    config = re.compile(r"vitest([.-][\w.-]+)?\.(config|setup|workspace|projects)(\.[\w-]+)?\.\w+")

    def mix(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        # Vite's file builds the code too, so it goes with the tests only if their part differs.
        if _VITE_CONFIG.search(path) and _test_settings(code) != _test_settings(tests):
            return tests
        return super().mix(path, code, tests)

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, ("--reporter",))
        words = words[1:] if words[:1] in (["run"], ["watch"], ["dev"]) else words
        if job.selective:
            words = [*without(words, ("--coverage", "--coverage.enabled")), *name_filter(own, job)]
            words = [*file_filters(job), *words, "--coverage.enabled=false"]
        # With `--allowOnly`, the tests that an `only` hides are reported as skipped.
        words += [f"--bail={job.bail:d}", "--allowOnly", "--passWithNoTests", "--reporter=default"]
        # Vite refuses a file from outside the project, unless it is in a `node_modules`.
        folder = shutil.copytree(ASSETS, job.scratch / "node_modules", dirs_exist_ok=True)
        return ["run", *words, f"--reporter={shlex.quote(str(folder / 'vitest-reporter.mjs'))}"]


def _test_settings(config: bytes | None) -> list[str]:
    root = SgRoot(decode(config or b""), "typescript").root()
    pairs = root.find_all(kind="pair", regex=r"""^['"]?test['"]?\s*:""")
    return ["".join(pair.text().split()) for pair in pairs]
