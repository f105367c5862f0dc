"""What a server refuses that a request can do without. It is learnt from the error, and then left out."""

from __future__ import annotations

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from aia import Attachment, ProviderError, Request, TooLong
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.profiles import Profile, fingerprint
from aia_plugins.models._shared.quirks import RANDOMNESS

Json = dict[str, Any]

SETTINGS = (*RANDOMNESS, "tool_choice", "parallel_tool_calls", "strict")
NOT_TAKEN = (
    r"unsupported|not support|n't support|unknown|unrecognized|not permitted|not allowed|unexpected"
    r"|deprecated|must be verified|extra.forbidden|not implemented|only (\S+ is )?allowed|incompatible"
)
FIELDS = {
    "stream_options": r"stream_options|include_usage",
    "eager_input_streaming": r"eager_input_streaming",
    "summary": r"reasoning.summar",
    "reasoning_effort": r"reasoning.effort|support thinking",
    **{name: name for name in SETTINGS},
    "tools": r"support tools|tools? (use |calling )?(is|are) not supported",
    "stream": r"\bstream(ing)?\b",
}
"""Each field, and how errors name it."""


class Part(NamedTuple):
    """A part of a request. With `values`, only those are meant."""

    name: str
    values: tuple[str, ...] = ()


def refused_part(error: ProviderError, adapted: AdaptedRequest, body: Json, known: set[Part]) -> Part | None:
    """What the error complains of, if that was sent and is not `known` to be refused already."""
    if error.status in (None, 429) or isinstance(error, TooLong):
        return None
    return next((part for part in _suspects(error, adapted, body) if part not in known), None)


def _suspects(error: ProviderError, adapted: AdaptedRequest, body: Json) -> Iterator[Part]:
    """The least that could be meant comes first."""
    request = adapted.request

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, error.body, re.IGNORECASE))

    if error.status in (404, 405, 501) and "input" in body and not says("model"):
        yield Part("responses")
    if error.status == 400 and says("encrypted"):
        yield Part("encrypted_content")  # it was made for another account
    is_signed = adapted.profile.binds_thinking and any(message.echo for message in request.messages)
    if error.status == 400 and is_signed and says("signature"):
        yield Part("signatures", (str(adapted.profile.refused_signatures + 1),))
    if error.status in (400, 422, 501) and says(NOT_TAKEN):
        if adapted.profile.cache and says("prompt_cache|cache_control"):
            yield Part("cache")
        if adapted.effort and says("effort") and says(rf"['`\"]{adapted.effort}\\?['`\"]"):
            yield Part("levels", (adapted.effort,))
        if adapted.effort and request.tools and says("effort") and says("tools"):
            yield Part("effort beside tools")
        sent = json.dumps({name: value for name, value in body.items() if name not in ("messages", "input")})
        yield from (Part(name) for name, words in FIELDS.items() if f'"{name}":' in sent and says(words))
    if says("image|multimodal") and (files := _refused_files(error.body, request, body)):
        yield Part("files", tuple(map(fingerprint, files)))


def _refused_files(text: str, request: Request, body: Json) -> list[Attachment]:
    """The file from a tool that the error points to, or else those of the last round that has any."""
    rounds = groupby(request.messages, lambda message: message.role == "tool")
    files = [
        [file for each in results for file in each.attachments] for is_tool, results in rounds if is_tool
    ]
    if place := re.search(r"messages((?:\.\w+)+)\.source", text):  # as Claude names it
        block: Any = body["messages"]
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            for step in place[1].split(".")[1:]:
                block = block[int(step)] if step.isdigit() else block.get(step, block)
            data = b64decode(block["source"]["data"])
            return [file for each in files for file in each if file.data == data][:1]
    return next(filter(None, reversed(files)), [])


def narrowed_profile(profile: Profile, request: Request, parts: set[Part]) -> Profile:
    """The profile without the user's settings that were refused, so that the user is told of them."""
    refused = {part.name for part in parts}

    def values(name: str) -> list[str]:
        return [value for part in parts if part.name == name for value in part.values]

    profile = profile._replace(
        refuses=(*profile.refuses, *refused.intersection(SETTINGS), *values("levels")),
        refused_files=frozenset(values("files")),
        refused_signatures=len(values("signatures")),
    )
    if levels := values("levels"):
        profile = profile._replace(efforts=tuple(level for level in profile.levels if level not in levels))
    if "reasoning_effort" in refused or (request.tools and "effort beside tools" in refused):
        profile = profile._replace(efforts=())
    if "tools" in refused:
        profile = profile._replace(tools=False)
    if "cache" in refused:
        profile = profile._replace(cache=None)
    return profile


def leave_out(body: Json, parts: set[Part]) -> None:
    """Takes out the refused fields that AIA added by itself."""
    refused = {part.name for part in parts}
    if refused & {"stream", "stream_options"}:
        body.pop("stream_options", None)
    if "stream" in refused:
        body.pop("stream")
    if "eager_input_streaming" in refused:
        for tool in body.get("tools", ()):
            tool.pop("eager_input_streaming", None)
    if "summary" in refused:
        body.get("reasoning", {}).pop("summary", None)
    if "encrypted_content" in refused and "input" in body:
        items = (item for item in body["input"] if item.get("type") not in ("reasoning", "web_search_call"))
        body["input"] = [_without_tie_to_reasoning(item) for item in items]


def _without_tie_to_reasoning(item: Json) -> Json:
    """The server demands the reasoning of any item whose id it knows."""
    if item.get("type") == "message":
        return {"role": "assistant", "content": item["content"][0]["text"]}
    return {name: value for name, value in item.items() if name != "id"}
