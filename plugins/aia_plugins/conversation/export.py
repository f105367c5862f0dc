"""/export: the conversation as a Markdown or JSON file."""

from __future__ import annotations

import json
import os
from pathlib import Path

from aia import (
    AiaError,
    Directive,
    Session,
    hookimpl,
    message_json,
    message_markdown,
    unabridged,
    unquoted,
    write_whole,
)


async def export(session: Session, args: str) -> None:
    name = unquoted(args)
    if not name:
        raise AiaError("/export needs a file's name, as in /export chat.md or /export chat.json.")
    if not session.transcript:
        raise AiaError("There is no conversation to export yet.")
    system = session.secrets.redact(await session.robot().system_prompt())
    if name in ("-", "/dev/stdout"):
        session.screen.write(_markdown(session, system))
    elif name.lower().endswith(".json"):
        await _write(session, name, _json(session, system))
    else:
        await _write(session, name, _markdown(session, system))


async def _write(session: Session, name: str, text: str) -> None:
    path = Path(os.path.realpath(session.folder / os.path.expanduser(name)))
    ours = session.state("export", set[Path])
    if os.path.exists(path) and path not in ours:
        if not path.is_file():
            raise AiaError(f"Cannot write {name}: it is not a file.")
        if await session.choose(f"{name} exists. Replace it?", "yn", "n") != "y":
            raise AiaError(f"{name} exists, and is left as it was. Name another file.")
    try:
        write_whole(path, text.encode(errors="replace"))
    except OSError as error:
        raise AiaError(f"Cannot write {name}: {error.strerror}.") from None
    ours.add(path)
    session.show(f"Conversation exported to {name}.")


def _markdown(session: Session, system: str) -> str:
    blocks = ["## System", system] if system else []
    blocks += [message_markdown(session, message) for message in unabridged(session.transcript)]
    return "\n\n".join(blocks) + "\n"


def _json(session: Session, system: str) -> str:
    messages = [message_json(session, message) for message in unabridged(session.transcript)]
    return json.dumps({"system": system, "messages": messages}, indent=2, ensure_ascii=False) + "\n"


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Write the conversation to a file (or -): Markdown, or JSON if its name ends in .json"
    return [Directive("export", help, export, usage="FILE")]
