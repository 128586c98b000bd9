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
    lines = [fit_to_say(f"sayso: {note}", language) for note in notes]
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
    from sayso import translation

    written = map(language_of, (message, *call.speaker.prompts[-1:]))
    others = (each for each in written if each != translation.ENGLISH)
    spoken = next((each for each in others if each in translation.LANGUAGES), "")
    return translation.chosen() or spoken or translation.of_locale()
