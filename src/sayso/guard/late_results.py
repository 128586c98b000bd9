"""At a prompt: the verdict of checks that went on in the background after the last stop."""

from sayso.agents.hooks import HookReply
from sayso.errors import CannotCheck
from sayso.guard import replies
from sayso.guard.background import Background
from sayso.guard.context import HookContext
from sayso.guard.decide import WORK
from sayso.guard.evidence import from_report
from sayso.guard.messages import fit_to_say, say, sentence
from sayso.guard.notes import left_to_a_person
from sayso.report import Verdict


def late_result(call: HookContext) -> HookReply:
    """The turn has begun, so `turn_tree` is the tree as it is now."""
    mine, background = call.conversation, Background(call.place)
    job, awaited, mine.awaited = background.job(), mine.awaited, ""
    if job is None or job.head != awaited:
        return HookReply()
    try:
        report = background.result()
    except CannotCheck:
        return HookReply()  # the tree is still to be judged, at the next stop
    if report is None:
        mine.awaited = awaited
        return HookReply()
    if report.head != mine.turn_tree:
        return HookReply()
    mine.judged, mine.failed = mine.turn_tree, report.verdict is Verdict.FAIL
    language = replies.user_language(call)
    notes = [fit_to_say(f"sayso: {note}", language) for note in left_to_a_person(report)]
    if report.verdict in (Verdict.PASS, Verdict.NEEDS_HUMAN):
        passed = sentence("passed-later", language)
        return HookReply(context=passed, notice="\n".join(notes) or passed)
    found = [from_report.of_work(WORK._replace(language=language), report)]
    notice = "\n".join([say(found, "later", brief=True), *notes])
    return HookReply(context=say(found, "later", "reminder"), notice=notice)
