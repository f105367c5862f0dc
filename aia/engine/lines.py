"""What an entered line is: a directive for AIA, or a message for the crew."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from aia.base.concurrency import resolve
from aia.base.errors import AiaError, did_you_mean
from aia.base.text import shorten
from aia.engine.inputs import joined
from aia.spec.extensions import Directive, Mode
from aia.spec.input_services import is_exit
from aia.spec.messages import Line, Material, Message
from aia.spec.services import Expander, LineHandler

if TYPE_CHECKING:
    from aia.engine.session import Session

_PREVIEW_LINES = 20
_COMMANDS = ("run", "build", "test")  # Other assistants' directives, which some systems have as folders.


class Outgoing(NamedTuple):
    """The message that a line comes to."""

    prompt: str
    written: str = ""
    mode: Mode | None = None


def is_message(session: Session, line: Line) -> bool:
    """Whether it is surely meant for the robots, and not for AIA or the shell."""
    return not (is_exit(session, line.text) or line.text.lstrip().startswith(("/", "!")))


def _find_directive(session: Session, text: str) -> tuple[Directive, str] | None:
    """The directive that the text starts with, and its arguments. A path is no directive."""
    first, *rest = text.split(maxsplit=1) or [""]
    name = first[1:].lower()
    if not first.startswith("/") or not name:
        return None
    if directive := session.directives.get(name):
        return directive, "".join(rest).strip()
    if not name.replace("-", "_").isidentifier() or (os.path.exists(first) and name not in _COMMANDS):
        return None
    near = did_you_mean(f"/{name}", (f"/{known}" for known in session.directives))
    raise AiaError(f"Unknown directive: {shorten(first)}.{near or ' Type /help for the list.'}")


async def message_from(session: Session, line: Line) -> Outgoing | None:
    """Runs the line's directive, or expands the line. `None` means that nothing is left to send."""
    found = None if _opens_with_pasted_document(line) else _find_directive(session, line.text)
    if found is None:
        return await _expanded(session, line)
    directive, args = found
    mode = session.registry.modes.get(directive.name)
    if args and mode and session.registry.arms(directive) and not (mode.usage and mode.is_args(args)):
        message = await _expanded(session, _after_first_word(line))
        return message and message._replace(mode=mode)
    if args and directive.bare:
        raise AiaError(f"/{directive.name} takes no arguments, so nothing was done with '{shorten(args)}'.")
    output = await resolve(directive.run(session, args))
    if output is None or not str(output).strip():
        return None
    session.show(_preview(str(output)))
    return Outgoing(f"Output of {shorten(line.text, 200)}:\n\n{output}")


async def steering_from(session: Session, line: Line | Material) -> Message | None:
    """The message that a waiting line comes to. If it has a fault, that is reported, and the work goes on."""
    try:
        if isinstance(line, Line):
            line = await _with_its_files(session, line)
    except AiaError as error:
        session.warn(f"Not sent: {line.text}\n{error}", error)
        return None
    if not (line.text.strip() or line.attachments):
        return None
    return Message("user", line.text, line.attachments, time=time.time(), aside="steering")


async def _with_its_files(session: Session, line: Line) -> Material:
    """The line as it is expanded, with what its handlers attach."""
    waiting = (session.attachments, session.waiting_text)  # the turn's own message has these
    session.attachments, session.waiting_text = (), ()
    try:
        message = await _expanded(session, line)
        texts = (message.prompt if message else "", *session.waiting_text)
        return joined([*map(Material, texts), Material("", session.attachments)])
    finally:
        session.attachments, session.waiting_text = waiting


async def _expanded(session: Session, line: Line) -> Outgoing | None:
    for handler in session.services(LineHandler):
        if await handler.handle(session, line):
            return None
    expander = session.service(Expander)
    prompt = await expander.expand_line(session, line) if expander else line.text
    if not prompt.strip():
        session.notice("Nothing is left to send.")
        return None
    return Outgoing(prompt, _own_words(line))


def _after_first_word(line: Line) -> Line:
    text = line.text.split(maxsplit=1)[1]
    shift = len(line.text) - len(text)
    pasted = tuple((max(0, start - shift), end - shift) for start, end in line.pasted if end > shift)
    at_keyboard = line.at_keyboard and text[0] != "!"  # `/verify !x` is a question, and no command
    return line._replace(text=text, pasted=pasted, at_keyboard=at_keyboard)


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
