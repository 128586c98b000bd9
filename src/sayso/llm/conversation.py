"""One conversation with an API. Its own loop, so that the caps and the deadline see every retry."""

import asyncio
import math
import re
from dataclasses import replace

from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from sayso import process
from sayso.agents.headless import Answer, FailureCause, ModelFailure, PromptRequest, host
from sayso.llm import api_failures, files, prices
from sayso.llm.api_failures import Extra
from sayso.llm.connection import connect
from sayso.llm.endpoint import Endpoint
from sayso.report import count

_MAX_TURNS = 30
_LONGEST_REPLY = 64_000  # tokens; a cap that allows more is not passed on
_SHORTEST_REPLY = 100
# Anthropic's SDK streams any longer reply, which not every gateway can.
_UNSTREAMED_REPLY = 21_000
_TOOL_OUTPUT = 30_000  # characters
_VOTE = re.compile(r'"vote"\s*:')
_ANSWER_NOW = "Nothing more can be read. Give your final reply now."


class _Ended(errors.AgentRunError):
    def __init__(self, error: ModelFailure) -> None:
        super().__init__(error.message)
        self.error = error


def converse(endpoint: Endpoint, request: PromptRequest, context_tokens: int) -> Answer:
    return asyncio.run(_ApiConversation(endpoint, request, context_tokens).run())


def _text(response: ModelResponse) -> str:
    return "".join(part.content for part in response.parts if isinstance(part, TextPart))


