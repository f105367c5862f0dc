"""What an entered line is: a directive for AIA, or a message for the crew."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from aia.concurrency import resolve
from aia.errors import AiaError, did_you_mean
from aia.extensions import Directive
from aia.messages import Line
from aia.services import Expander
from aia.text import shorten

if TYPE_CHECKING:
    from aia.session import Session

_PREVIEW_LINES = 20


def is_exit(text: str) -> bool:
    return text.strip().lower() == "exit"


def _find_directive(session: Session, text: str) -> tuple[Directive, str] | None:
    """The directive that the text starts with, and its arguments. A path is no directive."""
    first, *rest = text.split(maxsplit=1) or [""]
    name = first[1:].lower()
    if not first.startswith("/") or not name:
        return None
    directives = session.directives
    if name in directives:
        return directives[name], "".join(rest).strip()
    if not name.replace("-", "_").isidentifier() or os.path.exists(first):
        return None
    near = did_you_mean(f"/{name}", (f"/{known}" for known in directives))
    raise AiaError(f"Unknown directive: {shorten(first)}.{near or ' Type /help for the list.'}")


async def handle_line(session: Session, line: Line) -> None:
    if not _opens_with_pasted_document(line) and (found := _find_directive(session, line.text)):
        directive, args = found
        output = await resolve(directive.run(session, args))
        if output is not None and (text := str(output)).strip():
            session.show(_preview(text))
            await session.send(f"Output of {shorten(line.text, 200)}:\n\n{text}")
        return
    expander = session.service(Expander)
    prompt = await expander.expand_line(session, line) if expander else line.text
    if prompt.strip():
        await session.send(prompt, written=_own_words(line))
    else:
        session.notice("Nothing is left to send.")


def _opens_with_pasted_document(line: Line) -> bool:
    return any(
        not line.text[:start].strip() and "\n" in line.text[start:end].strip() for start, end in line.pasted
    )


def _own_words(line: Line) -> str:
    """A pasted line is something the user chose to say, but a pasted document is data."""
    text = line.text
    for start, end in reversed(line.pasted):
        if "\n" in text[start:end].strip():
            text = f"{text[:start]}…{text[end:]}"
    return text


def _preview(text: str) -> str:
    shown = "\n".join(text[:4000].split("\n")[:_PREVIEW_LINES]).rstrip()
    hidden = len(text.rstrip()) - len(shown)
    return f"{shown}\n… and {hidden:,} more characters, all sent." if hidden else shown
