"""A conversation as Markdown, with the session's keys hidden."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from aia.kit.accounting import cost_in_words
from aia.kit.fences import fenced

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.messages import Draft, Message

_HEADINGS = {"": "## You", "steering": "## You, meanwhile", "summary": "## {}'s summary", "note": "## AIA"}


def message_markdown(session: Session, message: Message) -> str:
    """The message under its author's name. A user's message is followed by the drafts of its turn."""
    text = "\n\n".join(filter(None, _blocks(message)))
    drafts = [draft_markdown(session, draft) for draft in message.drafts]
    return "\n\n".join([session.secrets.redact(text), *drafts])


def draft_markdown(session: Session, draft: Draft) -> str:
    """The draft under its robot, model, time and cost."""
    cost = cost_in_words(session, draft.requests, 6).replace("N/A", "cost N/A")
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
        yield "## Summary" if message.replaces else _HEADINGS[message.aside].format(message.robot)
    else:
        yield f"## {message.robot} [{message.model}]"
    yield "/continue" if message.resumes else message.text.strip("\n")
    for attachment in message.attachments:
        yield f"*Attached: {attachment.name}*"
    for call in message.tool_calls:
        yield f"### Tool call: {call.name}"
        yield fenced(call.arguments, "json")
    if message.sources:
        yield "Sources:\n" + "\n".join(f"- {source.label}" for source in message.sources)
    if message.error:
        yield f"*Incomplete: {message.error}*"
