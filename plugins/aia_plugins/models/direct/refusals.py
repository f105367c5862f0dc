"""What a server refuses that a request can do without. It is learnt from the error, and then left out."""

from __future__ import annotations

import json
import re
from typing import Any

from aia import ProviderError, Request
from aia_plugins.models._shared.profiles import Profile

Json = dict[str, Any]

SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty")
CALL_RULES = ("tool_choice", "parallel_tool_calls", "strict")
NOT_TAKEN = (
    r"unsupported|not support|n't support|unknown|unrecognized|not permitted|not allowed|unexpected"
    r"|deprecated|must be verified|extra.forbidden|not implemented|only allowed|incompatible"
)
FIELDS = {
    "stream_options": r"stream_options|include_usage",
    "eager_input_streaming": r"eager_input_streaming",
    "summary": r"reasoning.summar",
    "reasoning_effort": r"reasoning.effort|support thinking",
    **{name: name for name in (*SAMPLING, *CALL_RULES)},
    "tools": r"support tools|tools? (use |calling )?(is|are) not supported",
    "stream": r"\bstream(ing)?\b",
}
"""Each field, and how errors name it."""


def refused_part(error: ProviderError, request: Request, body: Json, known: set[str]) -> str | None:
    """What the error complains of, if that was sent and is not `known` to be refused already."""
    status = error.status
    text = error.body
    parts = []
    if status in (404, 405, 501) and "input" in body and "model" not in text.lower():
        parts.append("responses")
    if status == 400 and "encrypted" in text:
        parts.append("encrypted_content")  # it was made for another account
    if status in (400, 422, 501) and re.search(NOT_TAKEN, text, re.IGNORECASE):
        sent = json.dumps({name: value for name, value in body.items() if name not in ("messages", "input")})
        for field, pattern in FIELDS.items():
            if f'"{field}":' in sent and re.search(pattern, text, re.IGNORECASE):
                parts.append(field)
    has_tool_files = any(message.attachments for message in request.messages if message.role == "tool")
    if has_tool_files and status not in (None, 429) and re.search("image|multimodal", text, re.IGNORECASE):
        parts.append("images")
    return next((part for part in parts if part not in known), None)


def narrowed_profile(profile: Profile, refused: set[str]) -> Profile:
    """The profile without the user's settings that were refused, so that the user is told of them."""
    profile = profile._replace(refuses=(*profile.refuses, *refused.intersection((*SAMPLING, *CALL_RULES))))
    if "reasoning_effort" in refused:
        profile = profile._replace(efforts=())
    if "tools" in refused:
        profile = profile._replace(tools=False)
    if "images" in refused:
        profile = profile._replace(images=False, pdfs=False)
    return profile


def leave_out(body: Json, refused: set[str]) -> None:
    """Takes out the refused fields that AIA added by itself."""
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
