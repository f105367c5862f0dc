"""A conversation and a schema, as a request for chat completions holds them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aia.kit.unopened_thinking import without_thinking
from aia.spec.messages import Attachment, Message, Transcript

Json = dict[str, Any]
Amend = Callable[[int, Any], Any]

REASONING_FIELDS = ("reasoning_content", "reasoning_details", "thinking_blocks")


def wire_messages(messages: Transcript, with_reasoning: bool, amend: Amend) -> Iterator[Json]:
    numbered = list(_with_results_as_text(messages))
    asked = max(at for at, (_, message) in enumerate(numbered) if message.role == "user")
    for at, (index, message) in enumerate(numbered):
        wire = _message(message, in_running_loop=at > asked)
        if index is not None:
            wire["content"] = amend(index, wire["content"])
        if with_reasoning and message.role == "assistant":
            wire["reasoning_content"] = (message.echo or {}).get("reasoning_content", "")
        yield wire


def _with_results_as_text(messages: Transcript) -> Iterator[tuple[int | None, Message]]:
    """A tool's result can hold only text, so its files follow in a message that has no index."""
    files: list[Attachment] = []
    for at, message in enumerate(messages, start=1):
        yield at - 1, message
        if message.role == "tool":
            files += message.attachments
        if files and (at == len(messages) or messages[at].role != "tool"):
            # Roles must alternate.
            yield None, Message("assistant", "(I will look at the files that came back.)")
            names = ", ".join(file.name for file in files)
            yield None, Message("user", f"(These came from your tool calls: {names}. Go on.)", tuple(files))
            files = []


def _message(message: Message, *, in_running_loop: bool) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    wire: Json = {"role": message.role, "content": message.text}
    if message.role == "assistant":
        wire["content"] = without_thinking(message.text)
    if message.attachments:
        words = [{"type": "text", "text": message.text}] if message.text.strip() else []
        wire["content"] = [*map(_attachment, message.attachments), *words]
    if message.tool_calls:
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_calls and message.echo:
        # A signature is refused once anything before it has changed, as it may have between turns.
        # A provider that notes what one is bound to has checked that itself.
        is_valid = in_running_loop or "bound_to" in message.echo
        kept = (*REASONING_FIELDS, "extra_content") if is_valid else ("reasoning_content",)
        wire |= {field: value for field, value in message.echo.items() if field in kept}
        for call, extra in zip(wire["tool_calls"], wire.pop("extra_content", ()), strict=False):
            if extra:
                call["extra_content"] = extra
    return wire


def data_url(file: Attachment) -> str:
    from base64 import b64encode

    return f"data:{file.media_type};base64,{b64encode(file.data).decode()}"


def _attachment(file: Attachment) -> Json:
    url = data_url(file)
    if file.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": file.name.rpartition("/")[2], "file_data": url}}


def is_strict(schema: Any) -> bool:
    """Whether strict mode takes the schema: plain keywords, and closed objects with nothing optional."""
    plain = {"type", "title", "description", "enum", "minimum", "maximum", "minItems", "maxItems"}
    if not isinstance(schema, Mapping) or not isinstance(schema.get("type"), str):
        return False
    others = schema.keys() - plain
    if schema["type"] == "array":
        return others == {"items"} and is_strict(schema["items"])
    if schema["type"] == "object":
        return (
            others == {"properties", "required", "additionalProperties"}
            and schema["additionalProperties"] is False
            and set(schema["required"]) == set(schema["properties"])
            and all(map(is_strict, schema["properties"].values()))
        )
    return not others
