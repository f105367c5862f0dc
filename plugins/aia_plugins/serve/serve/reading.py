"""A client's chat completions request, read as data. Nothing in it names a file or an address."""

from __future__ import annotations

import base64
import json
from typing import Any, NamedTuple, TypeVar

from aia import Attachment, Material, Message, Tool, ToolCall, ToolUse, Transcript, shorten

from .refusals import Refusal

T = TypeVar("T")
Json = dict[str, Any]

_SETTINGS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "frequency_penalty": "frequency_penalty",
    "presence_penalty": "presence_penalty",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "reasoning_effort": "effort",
}
_EFFORTS = {"minimal": "low", "xhigh": "max"}
_UNSUPPORTED = ("logprobs", "logit_bias", "audio", "functions", "web_search_options")


class Question(NamedTuple):
    """All that a request asks."""

    model: str
    system: str
    messages: Transcript
    settings: Json
    schema: Json | None
    tools: tuple[Tool, ...]
    must_call: bool
    stop: list[str]
    streams: bool
    wants_usage: bool


def read_question(data: bytes) -> Question:
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not JSON: {error}.") from None
    body = _checked(body, dict, "The body")
    for field in _UNSUPPORTED:
        if body.get(field):
            raise Refusal(400, f"`{field}` is not supported.", "unsupported_parameter")
    if body.get("n") not in (None, 1):
        raise Refusal(400, "`n` must be 1.", "unsupported_parameter")
    system, messages = _conversation(_objects(body, "messages"))
    tools, must_call = _tools(body)
    stop = body.get("stop") or []
    return Question(
        model=_checked(body.get("model"), str, "`model`"),
        system=system,
        messages=messages,
        settings=_settings(body),
        schema=_schema(_optional(body, "response_format", dict)),
        tools=tools,
        must_call=must_call,
        stop=[_checked(each, str, "`stop`") for each in (stop if isinstance(stop, list) else [stop]) if each],
        streams=_optional(body, "stream", bool),
        wants_usage=bool(_optional(body, "stream_options", dict).get("include_usage")),
    )


def _checked(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        wanted = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}[kind]
        raise Refusal(400, f"{name} must be {wanted}.")
    return value


def _optional(holder: Json, field: str, kind: type[T]) -> T:
    return kind() if holder.get(field) is None else _checked(holder[field], kind, f"`{field}`")


def _objects(holder: Json, field: str) -> list[Json]:
    return [_checked(each, dict, f"Each of `{field}`") for each in _optional(holder, field, list)]


def _settings(body: Json) -> Json:
    settings = {key: body[field] for field, key in _SETTINGS.items() if body.get(field) is not None}
    if "effort" in settings:
        settings["effort"] = _EFFORTS.get(str(settings["effort"]), settings["effort"])
    return settings


def _conversation(given: list[Json]) -> tuple[str, Transcript]:
    """The system prompt, and the other messages."""
    system = []
    messages = []
    for each in given:
        role = each.get("role")
        text, attachments = _content(each)
        if role in ("system", "developer"):
            system.append(text)
        elif role == "user":
            messages.append(Message("user", text, attachments))
        elif role == "assistant":
            messages.append(
                Message("assistant", text, tool_calls=tuple(map(_call, _objects(each, "tool_calls"))))
            )
        elif role == "tool":
            messages.append(Message("tool", text, attachments, call_id=_optional(each, "tool_call_id", str)))
        else:
            raise Refusal(400, f"'{shorten(str(role))}' is no role of a message.")
    if not any(each.role == "user" and (each.text.strip() or each.attachments) for each in messages):
        raise Refusal(400, "`messages` needs a message from the user.")
    return "\n\n".join(system), tuple(messages)


def _content(message: Json) -> Material:
    if isinstance(message.get("content"), str):
        return Material(message["content"])
    texts = []
    attachments = []
    for part in _objects(message, "content"):
        kind = part.get("type")
        if kind in ("text", "refusal"):
            texts.append(_optional(part, kind, str))
        elif kind == "image_url":
            attachments.append(_attachment("image", _optional(part, kind, dict).get("url")))
        elif kind == "file":
            file = _optional(part, kind, dict)
            attachments.append(_attachment(_optional(file, "filename", str) or "file", file.get("file_data")))
        else:
            raise Refusal(400, f"Content of the type '{shorten(str(kind))}' is not supported.")
    return Material("\n\n".join(texts), tuple(attachments))


def _attachment(name: str, url: object) -> Attachment:
    head, _, encoded = str(url).partition(";base64,")
    if not (head.startswith("data:") and encoded):
        raise Refusal(400, "Send an image or a file as a base64 `data:` URL. The server fetches no address.")
    try:
        return Attachment(name, head.removeprefix("data:"), base64.b64decode(encoded))
    except ValueError:
        raise Refusal(400, f"The base64 of {shorten(name)} is broken.") from None


def _call(given: Json) -> ToolCall:
    function = _optional(given, "function", dict)
    arguments = _optional(function, "arguments", str) or "{}"
    return ToolCall(_optional(given, "id", str), _optional(function, "name", str), arguments)


def _tools(body: Json) -> tuple[tuple[Tool, ...], bool]:
    """The tools on offer, and whether one must be called."""
    tools = tuple(_tool(_optional(each, "function", dict)) for each in _objects(body, "tools"))
    choice = body.get("tool_choice") or "auto"
    if choice in ("auto", "none"):
        return (tools if choice == "auto" else ()), False
    if isinstance(choice, dict):
        tools = tuple(tool for tool in tools if tool.name == _optional(choice, "function", dict).get("name"))
    if not tools or not (choice == "required" or isinstance(choice, dict)):
        raise Refusal(400, "`tool_choice` names none of `tools`.")
    return tools, True


def _tool(function: Json) -> Tool:
    name = _checked(function.get("name"), str, "A tool's `function.name`")
    parameters = _optional(function, "parameters", dict) or {"type": "object", "properties": {}}
    return Tool(name, _optional(function, "description", str), parameters, _run_by_the_client)


async def _run_by_the_client(use: ToolUse) -> None:
    raise Refusal(500, f"{use.tool.name} is the client's tool, which the server does not run.")


def _schema(response_format: Json) -> Json | None:
    kind = response_format.get("type", "text")
    if kind == "text":
        return None
    if kind == "json_object":
        return {"type": "object"}
    if kind != "json_schema":
        raise Refusal(400, "`response_format.type` must be text, json_object or json_schema.")
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    schema = _optional(_optional(response_format, "json_schema", dict), "schema", dict)
    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise Refusal(
            400, f"The schema is broken at {error.json_path}: {shorten(error.message, 200)}."
        ) from None
    return schema
