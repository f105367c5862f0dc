"""A scripted reply, and how each protocol writes it."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

_serial = itertools.count(1)


@dataclass
class Reply:
    text: str = ""
    chunk: int = 16
    """Characters in each streamed piece of text, reasoning or tool arguments."""
    delay: float = 0
    """Seconds before the response starts."""
    pace: float = 0
    """Seconds after each streamed event."""
    reasoning: str = ""
    signature: str = "signed"
    tool_calls: Sequence[tuple[str, dict | str]] = ()
    """(name, arguments). Arguments given as a string go out as they are, valid or not."""
    usage: Sequence[int] | None = (10, 5)
    """input, output, cache_read, cache_write, reasoning, as in `aia.Usage`. None reports nothing."""
    finish: str = ""
    """`length` and `content_filter` are put in each protocol's words. Any other goes out as it is."""
    sources: Sequence[tuple[str, str]] = ()
    """(url, title) of each page that a search found, and the text cites."""
    whole: bool = False
    """Sends one JSON document, even if a stream was asked for."""
    status: int = 200
    error: str | dict = "Scripted failure"
    """The message that goes with `status` or with `end="error"`, or else the whole body."""
    headers: dict = field(default_factory=dict)
    end: Literal["done", "early", "drop", "stall", "error", "hang_up"] = "done"
    """What follows the text: the closing events, a tidy end of the body without them, a broken
    connection, silence, or an error event. `hang_up` closes the connection before any response."""
    events: Sequence[str | bytes] = ()
    """Raw pieces of the stream, sent in place of the generated ones."""

    def pieces(self, text):
        return [text[i : i + self.chunk] for i in range(0, len(text), self.chunk)]

    def calls(self, prefix):
        return [
            (f"{prefix}_{next(_serial)}", name, given if isinstance(given, str) else json.dumps(given))
            for name, given in self.tool_calls
        ]

    @property
    def tokens(self):
        return (*(self.usage or ()), 0, 0, 0, 0, 0)[:5]


def error_body(reply, anthropic):
    if isinstance(reply.error, dict):
        return reply.error
    kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
    error = {"type": kinds.get(reply.status, "api_error"), "message": reply.error}
    return {"type": "error", "error": error} if anthropic else {"error": error}


def event(data, name=""):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _openai_head(request, kind):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": request.model}


def _openai_finish(reply):
    return reply.finish or ("tool_calls" if reply.tool_calls else "stop")


def _openai_usage(reply):
    prompt, completion, cache_read, cache_write, reasoning = reply.tokens
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": {"cached_tokens": cache_read, "cache_write_tokens": cache_write},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }


def _openai_call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def openai_whole(reply, request):
    message = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [_openai_call(*call) for call in reply.calls("call")]
    choice = {"index": 0, "message": message, "finish_reason": _openai_finish(reply)}
    usage = {"usage": _openai_usage(reply)} if reply.usage else {}
    return {**_openai_head(request, "chat.completion"), "choices": [choice], **usage}


def openai_events(reply, request):
    head = _openai_head(request, "chat.completion.chunk")

    def delta(finish=None, **fields):
        return event({**head, "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]})

    yield delta(role="assistant", content="")
    yield from (delta(reasoning_content=piece) for piece in reply.pieces(reply.reasoning))
    yield from (delta(content=piece) for piece in reply.pieces(reply.text))
    for url, title in reply.sources:
        page = {"url": url, "title": title, "start_index": 0, "end_index": 1}
        yield delta(annotations=[{"type": "url_citation", "url_citation": page}])
    for index, (id, name, arguments) in enumerate(reply.calls("call")):
        yield delta(tool_calls=[{"index": index, **_openai_call(id, name, "")}])
        for piece in reply.pieces(arguments):
            yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    if reply.end == "error":
        yield event(error_body(reply, anthropic=False))
    if reply.end == "done":
        yield delta(_openai_finish(reply))
        if reply.usage and (request.body.get("stream_options") or {}).get("include_usage"):
            yield event({**head, "choices": [], "usage": _openai_usage(reply)})
        yield "data: [DONE]\n\n"


def _anthropic_message(reply, request, content, stop_reason):
    prompt, completion, cache_read, cache_write, _ = reply.tokens
    usage = {
        "input_tokens": prompt - cache_read - cache_write,
        "cache_read_input_tokens": cache_read,
        "cache_creation_input_tokens": cache_write,
        "output_tokens": completion if stop_reason else 1,
    }
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}
    body = {"content": content, "stop_reason": stop_reason, "stop_sequence": None}
    return head | body | ({"usage": usage} if reply.usage else {})


def _anthropic_stop(reply):
    usual = "tool_use" if reply.tool_calls else "end_turn"
    return {"length": "max_tokens", "content_filter": "refusal"}.get(reply.finish, reply.finish or usual)


def anthropic_whole(reply, request):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    for id, name, arguments in reply.calls("toolu"):
        content.append({"type": "tool_use", "id": id, "name": name, "input": json.loads(arguments)})
    return _anthropic_message(reply, request, content, _anthropic_stop(reply))


def _anthropic_search(reply, deltas):
    id = f"srvtoolu_{next(_serial)}"
    pages = [
        {"type": "web_search_result", "url": url, "title": title, "encrypted_content": "sealed"}
        for url, title in reply.sources
    ]
    use = {"type": "server_tool_use", "id": id, "name": "web_search", "input": {}}
    return [
        (use, deltas("input_json_delta", "partial_json", '{"query": "news"}')),
        ({"type": "web_search_tool_result", "tool_use_id": id, "content": pages}, []),
    ]


def anthropic_events(reply, request):
    def named(kind, **fields):
        return event({"type": kind, **fields}, kind)

    def deltas(kind, key, text):
        return [{"type": kind, key: piece} for piece in reply.pieces(text)]

    blocks = []
    if reply.reasoning:
        signature = {"type": "signature_delta", "signature": reply.signature}
        start = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.append((start, [*deltas("thinking_delta", "thinking", reply.reasoning), signature]))
    if reply.sources:
        blocks += _anthropic_search(reply, deltas)
    if reply.text:
        cited = {"type": "web_search_result_location", "cited_text": "...", "encrypted_index": "sealed"}
        citations = [
            {"type": "citations_delta", "citation": cited | {"url": url, "title": title}}
            for url, title in reply.sources
        ]
        blocks.append(({"type": "text", "text": ""}, [*citations, *deltas("text_delta", "text", reply.text)]))
    for id, name, arguments in reply.calls("toolu"):
        start = {"type": "tool_use", "id": id, "name": name, "input": {}}
        blocks.append((start, deltas("input_json_delta", "partial_json", arguments)))

    yield named("message_start", message=_anthropic_message(reply, request, [], None))
    yield named("ping")
    for index, (start, changes) in enumerate(blocks):
        yield named("content_block_start", index=index, content_block=start)
        yield from (named("content_block_delta", index=index, delta=change) for change in changes)
        if reply.end == "done" or index < len(blocks) - 1:
            yield named("content_block_stop", index=index)
    if reply.end == "error":
        yield event(error_body(reply, anthropic=True), "error")
    if reply.end == "done":
        usage = {"usage": {"output_tokens": reply.tokens[1]}} if reply.usage else {}
        if reply.sources:
            usage["usage"]["server_tool_use"] = {"web_search_requests": 1}
        stop = {"stop_reason": _anthropic_stop(reply), "stop_sequence": None}
        yield named("message_delta", delta=stop, **usage)
        yield named("message_stop")
