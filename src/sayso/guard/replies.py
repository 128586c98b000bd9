"""From a decision to what the agent and the person are told."""

from sayso.agents.hooks import HookReply
from sayso.guard.claims import language_of
from sayso.guard.context import FinalMessage, HookContext
from sayso.guard.decide import Action, StopDecision


def reply(
    call: HookContext, message: FinalMessage, decision: StopDecision, notes: list[str]
) -> HookReply:
    """The notes are for the person, whatever becomes of the claims."""
    if not (decision.claims or notes):
        return HookReply()
    from sayso.guard.messages import fit_to_say, say

    action, language = decision.action, user_language(call, message.text)
    claims = [
        each._replace(claim=each.claim._replace(language=language)) for each in decision.claims
    ]
    lines = [fit_to_say(f"sayso: {note}") for note in notes]
    place = f"{call.place.root}: " if call.is_elsewhere else ""
    if action is Action.BLOCK:
        return HookReply(block=say(claims, action, place=place), notice="\n".join(lines))
    if claims:
        ending = "warning" if claims[0].claim.quote else "reminder"
        call.speaker.warning += f"{say(claims, ending, place=place)}\n"
        lines.insert(0, say(claims, action, brief=action is not Action.GIVE_UP, place=place))
    return HookReply(notice="\n".join(lines))


def user_language(call: HookContext, message: str = "") -> str:
    """An agent may answer in English a user who does not write it."""
    languages = map(language_of, (message, *call.speaker.prompts[-1:]))
    return next((language for language in languages if language != "en"), "en")
