"""The pydantic-ai model for an endpoint, with only that provider's SDK imported."""

import json
import logging
import os
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from pydantic_ai.exceptions import DeprecatedModelWarning
from pydantic_ai.models import Model

from sayso.agents.proxies import proxy_for
from sayso.llm import sdks
from sayso.llm.endpoint import Endpoint

# Marks a response whose status is the one that its body gave.
INSIDE_200 = "x-sayso-inside-200"
_TIMEOUT = 600

# It warns on stderr of every reply that holds a tool call.
logging.getLogger("google_genai").setLevel(logging.ERROR)
# A model that is really gone gives an error that says so.
warnings.filterwarnings("ignore", category=DeprecatedModelWarning)


class BadProxy(Exception):
    """The proxy that the environment names cannot be used."""


@asynccontextmanager
async def connect(endpoint: Endpoint) -> AsyncIterator[Model]:
    # Given a transport, the client reads no proxy from the environment.
    async with httpx2.AsyncClient(
        timeout=_TIMEOUT, transport=_transport(endpoint), event_hooks={"response": [_true_status]}
    ) as client:
        with sdks.importing():
            model = _model(endpoint, client)
        yield model


def _transport(endpoint: Endpoint) -> httpx2.AsyncHTTPTransport:
    address = proxy_for(endpoint.url)
    try:
        proxy = httpx2.Proxy(address) if address else None
    except (ValueError, httpx2.InvalidURL) as error:
        raise BadProxy(
            "its proxy is not an http, https or socks5 URL. Correct HTTPS_PROXY, HTTP_PROXY or "
            "ALL_PROXY, or add this host to NO_PROXY."
        ) from error
    return httpx2.AsyncHTTPTransport(proxy=proxy)


def _model(endpoint: Endpoint, client: httpx2.AsyncClient) -> Model:
    # Given no key, an SDK would send the vendor's own.
    name, key, url = endpoint.model, endpoint.key or "none", endpoint.url
    if endpoint.wire == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=client)
        return AnthropicModel(name, provider=anthropic)
    if endpoint.wire == "google":
        from google.genai import Client, types
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        options = types.HttpOptions(
            base_url=url,
            api_version=os.environ.get("GOOGLE_GENAI_API_VERSION") or "v1beta",
            timeout=_TIMEOUT * 1000,
            httpx_async_client=client,
            # Never used. The one that the SDK would make fails on a proxy that it does not know.
            httpx_client=httpx2.Client(transport=httpx2.BaseTransport()),
        )
        google = Client(vertexai=False, api_key=key, http_options=options)
        return GoogleModel(name, provider=GoogleProvider(client=google))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    class CompatibleModel(OpenAIChatModel):
        def validate_completion(self, response: Any) -> Any:
            """Other servers leave out fields that OpenAI always sends, and that no review needs."""
            return response

    if endpoint.wire == "responses":
        return OpenAIResponsesModel(name, provider=OpenAIProvider(url, key, http_client=client))
    other = OpenAICompatibleProvider("compatible", base_url=url, api_key=key, http_client=client)
    return CompatibleModel(name, provider=other)


async def _true_status(response: httpx2.Response) -> None:
    """Gateways put errors inside an HTTP 200, where the SDKs would lose what they say."""
    if response.status_code != 200 or "json" not in response.headers.get("content-type", ""):
        return
    with suppress(ValueError, RecursionError):
        body = json.loads(await response.aread())
        if isinstance(body, dict) and (error := body.get("error")):
            code = error.get("code") if isinstance(error, dict) else None
            response.status_code = code if isinstance(code, int) and 400 <= code < 600 else 400
            response.headers[INSIDE_200] = "1"
