"""Messages and requests as the database holds them, with no secret in them, and back."""

from __future__ import annotations

import json
import sqlite3
from typing import Any

from aia import (
    Attachment,
    Draft,
    Message,
    Model,
    RequestEnded,
    Session,
    Source,
    ToolCall,
    Usage,
    redacted,
)

Fields = dict[str, Any]


def safe(session: Session, text: str) -> str:
    return session.secrets.redact(text).encode(errors="replace").decode()


def dump(session: Session, value: Any) -> str:
    return json.dumps(redacted(session, value), separators=(",", ":"))


def insert(
    db: sqlite3.Connection,
    session: Session,
    chat: int,
    message: Message,
    *,
    parent: int | None = None,
    replaces: int | None = None,
    step: str | None = None,
) -> int:
    """Adds a message, and returns its row. `replaces` is the last row of what a summary stands for."""
    values = (
        chat,
        parent,
        message.role,
        _details(session, message, replaces),
        safe(session, message.text),
        step,
    )
    row = db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0
    db.executemany(
        "INSERT INTO attachments VALUES (NULL, ?, ?, ?, ?)",
        [(row, safe(session, name), kind, data) for name, kind, data in message.attachments],
    )
    return row


def _details(session: Session, message: Message, replaces: int | None) -> str:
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
        "time": message.time,
        "sources": [source._asdict() for source in message.sources],
        "drafts": [_draft_fields(draft) for draft in message.drafts],
        "original": message.original,
        "replaces": replaces,
        "mode": message.mode,
        "written": message.written,
        "aside": message.aside,
        "keeps": message.keeps,
        "pinned": message.pinned,
        "resumes": message.resumes,
    }
    return dump(session, {name: value for name, value in details.items() if value})


def as_message(role: Any, text: str, attachments: tuple[Attachment, ...], fields: Fields) -> Message:
    calls = tuple(ToolCall(**call) for call in fields.pop("tool_calls", ()))
    sources = tuple(Source(**source) for source in fields.pop("sources", ()))
    drafts = tuple(map(_as_draft, fields.pop("drafts", ())))
    return Message(role, text, attachments, tool_calls=calls, sources=sources, drafts=drafts, **fields)


def _draft_fields(draft: Draft) -> Fields:
    return draft._asdict() | {"requests": [request_fields(request) for request in draft.requests]}


def _as_draft(fields: Fields) -> Draft:
    requests = tuple(map(as_request, fields.pop("requests")))
    return Draft(requests=requests, **fields)


def request_fields(request: RequestEnded) -> Fields:
    return {
        "robot": request.robot,
        "model": request.model._asdict(),
        "usage": request.usage and request.usage._asdict(),
        "seconds": round(request.seconds, 3),
        "error": request.error,
        "time": request.time,
        "cost": request.cost,
        "turn": request.turn,
        **({"plan": request.plan} if request.plan else {}),
    }


def as_request(fields: Fields) -> RequestEnded:
    model = Model(**fields.pop("model"))
    usage = fields.pop("usage")
    return RequestEnded(model=model, usage=usage and Usage(**usage), **fields)
