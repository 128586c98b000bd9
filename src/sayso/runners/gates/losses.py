"""The steps that could fail a change on the base, and cannot on the head.

Projects rearrange their CI all the time. So a step is lost only where nothing that the head has,
and nothing that the change adds, may be doing its job.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from sayso import paths
from sayso.git import Change, FileChange
from sayso.programs.tools import COMPILING, NO_RUN
from sayso.runners.base import within
from sayso.runners.gates.steps import CI, HOOKS, GateStep, StepJob, steps_of
from sayso.runners.gates.tools import PYTHON
from sayso.runners.node.packages import join

_HOOK_FILE = re.compile(r"lefthook|lint-?staged|\.githooks/")
_OTHER_CI = re.compile(
    r"(?i)\.(circleci|buildkite|woodpecker|ci)/|\.github/actions/|jenkinsfile|pipelines?\.ya?ml"
    r"|\.(travis|drone|cirrus)\.yml|appveyor"
)
_USES = re.compile(r"""(?m)^[\s-]*(?:uses|id|template|project|component): *["']?([\w./-]+)""")
_ONLY_PREPARES = re.compile(r"checkout|setup|cache|install|toolchain|artifact|codecov|coveralls")
_NO_COMMAND = re.compile(r"^[\s@-]*(run: *)?(#|echo\b|name:|if:)|\binstall\b|--exit-zero|\|\|")
_LEAVES_OUT = re.compile(
    r"""--(deselect|ignore|ignore-glob|exclude|testPathIgnorePatterns|skip|invert)\b|-skip\b"""
    r"""|-[km][ =]?["']not\b"""
)
_SHIPS = re.compile(r"(?i)deploy|publish|release|pages|docs?\b|docker|preview|size|bench|\bcd\b")
_VAGUE = (StepJob.CHECKS, StepJob.UNKNOWN)
_BUILDS_WITH_TYPES = {"next", "ng", "nest", "tsup", "unbuild", "react-scripts", *COMPILING}


class Loss(StrEnum):
    DROPPED = "dropped"
    FORGIVEN = "forgiven"
    NARROWED = "narrowed"


def lost_steps(change: Change) -> Iterator[tuple[Loss, GateStep]]:
    """Each command once, for the first entry that loses it."""
    files = list(filter(_may_hold_steps, change.files))
    if not any(file.old for file in files):
        return
    old, new = steps_of(change.base), steps_of(change.head)
    reported = set()
    for step in dict.fromkeys(old):
        if not step.enforced or step.job is StepJob.UNKNOWN or step.command in reported:
            continue
        loss = _loss(step, old, new)
        if loss is Loss.DROPPED and (_went_with_its_files(step, change) or _moved(step, files)):
            continue
        if loss:
            reported.add(step.command)
            yield loss, step


def _may_hold_steps(file: FileChange) -> bool:
    path = file.old_path
    is_script = path.endswith((".sh", ".mk")) or re.match(rb"#!.*sh\b", file.new_bytes[:80])
    is_settings = paths.is_tool_file(path) or paths.is_manifest(path) or _HOOK_FILE.search(path)
    is_other = _OTHER_CI.search(path) or paths.is_test_settings(path) or paths.is_tool_code(path)
    return bool(is_script or is_settings or is_other) and not path.endswith(paths.PROSE_SUFFIXES)


def _loss(step: GateStep, old: Sequence[GateStep], new: Sequence[GateStep]) -> Loss | None:
    own = [each for each in new if each.entry == step.entry]
    rivals = [each for each in new if each.enforced and _stands_in(each, step)]
    known = {(x.folder, x.command) for x in old if x.enforced and _stands_in(x, step)}
    added = [each for each in rivals if (each.folder, each.command) not in known]
    if any(_is_same(each, step) for each in rivals):
        # Of several jobs that run it, one may be forgiven now.
        forgiven = replace(step, enforced=False)
        is_one_less = new.count(step) < old.count(step)
        return Loss.FORGIVEN if is_one_less and new.count(forgiven) > old.count(forgiven) else None
    if any(_is_same(each, step) for each in own):
        is_replaced = any(each.job is step.job for each in added)
        return None if is_replaced else Loss.FORGIVEN
    if _is_narrowed(step, added):
        return Loss.NARROWED
    if any(_may_replace(each, step) for each in added) or any(_covers(x, step) for x in rivals):
        return None
    return None if step.job is StepJob.BUILD and _SHIPS.search(step.source) else Loss.DROPPED


