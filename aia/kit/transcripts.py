"""A whole conversation, and its messages as JSON data with no keys in it."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from aia.kit.turn_json import draft_json, source_json

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.messages import Message, Transcript


def unabridged(transcript: Transcript) -> Transcript:
    """The conversation, with the messages that each summary stands for put before it."""
    backwards = []
    unread = list(transcript)
    while unread:
        backwards.append(unread.pop())
        unread += backwards[-1].replaces
    return tuple(reversed(backwards))


def message_json(session: Session, message: Message) -> dict[str, Any]:
    """The message's role and text, and those of its other fields that are set."""
    details = {
        "time": message.time and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(message.time)),
        "robot": message.robot,
        "model": message.model,
        "mode": message.mode,
        "summary": bool(message.replaces),
        "aside": message.aside,
        "attachments": [attachment.name for attachment in message.attachments],
        "tool_calls": [call._asdict() for call in message.tool_calls],
        "call_id": message.call_id,
        "error": message.error,
        "sources": [source_json(source) for source in message.sources],
        "drafts": [draft_json(session, draft) for draft in message.drafts],
    }
    present = {name: value for name, value in details.items() if value}
    fields: dict[str, Any] = redacted(session, {"role": message.role, "text": message.text, **present})
    return fields


def redacted(session: Session, data: Any) -> Any:
    """JSON data with the session's keys hidden in each of its texts."""
    if isinstance(data, str):
        return session.secrets.redact(data)
    if isinstance(data, dict):
        return {name: redacted(session, item) for name, item in data.items()}
    if isinstance(data, list | tuple):
        return [redacted(session, item) for item in data]
    return data
