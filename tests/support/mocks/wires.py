"""Each protocol's form of a reply: the whole body, its stream's events, and those that end it."""

import json
import uuid

from support.mocks.steps import Call

OUTPUT_TOKENS = 20


def reply(step, seen):
    model = getattr(step, "model", None) or seen.model
    tokens = getattr(step, "input_tokens", None)
    stop = "call" if isinstance(step, Call) else step.stop
    write = {"anthropic": _anthropic, "responses": _responses, "chat": _chat, "gemini": _gemini}
    return write[seen.wire](step, stop, model, seen.tokens if tokens is None else tokens)


def error(fail, wire):
    if wire == "gemini":
        names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
        status = fail.code or names.get(fail.status, "INTERNAL")
        return {"error": {"code": fail.status, "message": fail.message, "status": status}}
    names = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
    kind = fail.code or names.get(fail.status, "api_error")
    return {"type": "error", "error": {"type": kind, "code": fail.code, "message": fail.message}}


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _anthropic(step, stop, model, tokens):
    if stop == "call":
        block = {"type": "tool_use", "id": _id("toolu"), "name": step.name, "input": step.arguments}
        empty = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, empty = {"type": "text", "text": step.text}, {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
    reasons = {"call": "tool_use", "length": "max_tokens", "refusal": "refusal"}
    ending = {"stop_reason": reasons.get(stop, "end_turn"), "stop_sequence": None}
    usage = {"input_tokens": tokens, "output_tokens": OUTPUT_TOKENS}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model}
    opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [
        {"type": "message_start", "message": message | opening},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
    ]
    closing = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]
    return message | ending | {"content": [block], "usage": usage}, events, closing


def _responses(step, stop, model, tokens):
    item = {"id": _id("item"), "status": "completed"}
    if stop != "call":
        part = {"type": "output_text", "text": step.text, "annotations": []}
        if stop == "refusal":
            part = {"type": "refusal", "refusal": step.text}
        item |= {"type": "message", "role": "assistant", "content": [part]}
    elif isinstance(step.arguments, str):
        item |= {"type": "custom_tool_call", "input": step.arguments}
    else:
        item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    if stop == "call":
        item |= {"call_id": _id("call"), "name": step.name}
        item |= {"namespace": step.namespace} if step.namespace else {}
    status = "incomplete" if stop == "length" else "completed"
    opening = {"id": _id("resp"), "object": "response", "created_at": 1, "model": model}
    usage = {"input_tokens": tokens, "output_tokens": OUTPUT_TOKENS}
    response = opening | {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if stop == "length" else None,
        "output": [item],
        "usage": usage | {"total_tokens": tokens + OUTPUT_TOKENS},
    }
    events = [
        {"type": "response.created", "response": opening | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
    ]
    return response, events, [{"type": f"response.{status}", "response": response}]


def _chat(step, stop, model, tokens):
    if stop == "call":
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    else:
        message = {"role": "assistant", "refusal" if stop == "refusal" else "content": step.text}
    ending = {"finish_reason": {"call": "tool_calls", "length": "length"}.get(stop, "stop")}
    usage = {"prompt_tokens": tokens, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = tokens + OUTPUT_TOKENS
    chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": model}
    choice = {"index": 0, "message": message} | ending
    return (
        chunk | {"object": "chat.completion", "choices": [choice], "usage": usage},
        [chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}],
        [chunk | {"choices": [{"index": 0, "delta": {}} | ending], "usage": usage}, "[DONE]"],
    )


def _gemini(step, stop, model, tokens):
    if stop == "call":
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    else:
        part = {"text": step.text}
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}}
    ending = {"finishReason": {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(stop, "STOP")}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": OUTPUT_TOKENS}
    whole = {
        "candidates": [candidate | ending],
        "usageMetadata": usage | {"totalTokenCount": tokens + OUTPUT_TOKENS},
        "modelVersion": model,
    }
    return whole, [{"candidates": [candidate]}] if stop == "cut" else [], [whole]
