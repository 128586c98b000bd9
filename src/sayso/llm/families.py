"""A family is who trained a model, whoever serves it. Pure functions over names."""

import re
from collections.abc import Iterable

from sayso.agents import AGENTS

# A family, then the words that name it in a model's name. The first match wins, which decides
# for a model with two parents, such as "deepseek-r1-distill-qwen".
_FAMILIES = {
    "anthropic": "anthropic|claude|claudecode|sonnet|opus|opusplan|haiku|fable",
    "deepseek": "deepseek",
    "google": "gemini|(?:code|med|pali)?gemma",
    "alibaba": "alibaba|(?:code)?qwen|qwq|qvq",
    "meta": r"(?:code)?llama(?![-_.]?(?:cpp|server))",
    "mistral": "mistral(?:ai)?|mixtral|codestral|devstral|magistral|ministral|pixtral",
    "xai": "grok",
    "moonshot": "moonshot(?:ai)?|kimi",
    "zhipu": "zhipu(?:ai)?|(?:chat)?glm",
    "minimax": "minimax",
    "cohere": "cohere|command-(?:a|r)",
    "microsoft": "phi",
    "amazon": "nova-(?:micro|lite|pro|premier|\\d)|titan",
    "ibm": "granite",
    "nvidia": "nemotron",
    "huggingface": "smollm",
    "allenai": "olmo",
    "openai": r"(?:chat)?gpt(?![-_]?(?:j|neox?|4all)\b)|codex|o[1-9](?![a-z0-9])",
}
_IN_A_NAME = {
    family: re.compile(rf"(?<![a-z0-9])(?:{words})(?![a-z])") for family, words in _FAMILIES.items()
}
# These companies also serve others' models, so their names count only as a whole word from a user.
_COMPANIES = {
    "open-ai": "openai",
    "deepmind": "google",
    "google-deepmind": "google",
    "facebook": "meta",
    "x-ai": "xai",
    "x.ai": "xai",
    "z-ai": "zhipu",
    "z.ai": "zhipu",
    "zai": "zhipu",
    "aws": "amazon",
}
_VENDORS = {"anthropic": "anthropic", "openai": "openai", "gemini": "google", "google": "google"}
_PROTOCOL = re.compile(rf"^({'|'.join(_VENDORS)})(?:-[\w-]*)?[:/]")

_CREDIT = re.compile(
    r"^[^\w\n]*(?:co-authored-by|assisted-by|generated-by|author):(?P<who>.*)"
    r"|^[^\w\n]*generated (?:with|by) \[?(?P<tool>claude code|(?:openai )?codex|gemini cli)\b",
    re.IGNORECASE | re.MULTILINE,
)
_AGENT_ADDRESSES = {
    "noreply@anthropic.com": "anthropic",
    "claude@anthropic.com": "anthropic",
    "noreply@openai.com": "openai",
    "codex@openai.com": "openai",
}
# All of a name that is a model's or an agent's: "Claude Opus 4.5", never "Claude Shannon".
_AGENT_NAME = re.compile(
    r"(?:(?:openai|google|anthropic)[ -])?(?:claude|codex|gemini|chatgpt|gpt|qwen|kimi|grok)"
    r"(?:[ :-]*(?:code[rx]?|cli|assist|agent|ai|bot|connector|claude|gpt|gemini"
    r"|opus|sonnet|haiku|fable|pro|flash|mini|max|preview)|[ :-]*\d[\w.-]*+)*+"
    r"(?: ?\(.*\))?(?:\[bot\])?"
)


def of_model(name: str) -> str | None:
    """The family of "openai:qwen3:8b", "us.anthropic.claude-opus-4-5-v1:0" and the like."""
    model = _PROTOCOL.sub("", name.strip().lower()).rpartition("/")[2]
    if model in AGENTS:
        return AGENTS[model].family
    return next((family for family, words in _IN_A_NAME.items() if words.search(model)), None)


def of_agent(agent: str, model: str | None = None) -> str | None:
    """The family of an agent's work: that of its model, else that of the agent's maker."""
    return of_model(model or "") or of_model(agent)


def of_api(model: str) -> str | None:
    """The family of "vendor:model". A vendor's API serves its own models, whatever their names."""
    vendor = _PROTOCOL.match(model.strip().lower())
    return of_model(model) or (vendor and _VENDORS[vendor[1]])


def normalise(word: str) -> str:
    """The family that a user means by a vendor, agent or model. Any other word is its own."""
    plain = "-".join(word.lower().split())
    return _COMPANIES.get(plain) or of_api(plain) or plain


def is_known(family: str) -> bool:
    """False for a word that may be a misspelt family."""
    return family in _FAMILIES


def of_identity(identity: str) -> str | None:
    """The family of a git author, "Name <address>", if that is an agent and not a person."""
    name, _, rest = identity.strip().lower().partition("<")
    name, address = name.strip(), rest.partition(">")[0]
    # aider names the model that it drove: "aider (openai/gpt-5)".
    if driven := re.fullmatch(r"aider \((.+)\)", name):
        return of_model(driven[1])
    # A bare "Claude" or "Kimi" at a personal address is somebody's first name.
    personal = name in ("claude", "kimi") and address and not re.search("no-?reply@|bot", address)
    if _AGENT_NAME.fullmatch(name) and not personal:
        return of_model(name)
    return _AGENT_ADDRESSES.get(address)


def of_commits(messages: Iterable[str], authors: Iterable[str] = ()) -> frozenset[str]:
    """The families that commit messages credit, and those among the commits' authors."""
    credited = (
        found["who"] or found["tool"] for text in messages for found in _CREDIT.finditer(text)
    )
    return frozenset(filter(None, map(of_identity, filter(None, (*credited, *authors)))))
