"""A session's state as the database holds it, with no secret in it, and back."""

from __future__ import annotations

import json
from typing import Any

from aia import Attachment, Message, Model, RequestEnded, Session, ToolCall, Usage


def safe(session: Session, text: str) -> str:
    return session.secrets.redact(text).encode(errors="replace").decode()


def dump(session: Session, value: Any) -> str:
    return json.dumps(_redacted(session, value), separators=(",", ":"))


def _redacted(session: Session, value: Any) -> Any:
    if isinstance(value, str):
        return session.secrets.redact(value)
    if isinstance(value, dict):
        return {name: _redacted(session, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(session, item) for item in value]
    return value


def message_details(session: Session, message: Message) -> str:
    # A server refuses signed reasoning that was altered, so one with a secret in it goes altogether.
    intact = dump(session, message.echo) == json.dumps(message.echo, separators=(",", ":"))
    details = {
        "robot": message.robot,
        "seat": message.seat,
        "model": message.model,
        "tool_calls": [call._asdict() for call in message.tool_calls],
        "call_id": message.call_id,
        "error": message.error,
        "echo": message.echo if intact else None,
    }
    return dump(session, {name: value for name, value in details.items() if value})


def as_message(role: Any, text: str, details: str, attachments: tuple[Attachment, ...]) -> Message:
    fields = json.loads(details)
    calls = tuple(ToolCall(**call) for call in fields.pop("tool_calls", ()))
    return Message(role, text, attachments, tool_calls=calls, **fields)


def request_details(session: Session, request: RequestEnded) -> str:
    details = {
        "robot": request.robot,
        "model": request.model._asdict(),
        "usage": request.usage and request.usage._asdict(),
        "seconds": round(request.seconds, 3),
        "error": request.error,
    }
    return dump(session, details)


def as_request(details: str) -> RequestEnded:
    fields = json.loads(details)
    model, usage = Model(**fields.pop("model")), fields.pop("usage")
    return RequestEnded(model=model, usage=usage and Usage(**usage), **fields)
