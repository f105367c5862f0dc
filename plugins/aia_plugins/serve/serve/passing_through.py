"""One request with a client's own tools, whose calls go back to the client and are not run here."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import aclosing

from aia import (
    Finish,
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
)

from .reading import Json, Question

_MUST_CALL = "You must answer with a call of a tool."


class PassThrough:
    """Sends the client's messages as they stand."""

    def __init__(self, question: Question, hear: Callable[[Piece], None]) -> None:
        self.text = ""
        self.calls: list[Json] = []
        """In OpenAI's form."""
        self._question = question
        self._hear = hear

    async def run(self, session: Session) -> None:
        """It is a turn, so that it gets the context that plugins add, such as passages from documents."""
        asked = self._question.messages[self._last_of_user()]
        mode = Mode("", "", self._take_turn, listed=False)
        await session.ask(Material(asked.text, asked.attachments), mode=mode)

    async def _take_turn(self, turn: Turn) -> None:
        try:
            await self._ask(turn)
        except Exception as error:  # which must not fall back to an answer without the tools
            raise Refused(str(error)) from error
        turn.reply(self.text or "(tool calls)")

    async def _ask(self, turn: Turn) -> None:
        texts = []
        async with aclosing(turn.session.request(await self._request(turn))) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, str):
                    texts.append(chunk)
                    self._hear(Piece("", "", chunk))
                elif isinstance(chunk, Reasoning):
                    self._hear(Piece("", "", chunk.text, "reasoning"))
                elif isinstance(chunk, ToolCall):
                    self._add_call(turn, chunk)
                elif isinstance(chunk, Finish) and chunk.cut_short:
                    raise ProviderError(chunk.cut_short)
        self.text = "".join(texts)
        if not self.calls and not self.text:
            raise ProviderError(f"{turn.chief.model} returned an empty answer.")
        if not self.calls and self._question.must_call:
            raise ProviderError(f"{turn.chief.model} called no tool.")

    async def _request(self, turn: Turn) -> Request:
        question = self._question
        chief = turn.chief
        messages = list(question.messages)
        if turn.context:
            messages.insert(self._last_of_user(), Message("user", "\n\n".join(turn.context)))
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

    def _last_of_user(self) -> int:
        return max(at for at, each in enumerate(self._question.messages) if each.role == "user")

    def _add_call(self, turn: Turn, call: ToolCall) -> None:
        index = len(self.calls)
        function = {"name": call.name, "arguments": call.arguments}
        call_id = call.id or f"call_{turn.id}{index}"
        self.calls.append({"index": index, "id": call_id, "type": "function", "function": function})
