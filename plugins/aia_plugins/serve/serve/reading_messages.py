"""The `messages` of a client's request, as a system prompt and a transcript."""

from __future__ import annotations

from aia import Attachment, Material, Message, ToolCall, Transcript, shorten, tagged
from aia_plugins.serve._shared import from_base64

from .fields import Fields, Json
from .refusals import Refusal

_CACHE_HINTS = ("cache_control", "prompt_cache_breakpoint")
"""AIA marks what is to be cached by itself."""
_BESIDE_AN_ANSWER = ("reasoning_content", "reasoning", "sources", "annotations", "provider_specific_fields")
"""What came with an earlier answer, and comes back from a client that returns the whole message."""


def read_messages(body: Fields) -> tuple[str, Transcript]:
    """The system prompt, and the other messages."""
    given = body.objects("messages")
    assistants = {each.get("name", str) for each in given if each.value("role") == "assistant"}
    system = []
    messages = []
    for each in given:
        role = each.required("role")
        text, attachments = _content(each)
        name = each.get("name", str)
        # A lone assistant is the model itself, which would copy a tag around its own words.
        if name and text and role != "tool" and (role != "assistant" or len(assistants) > 1):
            text = tagged("message", text, **{"from": name})
        if attachments and role not in ("user", "tool"):
            raise Refusal(400, f"`{each.path}` holds a file, which only a user or a tool can send.")
        if role in ("system", "developer"):
            system.append(text)
        elif role == "user":
            messages.append(Message("user", text, attachments))
        elif role == "assistant":
            messages.append(_answer(each, text))
        elif role == "tool":
            messages.append(Message("tool", text, attachments, call_id=each.required("tool_call_id")))
        else:
            raise Refusal(400, f"'{shorten(role)}' is no role of a message.", param=each.path_of("role"))
    asked = next((each for each in reversed(messages) if each.role == "user"), None)
    if not (asked and (asked.text.strip() or asked.attachments)):
        raise Refusal(400, "`messages` needs a message from the user, and the last must not be empty.")
    return "\n\n".join(system), tuple(messages)


def _content(message: Fields) -> Material:
    message.accept(*_CACHE_HINTS)
    if isinstance(content := message.value("content"), str):
        return Material(content)
    texts = []
    attachments = []
    for part in message.objects("content"):
        part.accept(*_CACHE_HINTS)
        kind = part.required("type")
        if kind in ("text", "refusal"):
            texts.append(part.get(kind, str))
        elif kind == "image_url":
            image = part.object(kind)
            image.only("detail", "auto", "high")
            attachments.append(_attachment("image", image.get("url", str)))
        elif kind == "file":
            file = part.object(kind)
            attachments.append(_attachment(file.get("filename", str) or "file", file.get("file_data", str)))
        else:
            raise Refusal(400, f"Content of the type '{shorten(kind)}' is not supported.", param=part.path)
    return Material("\n\n".join(texts), tuple(attachments))


def _attachment(name: str, url: str) -> Attachment:
    head, _, encoded = url.partition(";base64,")
    if not (head.startswith("data:") and encoded):
        raise Refusal(400, "Send an image or a file as a base64 `data:` URL. The server fetches no address.")
    try:
        return Attachment(name, head.removeprefix("data:"), from_base64(encoded))
    except ValueError:
        raise Refusal(400, f"The base64 of {shorten(name)} is broken.") from None


def _answer(message: Fields, text: str) -> Message:
    message.accept(*_BESIDE_AN_ANSWER, "parsed")
    refusal = message.get("refusal", str)
    calls = message.objects("tool_calls")
    signatures = list(map(_signature, calls))
    echo = {"extra_content": signatures} if any(signatures) else None
    text = "\n\n".join(filter(None, (text, refusal)))
    return Message("assistant", text, tool_calls=tuple(map(_call, calls)), echo=echo)


def _call(given: Fields) -> ToolCall:
    given.only("type", "function")
    given.accept("index")
    function = given.object("function")
    function.accept("parsed_arguments")
    return ToolCall(given.required("id"), function.required("name"), function.get("arguments", str) or "{}")


def _signature(call: Fields) -> Json | None:
    """Gemini's signature of a call, in the form in which Gemini gives it."""
    signature = call.object("extra_content").object("google").get("thought_signature", str)
    return {"google": {"thought_signature": signature}} if signature else None
