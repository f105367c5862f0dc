"""/export: the conversation as a Markdown or JSON file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path

from aia import AiaError, Directive, Message, Session, hookimpl, unquoted, write_whole


async def export(session: Session, args: str) -> None:
    name = unquoted(args)
    if not name:
        raise AiaError("/export needs a file's name, as in /export chat.md or /export chat.json.")
    if not session.transcript:
        raise AiaError("There is no conversation to export yet.")
    path, ours = Path(os.path.realpath(os.path.expanduser(name))), session.state("export", set[Path])
    if os.path.exists(path) and path not in ours:
        if not path.is_file():
            raise AiaError(f"Cannot write {name}: it is not a file.")
        if await session.choose(f"{name} exists. Replace it?", "yn", "n") != "y":
            raise AiaError(f"{name} exists, and is left as it was. Name another file.")
    system = await session.robot().system_prompt()
    text = (_json if path.suffix.lower() == ".json" else _markdown)(session, system)
    try:
        write_whole(path, text.encode(errors="replace"))
    except OSError as error:
        raise AiaError(f"Cannot write {name}: {error.strerror}.") from None
    ours.add(path)
    session.show(f"Conversation exported to {name}.")


def _markdown(session: Session, system: str) -> str:
    blocks = ["## System", system] if system else []
    for message in session.transcript:
        blocks += _blocks(message)
    return session.secrets.redact("\n\n".join(filter(None, blocks))) + "\n"


def _blocks(message: Message) -> Iterator[str]:
    if message.role == "tool":
        yield from ("### Tool result", _fenced(message.text))
        return
    yield "## You" if message.role == "user" else f"## {message.robot} [{message.model}]"
    yield message.text.strip("\n")
    yield from (f"*Attached: {attachment.name}*" for attachment in message.attachments)
    for call in message.tool_calls:
        yield from (f"### Tool call: {call.name}", _fenced(call.arguments, "json"))
    if message.error:
        yield f"*Incomplete: {message.error}*"


def _fenced(text: str, language: str = "") -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _json(session: Session, system: str) -> str:
    redact = session.secrets.redact
    messages = []
    for message in session.transcript:
        details = {
            "robot": message.robot,
            "model": message.model,
            "attachments": [attachment.name for attachment in message.attachments],
            "tool_calls": [{**c._asdict(), "arguments": redact(c.arguments)} for c in message.tool_calls],
            "call_id": message.call_id,
            "error": redact(message.error),
        }
        present = {name: value for name, value in details.items() if value}
        messages.append({"role": message.role, "text": redact(message.text), **present})
    return json.dumps({"system": redact(system), "messages": messages}, indent=2, ensure_ascii=False) + "\n"


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Write the conversation to a file: Markdown, or JSON if its name ends in .json"
    return [Directive("export", help, export, usage="FILE")]
