"""Which API a configured model names, where it is, and with what key."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal

from sayso.agents.headless import host
from sayso.agents.proxies import is_loopback
from sayso.config import schema
from sayso.errors import UsageError

Wire = Literal["anthropic", "responses", "chat", "google"]


@dataclass(frozen=True)
class _Vendor:
    name: str
    wire: Wire
    url: str
    url_variable: str
    key_variables: tuple[str, ...]


_GOOGLE = _Vendor(
    "Google",
    "google",
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
)
_VENDORS = {
    "anthropic": _Vendor(
        "Anthropic",
        "anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
    ),
    "openai": _Vendor(
        "OpenAI", "responses", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)
    ),
    "gemini": _GOOGLE,
    "google": _GOOGLE,
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    wire: Wire
    model: str
    url: str
    vendor: str  # empty for any server but the vendor's own
    key_variable: str  # empty where no key is needed
    key: str = field(repr=False)

    @property
    def local(self) -> bool:
        # With a key it is likely a gateway, and Ollama passes its "cloud" models on.
        relayed = self.key_variable or self.model.endswith("cloud")
        return is_loopback(self.url) and not relayed


def find_endpoint(config: schema.ReviewerConfig) -> Endpoint:
    vendor, model = _vendor_and_model(config)
    url = config.base_url or os.environ.get(vendor.url_variable) or vendor.url
    own = host(url) == host(vendor.url)
    elsewhere = bool(config.base_url) and not own
    # A vendor's key goes to another company's server only when the user names it.
    usual = ("",) if elsewhere else vendor.key_variables
    variables = (config.api_key_env,) if config.api_key_env else usual
    variable = next(filter(os.environ.get, variables), variables[0])
    return Endpoint(
        wire="chat" if elsewhere and vendor.wire == "responses" else vendor.wire,
        model=model,
        url=url,
        vendor=vendor.name if own else "",
        key_variable=variable,
        key=os.environ.get(variable, "").strip(),
    )


def _vendor_and_model(config: schema.ReviewerConfig) -> tuple[_Vendor, str]:
    named = (config.model or "").strip()
    prefix, _, model = named.partition(":")
    vendor = _VENDORS.get(prefix.lower())
    if vendor is None and config.base_url:
        vendor, model = _VENDORS["openai"], named
    if vendor is None or not model.strip():
        raise UsageError(
            f'The model "{named}" of the reviewer "{config.name}" names no API. Write '
            '"anthropic:MODEL", "openai:MODEL" or "gemini:MODEL", or give the "base_url" of an '
            "OpenAI-compatible server."
        )
    if config.base_url and not (re.match("https?://", config.base_url) and host(config.base_url)):
        raise UsageError(
            f'The "base_url" of the reviewer "{config.name}" is not an http or https URL. '
            'Write it like "http://localhost:11434/v1".'
        )
    return vendor, model.strip()
