"""Answering one chat completions request: its turn, as a series of deltas."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from aia import (
    AiaError,
    Incomplete,
    Material,
    Piece,
    Session,
    Source,
    Turn,
    Usage,
    total_usage,
    turn_json,
)

from .narration import Narrator
from .offers import Offer, conversation, offer_for
from .passing_through import PassThrough
from .reading import Question
from .refusals import Refusal, is_length_limit

Emit = Callable[[str, Any], None]
"""Takes one field of a delta: `content`, `reasoning_content`, `tool_calls` or `sources`.

`replace` gives the whole content anew, where the outcome is not what has been written.
"""


class Completion:
    """Runs the turn. The content that it emits is the turn's outcome, and all else is reasoning."""

    def __init__(self, server: Session, question: Question, emit: Emit) -> None:
        self.finish_reason = "stop"
        self.usage: Usage | None = None
        self.has_begun = False
        """Whether any model has replied."""
        self.is_troubled = False
        """Whether AIA has had something to say, such as that it is retrying."""
        self.narrator = Narrator(lambda text: emit("reasoning_content", text))
        self._server = server
        self._question = question
        self._emit = emit
        self._heard: list[str] = []
        """The answer so far."""
        self._content: list[str] = []
        """What has been emitted of it."""
        self._session = server
        self._sources: list[Source] = []
        self._is_plain = False
        self._is_live = question.schema is None and not question.stop

    async def run(self) -> None:
        question = self._question
        await self._server.host.refresh(thorough=False)
        offer = offer_for(self._server, question.model)
        async with conversation(self._server, offer, question.settings, self._note) as session:
            self._session = session
            if question.system:
                parts = (session.settings["prompts.system_prompt"], question.system)
                session.settings.set("prompts.system_prompt", "\n\n".join(filter(None, parts)))
            self._is_plain = not offer.mode and len(session.crew) == 1
            try:
                outcome = await self._outcome(session, offer)
            except AiaError as error:
                if question.schema is not None or not is_length_limit(error):
                    raise
                outcome = error.text if isinstance(error, Incomplete) else "".join(self._heard)
                self.finish_reason = "length"
            finally:
                self.narrator.flush()
                self._cite(session.last_turn)
                self.usage = total_usage(request for request in session.ledger if request.usage)
        self._finish(outcome)
        if self._sources and session.last_turn:
            self._emit("sources", turn_json(session.last_turn)["sources"])

    async def _outcome(self, session: Session, offer: Offer) -> str:
        question = self._question
        *earlier, last = question.messages
        if question.tools or last.role != "user":
            return await self._pass_through(session)
        chief = session.robot()
        history = (
            each._replace(robot=chief.name, seat=chief.member.seat, model=chief.model) for each in earlier
        )
        await session.rewind(tuple(history), "resume")
        message = Material(last.text, last.attachments)
        if question.schema is None:
            return await session.ask(message, mode=offer.mode, on_piece=self._hear)
        data = await session.ask(message, mode=offer.mode, schema=question.schema, on_piece=self._hear)
        return json.dumps(data, ensure_ascii=False)

    async def _pass_through(self, session: Session) -> str:
        if not self._is_plain:
            what = "Messages that do not end with the user's"
            if self._question.tools:
                what = "A client's own tools"
            raise Refusal(400, f"{what} work with a single model, not with a mode or a crew.")
        passing = PassThrough(self._question, self._hear)
        await passing.run(session)
        if passing.calls:
            self.finish_reason = "tool_calls"
            self.has_begun = True
            self._emit("tool_calls", passing.calls)
        return passing.text

    def _hear(self, piece: Piece) -> None:
        if not self.has_begun and piece.kind != "progress":
            self.has_begun = True
            self._cite(self._session.turn)
        if piece.kind == "answer" and (self._is_plain or piece.final):
            self._heard.append(piece.text)
            if self._is_live:
                self.narrator.flush()
                self._write(piece.text)
        elif piece.kind == "reasoning" and self._is_plain:
            self._emit("reasoning_content", piece.text)
        elif piece.part >= 0:  # a mode's own reply repeats what its robots have said
            self.narrator.add(piece)

    def _cite(self, turn: Turn | None) -> None:
        """Lists the new sources. It is done early, since clients expect no reasoning after the answer."""
        if turn is None:
            return
        turn.quiet = True  # or all are listed again at its end
        if new := [source for source in dict.fromkeys(turn.sources) if source not in self._sources]:
            self._sources += new
            self.narrator.note("\n- ".join(["Sources:", *(source.label for source in new)]))

    def _note(self, text: str) -> None:
        self.is_troubled = True
        self.narrator.note(text)

    def _write(self, text: str) -> None:
        self._content.append(text)
        self._emit("content", text)

    def _finish(self, outcome: str) -> None:
        """Emits what is missing of the outcome."""
        for stop in self._question.stop:
            if stop in outcome:
                outcome = outcome.partition(stop)[0]
        written = "".join(self._content)
        if not outcome.startswith(written):
            if outcome.split() == written.split():  # they differ only in the gaps around tool calls
                return
            self._emit("replace", outcome)
        elif outcome != written:
            self._write(outcome.removeprefix(written))
