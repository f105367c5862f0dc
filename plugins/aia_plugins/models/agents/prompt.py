"""A whole request as one prompt, since a new session of an agent takes no history."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from typing import Any

from aia import Attachment, Message, ProviderError, Request, tagged

from .recipes import SERVER

_SETTING = (
    "You are answering through AIA, a terminal assistant. The conversation so far follows in tags, "
    "with your own earlier replies, calls and their results. Write your next reply, without those tags. "
    "Your working directory is an empty folder that has nothing to do with the user: do not mention it."
)
_WITH_TOOLS = (
    f"Use only the tools of the MCP server `{SERVER}`: a call of any other ends your answer. They work in "
    "the user's workspace, not in your working directory, and relative paths start there. "
    "No sandbox or read-only mode of yours applies to them, since AIA asks the user where it must."
)
_WITHOUT_TOOLS = "Call no tool: that would end your answer."


def prompt_for(request: Request, *, takes_images: bool) -> list[dict[str, Any]]:
    """It starts with a tag, since agents take a leading `/word` for a command of their own."""
    blocks = []
    parts = [_element("setting", f"{_SETTING}\n{_WITH_TOOLS if request.tools else _WITHOUT_TOOLS}")]
    if request.system:
        parts.append(_element("instructions", request.system))
    for message in request.messages:
        parts += _elements(message)
        for file in message.attachments:
            if takes_images and file.media_type.startswith("image/"):
                blocks += [_text([*parts, f"[{file.name}]"]), _image(file)]
                parts = []
            elif message.role == "user":
                raise ProviderError(f"{request.model.name} cannot take {file.name} ({file.media_type}).")
            else:
                parts.append(f"[{file.name} is {file.media_type}, which cannot be shown.]")
    return [*blocks, _text(parts)] if parts else blocks


def _elements(message: Message) -> Iterator[str]:
    if message.role == "tool":
        yield _element("failure" if message.error else "result", message.text, call=message.call_id)
    elif message.text:
        yield _element("user" if message.role == "user" else "reply", message.text)
    for call in message.tool_calls:
        yield _element("call", call.arguments, id=call.id, tool=call.name)


def _element(tag: str, text: str, **attributes: str) -> str:
    """The text in a tag that it cannot close, so that no file or page can pass for the user's words."""
    if f"</{tag}" in text.lower():
        import hashlib

        tag = f"{tag}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    return tagged(tag, text, **attributes)


def _text(parts: list[str]) -> dict[str, Any]:
    return {"type": "text", "text": "\n\n".join(parts)}


def _image(file: Attachment) -> dict[str, Any]:
    return {"type": "image", "mimeType": file.media_type, "data": base64.b64encode(file.data).decode()}
