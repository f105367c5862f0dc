"""Anthropic's messages format, with the same three steps as `ChatCompletions`."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from aia import (
    Attachment,
    Chunk,
    Finish,
    Message,
    ProviderError,
    Reasoning,
    Request,
    ToolCall,
    Usage,
    http_error,
)

Json = dict[str, Any]

CUT_SHORT = {
    "max_tokens": "reached its token limit",
    "model_context_window_exceeded": "filled its context",
    "refusal": "was stopped by the provider's content filter",
    "pause_turn": "was paused by the server",
}
CACHED = {"cache_control": {"type": "ephemeral"}}
PIECES = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Messages:
    def __init__(self, request: Request, max_output: int) -> None:
        self.request = request
        self.max_output = max_output
        self._stop_reason = ""
        self._usage: Json = {}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}

    def body(self) -> Json:
        request = self.request
        sampling = {name: value for name, value in request.sampling.items() if not name.endswith("_penalty")}
        if sampling.get("top_p") == 1:  # it changes nothing, yet Claude refuses it beside a temperature
            del sampling["top_p"]
        messages = _messages(request)
        body = {
            "model": request.model.id,
            "messages": messages,
            "stream": True,
            "max_tokens": self.max_output,
            **sampling,
        }
        system = _text(request.system)
        if system:
            body["system"] = system
        if request.tools:
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": {"type": "object", **tool.parameters},
                }
                for tool in request.tools
            ]
        if request.schema is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": narrowed(request.schema)}}
        if request.continues:
            for blocks in filter(None, (system, messages[-1]["content"])):
                blocks[-1] = blocks[-1] | CACHED
        return body

    def read(self, event: Json) -> Iterator[Chunk]:
        match event.get("type"):
            case "content_block_delta" if field := PIECES.get(event["delta"]["type"]):
                piece = event["delta"][field]
                self._pieces.setdefault((event["index"], field), []).append(piece)
                if field == "thinking":
                    yield Reasoning(piece)
                else:
                    yield piece if field == "text" else ""
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
                yield event["content_block"].get("text", "")
            case "message_start":
                yield from self._count(event["message"].get("usage"))
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason") or self._stop_reason
                yield from self._count(event.get("usage"))
            case "error":
                raise http_error(self.request.model.name, None, json.dumps(event))
            case _:
                yield ""

    def end(self, *, closed: bool = False) -> Iterator[Chunk]:
        name = self.request.model.name
        if not (closed or self._stop_reason):
            raise ProviderError(f"{name} ended its stream early.", retry=True)
        if self._stop_reason in CUT_SHORT:
            yield Finish(f"{name} {CUT_SHORT[self._stop_reason]}.")
            return
        for (index, field), pieces in self._pieces.items():
            self._blocks[index][field] = (self._blocks[index].get(field) or "") + "".join(pieces)
        blocks = list(self._blocks.values())
        for block in blocks:
            if block["type"] == "tool_use":
                arguments = block.pop("partial_json", "") or json.dumps(block.get("input") or {})
                yield ToolCall(block["id"], block["name"], arguments)
        kinds = {block["type"] for block in blocks}
        # Thinking must come back unchanged and in its place among the calls.
        signed = "tool_use" in kinds and kinds & {"thinking", "redacted_thinking"}
        yield Finish(echo={"content": blocks, "setting": _setting(self.request)} if signed else None)

    def _count(self, usage: Json | None) -> Iterator[Usage]:
        self._usage |= {name: count for name, count in (usage or {}).items() if count}
        if self._usage:
            read = self._usage.get("cache_read_input_tokens", 0)
            written = self._usage.get("cache_creation_input_tokens", 0)
            fresh, output = self._usage.get("input_tokens", 0), self._usage.get("output_tokens", 0)
            yield Usage(fresh + read + written, output, read, written)


def narrowed(schema: Any) -> Json | None:
    """The schema in the subset that structured output takes, or None if it has no such form.

    A bound that the subset lacks moves into the description. AIA checks the answer against the original.
    """
    if not isinstance(schema, Mapping) or not (schema.keys() & {"type", "enum"}):
        return None
    kept = {key: schema[key] for key in ("type", "title", "description", "enum", "required") if key in schema}
    bounds = {
        key: value
        for key, value in schema.items()
        if key.startswith(("min", "max")) or key in ("pattern", "format")
    }
    if bounds:
        kept["description"] = f"{schema.get('description', '')} {json.dumps(bounds)}".strip()
    if schema.get("type") == "array":
        kept["items"] = narrowed(schema.get("items"))
    elif schema.get("type") == "object":
        properties = {name: narrowed(part) for name, part in schema.get("properties", {}).items()}
        if not properties or None in properties.values() or schema.get("additionalProperties"):
            return None
        if not set(schema.get("required", ())) <= properties.keys():
            return None
        kept |= {"properties": properties, "additionalProperties": False}
    left_over = schema.keys() - kept.keys() - bounds.keys() - {"$schema", "default"}
    compound = isinstance(schema.get("type"), list) or any(
        isinstance(v, list | dict) for v in schema.get("enum", ())
    )
    return None if left_over or compound or None in kept.values() else kept


def _messages(request: Request) -> list[Json]:
    asked = max(at for at, message in enumerate(request.messages) if message.role == "user")
    messages: list[Json] = []
    for at, message in enumerate(request.messages):
        role = "assistant" if message.role == "assistant" else "user"
        # Thinking is refused if anything before it has changed, as much may have between turns.
        intact = at > asked and message.echo and message.echo.get("setting") == _setting(request)
        content = _content(message if intact else message._replace(echo=None))
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += content
        else:
            messages.append({"role": role, "content": content})
    return messages


def _setting(request: Request) -> int:
    """A checksum of what can change within a tool loop, as when a server's tools arrive late."""
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    return zlib.crc32(json.dumps([request.system, tools]).encode())


def _content(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.call_id, "is_error": bool(message.error)}
        return [result | {"content": _text(message.text)}]
    calls = (
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.tool_calls
    )
    if message.echo:
        return [
            next(calls) if block["type"] == "tool_use" else block
            for block in message.echo["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
    return [*map(_attachment, message.attachments), *_text(message.text), *calls]


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _attachment(file: Attachment) -> Json:
    from base64 import b64encode

    source = {"type": "base64", "media_type": file.media_type, "data": b64encode(file.data).decode()}
    return {"type": "image" if file.media_type.startswith("image/") else "document", "source": source}
