"""Anthropic's messages format, with the same three steps as `ChatCompletions`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from aia import (
    Attachment,
    ChatCompletions,
    Chunk,
    Finish,
    Message,
    ProviderError,
    Reasoning,
    Request,
    Source,
    ToolCall,
    Usage,
    http_error,
)
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.caching import CacheMarks
from aia_plugins.models._shared.prefixes import SYSTEM

from .claude_schemas import narrowed

Json = dict[str, Any]

MOST_PAUSES = 10
GOOD_ENDINGS = ("end_turn", "tool_use", "stop_sequence")
PIECES = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Messages:
    def __init__(self, adapted: AdaptedRequest) -> None:
        self.request = adapted.request
        self.searches = 0
        self._adapted = adapted
        self._stop: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._before_pause: list[Json] = []
        self._earlier_usages: list[Usage] = []

    def body(self) -> Json:
        request = self.request
        messages = _messages(request, self._adapted.cache)
        body = {
            "model": request.model.id,
            "messages": messages,
            "stream": True,
            "max_tokens": self._adapted.max_tokens,
            **request.sampling,
            **self._adapted.claude_reasoning(),
        }
        system = _text(request.system)
        if system:
            body["system"] = self._adapted.cache.content(SYSTEM, system)
        if tools := self._tools():
            body["tools"] = tools
        if request.must_call or request.one_call:
            kind = "any" if request.must_call else "auto"
            body["tool_choice"] = {"type": kind, "disable_parallel_tool_use": request.one_call}
        if request.schema is not None:
            wanted = {"type": "json_schema", "schema": narrowed(request.schema)}
            body.setdefault("output_config", {})["format"] = wanted
        if self._before_pause:
            messages.append({"role": "assistant", "content": _without_blanks(self._before_pause)})
        return body

    def _tools(self) -> list[Json]:
        # Claude otherwise holds a call's arguments back, in a silence that can last minutes.
        eager = {"eager_input_streaming": True} if self._adapted.profile.family == "claude" else {}
        tools: list[Json] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters, **eager}
            | ({"strict": True} if tool.strict and self._can_enforce(tool.parameters) else {})
            for tool in self.request.tools
        ]
        if self._adapted.web_search:
            tools.append({"type": "web_search_20250305", "name": "web_search"})
        return tools

    def _can_enforce(self, schema: Mapping[str, Any]) -> bool:
        return self._adapted.profile.schemas and narrowed(schema) == schema

    def read(self, event: Json) -> Iterator[Chunk]:
        match event.get("type"):
            case "content_block_delta" if field := PIECES.get(event["delta"]["type"]):
                piece = event["delta"][field]
                self._pieces.setdefault((event["index"], field), []).append(piece)
                if field == "thinking":
                    yield Reasoning(piece)
                elif field == "text":
                    yield piece
            case "content_block_delta" if citation := event["delta"].get("citation"):
                block = self._blocks[event["index"]]
                block["citations"] = [*(block.get("citations") or ()), citation]
            case "content_block_start":
                yield from self._start(event["index"], event["content_block"])
            case "message_start":
                yield from self._count(event["message"].get("usage"))
            case "message_delta":
                self._stop |= {name: value for name, value in event["delta"].items() if value}
                yield from self._count(event.get("usage"))
            case "message":  # a whole reply
                for index, block in enumerate(event["content"]):
                    yield from self._start(index, block)
                self._stop = event
                yield from self._count(event.get("usage"))
            case _ if event.get("error"):
                raise http_error(self.request.model.name, None, json.dumps(event))

    def _start(self, index: int, block: Json) -> Iterator[Chunk]:
        earlier = [each["type"] for each in (*self._before_pause, *self._blocks.values())]
        if block["type"] == "text" and "text" in earlier and earlier[-1] != "text":
            yield "\n\n"  # the words before a search and after it are paragraphs of their own
        self._blocks[index] = block
        if block.get("thinking"):
            yield Reasoning(block["thinking"])
        yield block.get("text", "")

    def resume(self) -> bool:
        """Whether the server has paused the reply. If so, the next `body` asks for the rest."""
        if self._stop.get("stop_reason") != "pause_turn" or len(self._earlier_usages) == MOST_PAUSES:
            return False
        self._before_pause = self._whole_blocks()
        self._earlier_usages.append(self._tokens())
        self._blocks = {}
        self._usage = {}
        self._stop = {}
        return True

    def end(self, *, closed: bool = False) -> Iterator[Chunk]:
        name = self.request.model.name
        reason = self._stop.get("stop_reason")
        if not (closed or reason):
            raise ProviderError(f"{name} ended its stream early.", retry=True)
        if reason and reason not in GOOD_ENDINGS:
            explanation = (self._stop.get("stop_details") or {}).get("explanation") or ""
            yield ChatCompletions.cut_short(name, reason, explanation)
            return
        blocks = self._whole_blocks()
        for block in blocks:
            if block["type"] == "tool_use":
                arguments = block.pop("partial_json", "") or json.dumps(block.get("input") or {})
                yield ToolCall(block["id"], block["name"], arguments)
            for citation in block.get("citations") or ():
                if citation.get("url"):
                    yield Source(citation["url"], citation.get("title") or "")
        kinds = {block["type"] for block in blocks}
        # Thinking and searches must come back unchanged, and in their place among the calls.
        signed = "tool_use" in kinds and kinds - {"tool_use", "text"}
        yield Finish(echo={"content": blocks} if signed else None)

    def _whole_blocks(self) -> list[Json]:
        for (index, field), pieces in self._pieces.items():
            self._blocks[index][field] = (self._blocks[index].get(field) or "") + "".join(pieces)
        self._pieces = {}
        for block in self._blocks.values():
            if block["type"] != "tool_use" and (arguments := block.pop("partial_json", "")):
                block["input"] = json.loads(arguments)
        return [*self._before_pause, *self._blocks.values()]

    def _count(self, usage: Json | None) -> Iterator[Usage]:
        self.searches -= self._searches_counted()
        self._usage |= {name: count for name, count in (usage or {}).items() if count}
        self.searches += self._searches_counted()
        if self._usage:
            yield Usage(*map(sum, zip(self._tokens(), *self._earlier_usages, strict=True)))

    def _searches_counted(self) -> int:
        return int(self._usage.get("server_tool_use", {}).get("web_search_requests") or 0)

    def _tokens(self) -> Usage:
        read = self._usage.get("cache_read_input_tokens", 0)
        written = self._usage.get("cache_creation_input_tokens", 0)
        fresh = self._usage.get("input_tokens", 0)
        return Usage(fresh + read + written, self._usage.get("output_tokens", 0), read, written)


def _messages(request: Request, cache: CacheMarks) -> list[Json]:
    messages: list[Json] = []
    for index, message in enumerate(request.messages):
        role = "assistant" if message.role == "assistant" else "user"
        content = cache.content(index, _content(message))
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += content
        else:
            messages.append({"role": role, "content": content})
    return messages


def _content(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.call_id, "is_error": bool(message.error)}
        return [result | {"content": [*map(_attachment, message.attachments), *_text(message.text)]}]
    calls = (
        {"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call.arguments)}
        for call in message.tool_calls
    )
    if message.echo and "content" in message.echo:
        blocks = _without_blanks(message.echo["content"])
        return [next(calls) if block["type"] == "tool_use" else block for block in blocks]
    return [*map(_attachment, message.attachments), *_text(message.text), *calls]


@lru_cache(1024)  # every round sends each earlier call again
def _input(arguments: str) -> Json:
    """A call's arguments as the object that Claude demands. A client's history may hold broken ones."""
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(arguments), dict):
            return data
    return {"INVALID_JSON": arguments}


def _without_blanks(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _attachment(file: Attachment) -> Json:
    from base64 import b64encode

    source = {"type": "base64", "media_type": file.media_type, "data": b64encode(file.data).decode()}
    return {"type": "image" if file.media_type.startswith("image/") else "document", "source": source}