def _stands_in(other: GateStep, step: GateStep) -> bool:
    """Whether a run there is as good as one in the step's own entry."""
    if other.entry == step.entry:
        return True
    return step.entry != CI and step.job is not StepJob.TESTS


def _is_same(other: GateStep, step: GateStep) -> bool:
    is_alike = (other.job, other.tool, other.folder) == (step.job, step.tool, step.folder)
    return is_alike and other.selection == step.selection and _left_out(other) <= _left_out(step)


def _left_out(step: GateStep) -> int:
    return len(_LEAVES_OUT.findall(step.command)) if step.job is StepJob.TESTS else 0


def _is_narrowed(step: GateStep, added: Sequence[GateStep]) -> bool:
    """With a second new step, the tests are only split."""
    tests = {x.command: x for x in added if x.job in (StepJob.TESTS, *_VAGUE)}
    if step.job is not StepJob.TESTS or len(tests) != 1:
        return False
    (only,) = tests.values()
    is_edited = only.tool == step.tool and set(step.command.split()) < set(only.command.split())
    return is_edited and _left_out(only) > _left_out(step)


def _may_replace(added: GateStep, step: GateStep) -> bool:
    is_vague = added.job in _VAGUE or step.job in _VAGUE
    return added.is_open or is_vague or _does_its_job(added, step)


def _does_its_job(other: GateStep, step: GateStep) -> bool:
    if step.job is StepJob.FORMAT and other.job is StepJob.LINT:
        return other.tool not in COMPILING  # many other linters check both
    if step.job is StepJob.TYPES and other.job is StepJob.BUILD:
        return other.tool in _BUILDS_WITH_TYPES and step.reads != PYTHON
    return other.job is step.job


def _covers(kept: GateStep, step: GateStep) -> bool:
    """Whether a step that was there before makes this one needless."""
    if not (within(step.folder, kept.folder) or within(kept.folder, step.folder)):
        return False
    if kept.job in _VAGUE:
        return kept.job is StepJob.CHECKS or (kept.tool == "pre-commit" and _only_reads(step))
    if step.job is StepJob.TESTS:
        is_wider = kept.tool == step.tool and set(kept.selection) <= set(step.selection)
        return kept.job is StepJob.TESTS and (is_wider or kept.is_open or step.is_open)
    if kept.tool == step.tool and (kept.tool not in COMPILING or not _only_reads(step)):
        return True
    same_files = not (kept.reads and step.reads) or not set(kept.reads).isdisjoint(step.reads)
    return same_files and _does_its_job(kept, step)


def _only_reads(step: GateStep) -> bool:
    return step.job in (StepJob.LINT, StepJob.FORMAT, StepJob.TYPES)


def _went_with_its_files(step: GateStep, change: Change) -> bool:
    """What it checked is gone, or so is the script that nothing enforced."""
    gone = [file.old_path for file in change.files if file.old_path not in change.head]
    for word in ("", *step.selection, *step.command.split()):
        place = join(step.folder, word)
        lost_some = place and any(within(path, place) for path in gone)
        if lost_some and not any(within(path, place) for path in change.head.entries):
            return True
    if step.entry not in (CI, HOOKS) and step.source in gone:
        return True
    if step.job is StepJob.BUILD:  # a project that uninstalls a bundler no longer ships its output
        declared = f'"{step.tool}":'
        return declared in change.base.text(step.source) and declared not in change.head.text(
            step.source
        )
    return step.job is StepJob.TESTS and any(map(paths.is_test_file, gone))


def _moved(step: GateStep, files: Sequence[FileChange]) -> bool:
    """To where it cannot be followed: an action, another CI service, a block of a script."""
    named = re.compile(rf"(?<![\w-]){re.escape(step.tool)}(?![\w.-])")
    for file in files:
        lines = [line for _, line in file.added() if not _NO_COMMAND.search(line)]
        if lines and _OTHER_CI.search(file.path):
            return True
        is_followed = paths.is_manifest(file.path) and "[tool." not in file.new_text
        if not is_followed and any(named.search(x) and NO_RUN.isdisjoint(x.split()) for x in lines):
            return True
    old = {name for file in files for name in _USES.findall(file.old_text)}
    new = {name for file in files for name in _USES.findall(file.new_text)}
    return any(not _ONLY_PREPARES.search(name) for name in new - old)
