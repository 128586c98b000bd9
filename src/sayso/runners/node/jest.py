"""Jest, also behind `react-scripts test` and its relatives."""

import re
from pathlib import Path

from sayso.runners.base import Job
from sayso.runners.node.deep import CopiesDeep
from sayso.runners.node.runner import ScriptRunner, asset, name_filter, selected_files, without

_OVERRIDDEN = (
    *("--bail", "-b", "--watch", "--watchAll", "--updateSnapshot", "-u", "--ci", "--json"),
    *("--onlyChanged", "-o", "--onlyFailures", "-f", "--lastCommit", "--passWithNoTests"),
    *("--testLocationInResults", "--watchman", "--no-watchman"),
)


class Jest(ScriptRunner):
    name = "jest"
    deep = CopiesDeep()
    config = re.compile(r"jest[\w.-]*([.-](config|setup|preset)[\w.-]*|\.json)|setupTests\.\w+")

    def arguments(self, own: list[str], job: Job, report: Path) -> list[str]:
        words = without(own, _OVERRIDDEN, ("--reporters", "--changedSince"))
        words += ["--ci", "--bail=0", "--watchAll=false", "--watchman=false", "--passWithNoTests"]
        if job.selective:
            words = without(words, ("--coverage", "--collectCoverage", "--no-coverage"))
            words += ["--coverage=false", *name_filter(own, job)]
        # A filter narrows the project's own choice of files, where a path would add to it.
        if selected_files(job) and without(own, ("--filter",)) == own:
            words.append(f"--filter={asset('jest-filter.cjs')}")
        reporters = ["--reporters=default", f"--reporters={asset('jest-reporter.cjs')}"]
        return [*words, "--testLocationInResults", *reporters]
