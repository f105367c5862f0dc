"""OpenAI's chat completions format, which most servers and libraries speak, for providers to build on."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from aia.base.errors import ProviderError
from aia.engine import structured
from aia.kit.http_errors import http_error
from aia.spec.messages import Attachment, Message, ToolCall
from aia.spec.provider import Chunk, Finish, Reasoning, Request, Usage

Json = dict[str, Any]

REASONING_FIELDS = ("reasoning_content", "reasoning_details", "thinking_blocks")
CUT_SHORT = {
    "length": "reached its token limit",
    "model_length": "filled its context",
    "content_filter": "was stopped by the provider's content filter",
    "error": "was stopped by an error at the provider",
    "abort": "was stopped by the server",
    "insufficient_system_resource": "was stopped by an overloaded server",
}


class ChatCompletions:
    """One exchange: send `body()`, pass each streamed chunk to `read`, and finish with `end`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._finish_reason = ""
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._echo: dict[str, list[Any]] = {}

    def body(self, *, describe_schema: bool = False) -> Json:
        """`describe_schema` is for a server that enforces a schema without showing it to the model."""
        request, instructions = self.request, self.request.system
        if describe_schema and request.schema is not None:
            instructions = f"{instructions}\n\n{structured.instructions(request.schema)}".lstrip()
        system = [{"role": "system", "content": instructions}] if instructions.strip() else []
        asked = max(at for at, message in enumerate(request.messages) if message.role == "user")
        messages = [_message(each, in_running_loop=at > asked) for at, each in enumerate(request.messages)]
        body = {
            "model": request.model.id,
            "messages": system + messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            **request.sampling,
        }
        if request.tools:
            functions = (
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in request.tools
            )
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.schema is not None:
            wanted = {"name": "answer", "schema": request.schema, "strict": _is_strict(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return body

    def read(self, chunk: Json) -> Iterator[Chunk]:
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            if thought := delta.get("reasoning_content") or delta.get("reasoning"):
                yield Reasoning(thought)
            content = delta.get("content") or delta.get("refusal") or ""
            if isinstance(content, str):
                yield content
            else:
                yield from _read_parts(content)
            for fragment in delta.get("tool_calls") or ():
                self._add_to_call(fragment)
            for field in REASONING_FIELDS:
                if delta.get(field):
                    self._echo.setdefault(field, []).append(delta[field])
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        if (usage := chunk.get("usage")) and usage.get("prompt_tokens"):
            yield _usage(usage)
        if chunk.get("error"):
            raise http_error(self.request.model.name, None, json.dumps(chunk))

    def end(self, *, closed: bool = False) -> Iterator[Chunk]:
        """`closed` says that the stream's closing event came, which makes up for a missing finish reason."""
        name = self.request.model.name
        if not (closed or self._finish_reason):
            raise ProviderError(f"{name} ended its stream early.", retry=True)
        if self._finish_reason in CUT_SHORT:
            yield Finish(f"{name} {CUT_SHORT[self._finish_reason]}.")
            return
        for call in self._calls:
            yield ToolCall(call["id"], call["name"], "".join(call["arguments"]) or "{}")
        echo: Json = {field: _joined(pieces) for field, pieces in self._echo.items()}
        if any(extras := [call.get("extra_content") for call in self._calls]):
            echo["extra_content"] = extras
        yield Finish(echo=echo or None)

    def _add_to_call(self, fragment: Json) -> None:
        # Some servers send no index, or the same one for every call, so a new id starts a call too.
        index, id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        call = self._call_at.get(index)
        if call is None or (function.get("name") and call["name"] and _differ(id, call["id"])):
            call = self._call_at[index] = {"id": "", "name": "", "arguments": []}
            self._calls.append(call)
        call["id"] = call["id"] or id or ""
        call["name"] = call["name"] or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call["arguments"].append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if fragment.get("extra_content"):
            call["extra_content"] = fragment["extra_content"]


def _differ(id: str | None, known: str) -> bool:
    """A fragment with no id goes on with a call that has one. Where no call has, each name is a new call."""
    return id != known if id else not known


def _message(message: Message, *, in_running_loop: bool) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    wire: Json = {"role": message.role, "content": message.text}
    if message.attachments:
        words = [{"type": "text", "text": message.text}] if message.text.strip() else []
        wire["content"] = [*map(_attachment, message.attachments), *words]
    if message.tool_calls:
        # A signature is refused once anything before it has changed, as it may have between turns.
        kept = (*REASONING_FIELDS, "extra_content") if in_running_loop else ("reasoning_content",)
        wire |= {field: value for field, value in (message.echo or {}).items() if field in kept}
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
        for call, extra in zip(wire["tool_calls"], wire.pop("extra_content", ()), strict=False):
            if extra:
                call["extra_content"] = extra
    return wire


def _attachment(file: Attachment) -> Json:
    from base64 import b64encode

    url = f"data:{file.media_type};base64,{b64encode(file.data).decode()}"
    if file.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": file.name.rpartition("/")[2], "file_data": url}}


def _is_strict(schema: Any) -> bool:
    """Whether strict mode takes the schema: plain keywords, and closed objects with nothing optional."""
    plain = {"type", "title", "description", "enum", "minimum", "maximum", "minItems", "maxItems"}
    if not isinstance(schema, Mapping) or not isinstance(schema.get("type"), str):
        return False
    others = schema.keys() - plain
    if schema["type"] == "array":
        return others == {"items"} and _is_strict(schema["items"])
    if schema["type"] == "object":
        return (
            others == {"properties", "required", "additionalProperties"}
            and schema["additionalProperties"] is False
            and set(schema["required"]) == set(schema["properties"])
            and all(map(_is_strict, schema["properties"].values()))
        )
    return not others


def _read_parts(parts: list[Json]) -> Iterator[Chunk]:
    """Content as a list of typed parts, which is how Mistral sends reasoning."""
    for part in parts:
        yield from (Reasoning(thought.get("text", "")) for thought in part.get("thinking", ()))
        yield part.get("text", "")


def _joined(pieces: list[Any]) -> Any:
    """A streamed field made whole: a text, or a list of blocks whose own texts came in pieces."""
    if isinstance(pieces[0], str):
        return "".join(pieces)
    blocks: list[Json] = []
    for part in (part for piece in pieces for part in piece):
        last = blocks[-1] if blocks else {}
        same = all(last.get(key) == part.get(key) for key in ("type", "index"))
        if blocks and same and not last.get("signature") and "data" not in last:
            texts = {
                key: last[key] + (part.get(key) or "")
                for key in ("text", "thinking", "summary")
                if last.get(key)
            }
            last |= part | texts
        else:
            blocks.append(dict(part))
    return blocks


def _usage(usage: Json) -> Usage:
    prompt, details = usage["prompt_tokens"], usage.get("prompt_tokens_details") or {}
    completion = usage.get("completion_tokens") or 0
    # Gemini and xAI bill reasoning as output, yet count it only in the total.
    output = max(completion, (usage.get("total_tokens") or 0) - prompt)
    return Usage(
        input=prompt,
        output=output,
        cache_read=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        cache_write=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0,
        reasoning=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        or output - completion,
    )
