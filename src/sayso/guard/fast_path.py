"""What changed, for the commonest stop: a true claim, and no test edited.

Hashing the tree takes nine calls to git, and this two or three. It treats every file that
may have changed as changed, so it lets no claim pass that the hashed tree would stop.
"""

import os
import time

from sayso.git.invocation import NOT_IGNORED, ask, environment
from sayso.guard.concurrent import others_in_turn
from sayso.guard.config_cache import CONFIG_FILE, cached_settings, settings_for
from sayso.guard.context import HookContext
from sayso.guard.edits import EditSummary, source_times
from sayso.guard.evidence import is_source
from sayso.guard.tampering import may_touch_tests
from sayso.paths import Effect, effect
from sayso.record import commands
from sayso.record.conversations import modified

MOST_FILES, MOST_BYTES = 200, 2**20


def summarize(call: HookContext) -> EditSummary | None:
    """None where only the hashed tree can tell."""
    place, started = call.place, call.conversation.turn_started
    if not place.git_dir:
        return EditSummary(settings_for(call, None))
    settings = cached_settings(call, call.conversation.base)
    if settings is None or settings.review or (files := _files(call)) is None:
        return None
    listed, old_blobs = files
    times = source_times(place.root, listed, filter(is_source, old_blobs))
    written = {p: blob for p, blob in old_blobs.items() if _touched(place.root, p) > started}
    own = {} if call.payload.subagent else written  # a subagent's parent gets the credit
    if _needs_the_tree(call, old_blobs, max(times)) or not _plainly_its_own(call, own):
        return None
    return EditSummary(settings, list(filter(is_source, written)), times, old_blobs=own)


def credit(call: HookContext, summary: EditSummary) -> bool:
    """Note what the turn wrote, before anyone edits it further. False if that takes the tree."""
    mine, root = call.conversation, call.place.root
    paths = [path for path in summary.old_blobs if _touched(root, path) > mine.last_write]
    if not paths:
        return True
    files = [os.path.join(root, path) for path in paths]
    if not all(os.path.isfile(file) and os.path.getsize(file) < MOST_BYTES for file in files):
        return False
    # A clean filter might write to the user's repository.
    answers = ask(environment(*call.place), ("hash-object", "-w", "--no-filters", "--", *paths))
    if answers:
        blobs = zip(paths, answers[0].split(), strict=True)
        mine.note_blobs(([path, summary.old_blobs[path], new] for path, new in blobs), time.time())
    return bool(answers)


def _files(call: HookContext) -> tuple[list[str], dict[str, str]] | None:
    """Every path, and for each that may have changed, its blob in the base or "" for none."""
    place, base = call.place, call.conversation.base
    answers = ask(
        environment(*place),
        ("ls-files", "-zcov", *NOT_IGNORED),
        # Even a comparison cleans a file whose time git cannot trust.
        ("-c", f"lfs.storage={place.record}/filters/lfs", "diff-index", "-z", "--raw", base, "--"),
    )
    if answers is None:
        return None
    tagged, differing = (answer.split("\0")[:-1] for answer in answers)
    # "H" is a tracked file that git looks at. The rest are untracked, or assumed to be unchanged.
    old_blobs = {row[2:]: "" for row in tagged if row[0] != "H"}
    for row, path in zip(differing[::2], differing[1::2], strict=True):
        blob = row.split()[2]
        old_blobs[path] = blob if blob.strip("0") else ""
    return [row[2:] for row in tagged], old_blobs


def _needs_the_tree(call: HookContext, changed: dict[str, str], last_edit: float) -> bool:
    if any(may_touch_tests(path) or path.lower() == CONFIG_FILE for path in changed):
        return True
    # Only the classifier can tell whether code reads these, which matters if one was edited last.
    unsure = (path for path in changed if effect(path) is Effect.MAY_BE_READ)
    if any(_touched(call.place.root, path) > last_edit for path in unsure):
        return True
    # A "sayso run" may have been on this very tree.
    since = min(last_edit, call.conversation.turn_started)
    return any(ran.ended > since for ran in commands.on_tree(call.place.record, "", most=1))


def _plainly_its_own(call: HookContext, written: dict[str, str]) -> bool:
    """Whether the files' times show whose writes these are."""
    marked = bool(call.conversation.turn_started)
    return not written or (marked and len(written) <= MOST_FILES and not others_in_turn(call))


def _touched(root: str, path: str) -> float:
    """A copy can keep a file's old time of change, but not that of its status."""
    try:
        return os.lstat(os.path.join(root, path)).st_ctime
    except OSError:
        return modified(root, path)
