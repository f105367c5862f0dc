"""Answering one chat completions request: its turn, as a series of deltas."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from aia import (
    AiaError,
    Finish,
    Incomplete,
    Material,
    Message,
    Mode,
    Piece,
    ProviderError,
    Reasoning,
    Refused,
    Request,
    Session,
    ToolCall,
    Turn,
    Usage,
    total_usage,
)

from .narration import Narrator
from .offers import Offer, conversation, offer_for
from .reading import Question
from .refusals import Refusal, is_length_limit

Emit = Callable[[str, Any], None]
"""Takes one field of a delta: `content`, `reasoning_content` or `tool_calls`."""

_MUST_CALL = "You must answer with a call of a tool."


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
        self._content: list[str] = []
        self._is_plain = False
        self._is_live = question.schema is None and not question.stop

    async def run(self) -> None:
        question = self._question
        await self._server.host.refresh(thorough=False)
        offer = offer_for(self._server, question.model)
        async with conversation(self._server, offer, question.settings, self._note) as session:
            if question.system:
                parts = (session.settings["prompts.system_prompt"], question.system)
                session.settings.set("prompts.system_prompt", "\n\n".join(filter(None, parts)))
            self._is_plain = not offer.mode and len(session.crew) == 1
            try:
                outcome = await self._outcome(session, offer)
            except AiaError as error:
                if question.schema is not None or not is_length_limit(error):
                    raise
                outcome = error.text if isinstance(error, Incomplete) else "".join(self._content)
                self.finish_reason = "length"
            finally:
                self.narrator.flush()
                self.usage = total_usage(request for request in session.ledger if request.usage)
        self._finish(outcome)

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
        """One request with the client's own tools, whose calls go back to the client."""
        if not self._is_plain:
            what = (
                "A client's own tools" if self._question.tools else "Messages that do not end with the user's"
            )
            raise Refusal(400, f"{what} work with a single model, not with a mode or a crew.")
        texts: list[str] = []

        async def run(turn: Turn) -> None:
            try:
                texts.append(await self._one_request(turn))
            except Exception as error:  # which must not fall back to an answer without the tools
                raise Refused(str(error)) from error
            turn.reply(texts[0] or "(tool calls)")

        # As a turn, it gets the context that plugins add, such as passages from documents.
        asked = [each for each in self._question.messages if each.role == "user"][-1]
        await session.ask(Material(asked.text, asked.attachments), mode=Mode("", "", run, listed=False))
        return texts[0]

    async def _one_request(self, turn: Turn) -> str:
        texts = []
        calls: list[ToolCall] = []
        async with aclosing(turn.session.request(await self._request(turn))) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, str | Reasoning):
                    is_text = isinstance(chunk, str)
                    text = chunk if isinstance(chunk, str) else chunk.text
                    texts += [text] if is_text else []
                    self._hear(Piece("", "", text, "answer" if is_text else "reasoning"))
                elif isinstance(chunk, ToolCall):
                    calls.append(chunk)
                elif isinstance(chunk, Finish) and chunk.cut_short:
                    raise ProviderError(chunk.cut_short)
        if not calls and (self._question.must_call or not texts):
            raise ProviderError(
                f"{turn.chief.model} {'called no tool' if texts else 'returned an empty answer'}."
            )
        if calls:
            self.finish_reason = "tool_calls"
            self.has_begun = True
            self._emit("tool_calls", [_wire_call(turn, index, call) for index, call in enumerate(calls)])
        return "".join(texts)

    async def _request(self, turn: Turn) -> Request:
        question = self._question
        chief = turn.chief
        messages = list(question.messages)
        if turn.context:
            last_question = max(at for at, each in enumerate(messages) if each.role == "user")
            messages.insert(last_question, Message("user", "\n\n".join(turn.context)))
        system = [await chief.system_prompt(), _MUST_CALL if question.must_call else ""]
        return Request(
            model=turn.session.route(chief.model),
            messages=tuple(messages),
            system="\n\n".join(filter(None, system)),
            tools=question.tools,
            schema=question.schema,
            sampling=chief.sampling,
            robot=chief.name,
            continues=True,
            extras=chief.extras,
        )

    def _hear(self, piece: Piece) -> None:
        self.has_begun = self.has_begun or piece.kind != "progress"
        if piece.kind == "answer" and (self._is_plain or piece.final):
            if self._is_live:
                self.narrator.flush()
                self._write(piece.text)
        elif piece.kind == "reasoning" and self._is_plain:
            self._emit("reasoning_content", piece.text)
        elif piece.part >= 0:  # a mode's own reply repeats what its robots have said
            self.narrator.add(piece)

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


def _wire_call(turn: Turn, index: int, call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {
        "index": index,
        "id": call.id or f"call_{turn.id}{index}",
        "type": "function",
        "function": function,
    }
