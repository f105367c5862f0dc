"""A client's chat completions request, read as data. Nothing in it names a file or an address."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import NamedTuple

from aia import Transcript

from .fields import Fields, Json, checked
from .reading_messages import read_messages
from .reading_tools import ClientTools, read_schema, read_tools
from .refusals import Refusal

_SETTINGS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "frequency_penalty": "frequency_penalty",
    "presence_penalty": "presence_penalty",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "reasoning_effort": "effort",
    "seed": "seed",
}
_EFFORTS = {"minimal": "low", "xhigh": "max"}
_NEUTRAL = {"temperature": 1, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
"""The values at which a model that takes no such setting does as asked."""
_ALWAYS_SO: dict[str, list[object]] = {
    "n": [1],
    "logprobs": [False],
    "top_logprobs": [0],
    "logit_bias": [{}],
    "modalities": [["text"]],
    "store": [False],
    "service_tier": ["auto", "default"],
    "verbosity": ["medium"],
}
"""Fields that AIA cannot vary, with the values that describe what it does."""
_LABELS = ("user", "safety_identifier", "metadata", "prompt_cache_key")


class Question(NamedTuple):
    """All that a request asks."""

    model: str
    system: str
    messages: Transcript
    settings: Json
    demands: dict[str, str]
    """The settings that every model must take, each with the field that asked for it."""
    schema: Json | None
    tools: ClientTools
    stop: list[str]
    streams: bool
    wants_usage: bool


def read_question(data: bytes, ignored: Collection[str]) -> Question:
    """Raises for a field that AIA would not act on, unless it is among `ignored`."""
    body = Fields(_parsed(data), ignored)
    body.accept(*_LABELS)
    for name, values in _ALWAYS_SO.items():
        body.only(name, *values)
    stream_options = body.object("stream_options")
    stream_options.only("include_obfuscation", False)
    system, messages = read_messages(body)
    settings, demands = _settings(body)
    question = Question(
        model=body.required("model"),
        system=system,
        messages=messages,
        settings=settings,
        demands=demands,
        schema=read_schema(body.object("response_format")),
        tools=read_tools(body),
        stop=_stop(body),
        streams=body.get("stream", bool),
        wants_usage=stream_options.get("include_usage", bool),
    )
    body.refuse_unread()
    return question


def _parsed(data: bytes) -> object:
    try:
        body = json.loads(data)
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # Python reads more than JSON
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 30) : error.end].encode(errors="backslashreplace").decode()
        raise Refusal(400, f"The body holds half of a character, at: {near}") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not JSON: {error}.") from None
    return body


def _settings(body: Fields) -> tuple[Json, dict[str, str]]:
    settings = {}
    demands = {}
    for field, key in _SETTINGS.items():
        if (value := body.value(field)) is None:
            continue
        settings[key] = _EFFORTS.get(str(value), value) if key == "effort" else value
        if value != _NEUTRAL.get(key):
            demands[key] = field
    return settings, demands


def _stop(body: Fields) -> list[str]:
    given = body.value("stop") or []
    return [checked(each, str, "stop") for each in (given if isinstance(given, list) else [given]) if each]
