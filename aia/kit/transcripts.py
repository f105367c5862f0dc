"""A conversation for people to read, as Markdown, and for programs, as data. Neither holds a key."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from aia.kit.accounting import total_price
from aia.kit.fences import fenced
from aia.kit.turn_json import draft_json, source_json

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.messages import Draft, Message, Transcript


def unabridged(transcript: Transcript) -> Transcript:
    """The conversation, with the messages that each summary stands for put before it."""
    backwards = []
    unread = list(transcript)
    while unread:
        backwards.append(unread.pop())
        unread += backwards[-1].replaces
    return tuple(reversed(backwards))


def message_markdown(session: Session, message: Message) -> str:
    """The message under its author's name. A user's message is followed by the drafts of its turn."""
    text = "\n\n".join(filter(None, _blocks(message)))
    drafts = [draft_markdown(session, draft) for draft in message.drafts]
    return "\n\n".join([session.secrets.redact(text), *drafts])


def draft_markdown(session: Session, draft: Draft) -> str:
    """The draft under its robot, model, time and cost."""
    dollars = total_price(session, draft.requests)
    cost = "cost N/A" if dollars is None else f"${dollars:.6f}"
    blocks = [
        f"### Draft: {draft.robot} [{draft.model}] ({draft.seconds:.1f}s, {cost})",
        draft.text.strip("\n"),
    ]
    if draft.error:
        blocks.append(f"*Failed: {draft.error}*")
    return session.secrets.redact("\n\n".join(filter(None, blocks)))


def _blocks(message: Message) -> Iterator[str]:
    if message.role == "tool":
        yield "### Tool result"
        yield fenced(message.text)
        return
    if message.role == "user":
        yield "## Summary" if message.replaces else "## You"
    else:
        yield f"## {message.robot} [{message.model}]"
    yield message.text.strip("\n")
    for attachment in message.attachments:
        yield f"*Attached: {attachment.name}*"
    for call in message.tool_calls:
        yield f"### Tool call: {call.name}"
        yield fenced(call.arguments, "json")
    if message.sources:
        yield "Sources:\n" + "\n".join(f"- {source.label}" for source in message.sources)
    if message.error:
        yield f"*Incomplete: {message.error}*"


def message_json(session: Session, message: Message) -> dict[str, Any]:
    """The message's role and text, and those of its other fields that are set."""
    details = {
        "time": message.time and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(message.time)),
        "robot": message.robot,
        "model": message.model,
        "mode": message.mode,
        "summary": bool(message.replaces),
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