class _ApiConversation:
    def __init__(self, endpoint: Endpoint, request: PromptRequest, context_tokens: int) -> None:
        self._endpoint, self._request, self._context_tokens = endpoint, request, context_tokens
        prompt = request.prompt.encode(errors="replace").decode()
        self._messages: list[ModelMessage] = [ModelRequest([UserPromptPart(prompt)])]
        # What a request can do without, if the server rejects it.
        self._extras = {Extra.TOOLS}
        if request.schema:
            self._extras.add(Extra.SCHEMA)
        self._size = prices.estimate_tokens(prompt)  # the size of the next request
        self._so_far = Answer()
        self._uncounted = False  # a response came with no token count

    async def run(self) -> Answer:
        allowed = self._request.seconds_left
        talk = asyncio.create_task(self._talk())
        try:
            while not talk.done() and self._request.seconds_left > 0:
                process.raise_if_stopped()
                await asyncio.wait([talk], timeout=min(0.2, self._request.seconds_left))
            if talk.done():
                return replace(self._so_far, text=talk.result())
            late = f"{host(self._endpoint.url)} gave no answer in {allowed:.0f} s."
            error = ModelFailure(FailureCause.DEADLINE, late)
        except _Ended as ended:
            error = ended.error
        # A server can send anything, and the SDKs then raise anything.
        except Exception as unexpected:
            error = api_failures.explain(unexpected, self._endpoint)
        return replace(self._so_far, error=error)

    async def _talk(self) -> str:
        while True:
            try:
                async with connect(self._endpoint) as model:
                    reply = await self._turns(model)
                    if self._uncounted:
                        await self._prove_it_read_all(model)
                    return reply
            except Exception as error:
                # OPENAI_BASE_URL can name a server that only has chat completions.
                untried = self._endpoint.wire == "responses" and not self._so_far.input_tokens
                if self._endpoint.vendor or not untried or not api_failures.wrong_protocol(error):
                    raise
                self._endpoint = replace(self._endpoint, wire="chat")

    async def _turns(self, model: Model) -> str:
        # Gemini before version 3 takes tools or a schema, and the prompt describes the reply too.
        combines = model.profile.get("google_supports_tool_combination")
        if self._endpoint.wire == "google" and not combines:
            self._extras.discard(Extra.SCHEMA)
        for turns_left in reversed(range(_MAX_TURNS)):
            response = await self._send(model)
            self._require_whole(response)
            # Some models hand their reply to a tool, real or imagined.
            for call in response.tool_calls:
                if _VOTE.search(reply := call.args_as_json_str()):
                    return reply
            if not response.tool_calls:
                return _text(response)
            # A server that runs out of room drops the oldest text, which is the change itself.
            if self._size > self._context_tokens:
                why = f"What it read filled its context of {self._context_tokens:,} tokens."
                raise _Ended(ModelFailure(FailureCause.TOO_LARGE, why))
            calls_left = (self._request.max_calls or math.inf) - self._so_far.calls
            last = min(turns_left, calls_left - self._uncounted) <= 1
            self._messages += [response, self._use_tools(response, last)]
        why = f"It was still reading files after {_MAX_TURNS} turns."
        raise _Ended(ModelFailure(FailureCause.CAP, why))

    def _require_whole(self, response: ModelResponse) -> None:
        error = api_failures.unfinished(response)
        if not error and len(self._messages) == 1 and not self._endpoint.vendor:
            error = api_failures.cut_prompt(self._request.prompt, response.usage.input_tokens)
        if error:
            raise _Ended(error)

    async def _prove_it_read_all(self, model: Model) -> None:
        """Without a token count, nothing else shows that a server dropped part of the prompt."""
        parts = (part for message in self._messages for part in message.parts)
        sent = "\n".join(
            str(part.content) for part in parts if isinstance(part, UserPromptPart | ToolReturnPart)
        )
        if self._endpoint.vendor or prices.estimate_tokens(sent) <= api_failures.SURE_TOKENS:
            return
        codes = api_failures.new_codes()
        prompt = api_failures.with_codes(sent, codes)
        self._messages = [ModelRequest([UserPromptPart(prompt)])]
        self._extras.clear()
        if error := api_failures.missing_codes(_text(await self._send(model)), codes):
            raise _Ended(error)

    def _use_tools(self, response: ModelResponse, last: bool) -> ModelRequest:
        results = []
        for call in response.tool_calls:
            room = min(_TOOL_OUTPUT, (self._context_tokens * 5 // 6 - self._size) * 3)
            shown = ""
            if room > 0:
                arguments = call.args_as_json_str()
                shown = files.use_tool(self._request.directory, call.tool_name, arguments, room)
            if last or room <= 0:
                shown = f"{shown}\n\n{_ANSWER_NOW}".lstrip()
            self._size += prices.estimate_tokens(shown)
            results.append(ToolReturnPart(call.tool_name, shown, call.tool_call_id))
        return ModelRequest(results)

    async def _send(self, model: Model) -> ModelResponse:
        retries, rejected, earlier = 0, set[Extra](), ""
        while True:
            settings = self._within_caps(earlier)
            if Extra.MAX_TOKENS in rejected:
                settings.pop("max_tokens", None)
            self._so_far = replace(self._so_far, calls=self._so_far.calls + 1)
            try:
                response = await model_request(
                    model,
                    self._messages,
                    model_settings=settings,
                    model_request_parameters=self._parameters(),
                )
            except errors.ModelAPIError as error:
                if isinstance(error, errors.ModelFeatureUnsupportedError):  # nothing was sent
                    self._so_far = replace(self._so_far, calls=self._so_far.calls - 1)
                earlier = f" Before that: {api_failures.explain(error, self._endpoint).message}"
                sent = self._extras | ({Extra.MAX_TOKENS} if "max_tokens" in settings else set())
                if extra := api_failures.rejected_extra(error, sent):
                    self._extras.discard(extra)
                    rejected.add(extra)
                    continue
                wait = api_failures.wait_before_retry(error, retries)
                if wait is None or wait >= self._request.seconds_left:
                    raise
                self._charge_lost_reply(error)
                retries += 1
                await asyncio.sleep(wait)
            else:
                self._count(response)
                return response

    def _parameters(self) -> ModelRequestParameters:
        tools = [
            ToolDefinition(name=name, description=words, parameters_json_schema=schema)
            for name, (words, schema) in files.TOOLS.items()
            if Extra.TOOLS in self._extras
        ]
        if Extra.SCHEMA not in self._extras:
            return ModelRequestParameters(function_tools=tools)
        reply = OutputObjectDefinition(dict(self._request.schema or {}), name="reply")
        return ModelRequestParameters(
            function_tools=tools, output_mode="native", output_object=reply
        )

    def _within_caps(self, earlier: str) -> ModelSettings:
        """The settings of the next request, if the caps allow one."""
        request, so_far = self._request, self._so_far
        if request.max_calls is not None and so_far.calls >= request.max_calls:
            why = f"It reached the cap of {count(request.max_calls, 'call')}.{earlier}"
            raise _Ended(ModelFailure(FailureCause.CAP, why))
        settings = ModelSettings(max_retries=0, timeout=request.seconds_left + 1)
        if self._endpoint.wire == "anthropic" and not self._endpoint.vendor:
            settings["max_tokens"] = _UNSTREAMED_REPLY
        affordable = self._affordable_reply()
        if affordable < _SHORTEST_REPLY:
            how = "" if self._price(1000, 0) else ", counting an unknown price as a high one"
            why = f"The next request would pass the cap of ${request.max_cost:.4f}{how}.{earlier}"
            raise _Ended(ModelFailure(FailureCause.CAP, why))
        # Some servers refuse a limit that is beyond their window.
        longest = min(_LONGEST_REPLY, self._context_tokens - self._size)
        if affordable < settings.get("max_tokens", longest):
            settings["max_tokens"] = int(affordable)
        return settings

    def _affordable_reply(self) -> float:
        """The tokens that the cap on money leaves for the next reply."""
        cap, so_far = self._request.max_cost, self._so_far
        per_token = prices.against_cap(self._price(0, 1000), 0, 1000) / 1000
        if cap is None or not per_token:
            return math.inf
        spent = prices.against_cap(so_far.cost, so_far.input_tokens, so_far.output_tokens)
        to_read = prices.against_cap(self._price(self._size, 0), self._size, 0)
        return (cap - spent - to_read) / per_token

    def _price(self, read: int, written: int, cached: int = 0) -> float | None:
        if self._endpoint.local:
            return 0.0
        return prices.price(self._so_far.model or self._endpoint.model, read, written, cached)

    def _charge_lost_reply(self, error: errors.ModelAPIError) -> None:
        """A reply that broke off was paid for, although its token counts never came."""
        if api_failures.broke_off(error) and (cost := self._price(self._size, 0)):
            self._so_far = replace(self._so_far, cost=(self._so_far.cost or 0) + cost)

    def _count(self, response: ModelResponse) -> None:
        usage = response.usage
        so_far = self._so_far = replace(self._so_far, model=response.model_name or "")
        self._uncounted |= not usage.input_tokens
        texts = [_text(response), *(call.args_as_json_str() for call in response.tool_calls)]
        read = usage.input_tokens or self._size
        written = usage.output_tokens or prices.estimate_tokens("".join(texts))
        cost = self._price(read, written, usage.cache_read_tokens)
        self._size = read + written
        self._so_far = replace(
            so_far,
            input_tokens=so_far.input_tokens + read,
            cached_tokens=so_far.cached_tokens + usage.cache_read_tokens,
            output_tokens=so_far.output_tokens + written,
            cost=None if cost is None else (so_far.cost or 0) + cost,
        )
