"""What a program gets in place of a terminal: answers whole or as they are written, and a log."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from aia.base.errors import AiaError, Incomplete
from aia.base.text import printable
from aia.engine.inputs import joined
from aia.engine.modes import take_turn
from aia.engine.robot import Schema
from aia.engine.structured import checker
from aia.engine.turn import Turn, new_turn
from aia.spec.extensions import Mode
from aia.spec.messages import Attachment, Material, Piece
from aia.spec.screen import AnswerStream, Screen, Style
from aia.spec.turn_events import CallMade, Origin, Progress, ReasoningWritten, TextWritten, TurnEvent

if TYPE_CHECKING:
    from aia.engine.session import Session

Files = Iterable[str | Path | Attachment]


async def answered(
    session: Session,
    text: str | Material,
    files: Files,
    mode: Mode | str | None,
    schema: Schema | None = None,
    *,
    on_text: Callable[[str], None] | None = None,
    on_piece: Callable[[Piece], None] | None = None,
) -> Turn:
    """A program's turn. Its first failure is the cause of an error, where a chat would only report it."""
    async with session.working():
        await session.start()
        await session.check_crew()
        message = await _message_with_files(session, text, files)
        turn = new_turn(session, message, text if isinstance(text, str) else "")
        turn.schema = schema
        if on_text:
            turn.open_answer = _JoinedAnswers(on_text).open
        with session.subscribe(_Pieces(turn, on_piece)) if on_piece else nullcontext():
            await take_turn(turn, mode)
    if turn.error and turn.text:
        raise Incomplete(turn.error, turn.text) from turn.failure
    if turn.error:
        raise AiaError(turn.error) from turn.failure
    return turn


async def _message_with_files(session: Session, text: str | Material, files: Files) -> Material:
    parts = [Material(text) if isinstance(text, str) else text]
    for file in [files] if isinstance(files, str | Path | Attachment) else files:
        if isinstance(file, Attachment):
            parts.append(Material("", (file,)))
        else:
            parts.append(await session.inputs.load(os.path.expanduser(file)))
    message = joined(parts)
    if not (message.text or message.attachments):
        raise AiaError("There is nothing to send.")
    return message


def data_of(turn: Turn, schema: Schema) -> Any:
    """The data in the last whole answer. It is checked again, since nothing checks a mode's own `reply`."""
    whole = [answer for answer in turn.answers if not answer.error]
    try:
        return json.loads(checker(turn.session).checked(whole[-1].text, schema))
    except ValueError as error:
        raise AiaError(f"The answer does not fit the schema: {error}") from None


class LoggingScreen(Screen):
    """Sends all but answers to the logger `aia`, which by Python's default prints warnings and errors."""

    def say(self, text: str, style: Style = "plain") -> None:
        import logging

        level = {"warning": logging.WARNING, "error": logging.ERROR}.get(style, logging.INFO)
        logging.getLogger("aia").log(level, "%s", printable(text))


class _Pieces:
    """The subscriber that gives one turn's words to `on_piece`."""

    def __init__(self, turn: Turn, on_piece: Callable[[Piece], None]) -> None:
        self._turn = turn
        self._on_piece = on_piece
        self._parts: dict[Origin, int] = {}
        self._gaps: dict[Origin, str] = {}
        """What goes before the next words of each reply that has begun."""

    def __call__(self, event: TurnEvent) -> None:
        origin = event.origin
        if origin.turn != self._turn.id:
            return
        if isinstance(event, Progress):
            self._on_piece(Piece("", "", event.text, "progress"))
        elif isinstance(event, TextWritten):
            self._give(origin, self._gaps.get(origin, "") + event.text, origin.kind)
            self._gaps[origin] = ""
        elif isinstance(event, ReasoningWritten):
            self._give(origin, event.text, "reasoning")
        elif isinstance(event, CallMade) and origin in self._gaps:
            self._gaps[origin] = "\n\n"

    def _give(self, origin: Origin, text: str, kind: Literal["answer", "draft", "reasoning"]) -> None:
        part = self._parts.setdefault(origin, len(self._parts) + 1)
        self._on_piece(Piece(origin.robot, origin.model, text, kind, part, origin.final))


class _JoinedAnswers(AnswerStream):
    """Passes on one answer after another, with their labels and with blank lines between them."""

    def __init__(self, put: Callable[[str], None]) -> None:
        self._put = put
        self._gap = ""
        self._label = ""
        self._begun = False

    def open(self, label: str) -> _JoinedAnswers:
        self.pause()
        self._label = f"{label}\n" if label else ""
        return self

    def write(self, text: str) -> None:
        self._put(self._gap + self._label + text)
        self._gap = ""
        self._label = ""
        self._begun = True

    def pause(self) -> None:
        self._gap = "\n\n" if self._begun else ""
