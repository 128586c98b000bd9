"""The commonest stop: a true claim with its run in the transcript, and no test edited.

Hashing the tree takes nine calls to git, and this two or three. It treats every file that
may have changed as changed, so it lets no claim pass that the full look would stop.
"""

from __future__ import annotations

import os
import time
from itertools import islice

from sayso.git.invocation import NOT_IGNORED, ask, environment
from sayso.guard.concurrent import active_since
from sayso.guard.config_cache import POLICY_FILE, kept_settings
from sayso.guard.evidence import ClaimCause, ClaimStatus, is_source, judge
from sayso.guard.freshness import changed_at, source_times, with_edit
from sayso.guard.tally import tally
from sayso.guard.tampering import may_touch_tests
from sayso.record import commands
from sayso.record.conversations import modified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence, Set

    from sayso.guard.claims import Caveat, Claim
    from sayso.guard.events import HookContext
    from sayso.guard.stop import Transcript

_MOST_EVENTS, _MOST_FILES, _MOST_BYTES = 200, 200, 2**20


def plainly_true(
    call: HookContext,
    transcript: Transcript,
    message: str,
    claims: Sequence[Claim],
    owned: Set[Caveat],
) -> bool:
    place, base = call.place, call.conversation.base
    settings = kept_settings(call, base) if base else None
    if settings is None or settings.review or not claims:
        return False
    answers = ask(
        environment(*place),
        ("ls-files", "-zcov", *NOT_IGNORED),
        # Even a comparison cleans a file whose time git cannot trust.
        ("-c", f"lfs.storage={place.record}/filters/lfs", "diff-index", "-z", "--raw", base, "--"),
    )
    if answers is None:
        return False
    tagged, differing = (answer.split("\0")[:-1] for answer in answers)
    # For each changed path, its blob in the base.
    before = dict(zip(differing[1::2], (row.split()[2] for row in differing[::2]), strict=True))
    # "H" is a tracked file that git looks at. The rest are untracked, or assumed to be unchanged.
    before = {row[2:]: "" for row in tagged if row[0] != "H"} | before
    if any(may_touch_tests(path) or path.lower() == POLICY_FILE for path in before):
        return False
    changed = list(filter(is_source, before))
    times = source_times(place.root, (row[2:] for row in tagged), changed)
    if any(ran.status and ran.ended > max(times) for ran in commands.on_tree(place.record, "", 3)):
        return False  # a "sayso run" may have failed on this very tree
    events = islice(transcript.events(), _MOST_EVENTS)
    judgements = judge(
        claims,
        owned,
        with_edit(events, call, changed, message, transcript.written),
        changed_at=changed_at(times, transcript.newest_time, transcript.written),
        root=place.root,
        commands=settings.commands,
    )
    true = all(
        each.standing is ClaimStatus.SUPPORTED
        and each.cause in (ClaimCause.PASSED, ClaimCause.UNCHANGED)
        for each in judgements
    ) and _credit(call, before)
    if true:
        tally(call, judgements)
    return true


def _credit(call: HookContext, before: dict[str, str]) -> bool:
    """Note what the turn wrote, before anyone edits it further. False if that takes a full look."""
    mine, root = call.conversation, call.place.root
    since = max(mine.turn_started, mine.last_write)
    paths = [path for path in before if modified(root, path) > since]
    if call.payload.subagent or not paths:
        return True
    if not mine.turn_started or len(paths) > _MOST_FILES or active_since(call, mine.turn_started):
        return False
    files = [os.path.join(root, path) for path in paths]
    if not all(os.path.isfile(file) and os.path.getsize(file) < _MOST_BYTES for file in files):
        return False
    # A clean filter might write to the user's repository.
    answers = ask(environment(*call.place), ("hash-object", "-w", "--no-filters", "--", *paths))
    if answers:
        old = (before[path] if before[path].strip("0") else "" for path in paths)
        mine.note_blobs(map(list, zip(paths, old, answers[0].split(), strict=True)), time.time())
    return bool(answers)
