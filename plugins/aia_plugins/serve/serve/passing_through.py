"""One request with a client's own tools, whose calls go back to the client and are not run here."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import aclosing
from typing import Any, NamedTuple

from aia import (
    AiaError,
    Finish,
    Incomplete,
    JsonChecker,
    Material,
    Message,
    Mode,
    ProviderError,
    Reasoning,
    Refused,
    Request,
    Session,
    ToolCall,
    Turn,
)

from .fields import Json
from .reading import Question


class Reply(NamedTuple):
    text: str
    calls: list[Json]
    """In OpenAI's form."""


class PassThrough:
    """Sends the client's messages as they stand. The reply is checked, since a server may ignore a rule."""

    def __init__(self, session: Session, question: Question, hear: Callable[[str | Reasoning], None]) -> None:
        self._session = session
        self._question = question
        self._hear = hear
        self._asked_at = max(at for at, each in enumerate(question.messages) if each.role == "user")
        self._reply: Reply | AiaError = Reply("", [])

    async def run(self) -> Reply:
        """Runs as a turn, so that it gets the context that plugins add, such as passages from documents."""
        asked = self._question.messages[self._asked_at]
        mode = Mode("", "", self._take_turn, listed=False)
        await self._session.ask(Material(asked.text, asked.attachments), mode=mode)
        if isinstance(self._reply, AiaError):
            raise self._reply
        return self._reply

    async def _take_turn(self, turn: Turn) -> None:
        """Always replies or refuses, since a mode that fails falls back to an answer without the tools."""
        try:
            self._reply = await self._checked_reply(await self._request(turn), turn.id)
        except AiaError as error:
            self._reply = error
        except Exception as error:
            raise Refused(str(error)) from error
        turn.reply("(passed to the client)")

    async def _checked_reply(self, request: Request, turn_id: str) -> Reply:
        """The model's reply. One that breaks a rule of the request goes back once for repair."""
        message = await self._send(request, is_live=True)
        try:
            text = self._checked_text(message)
        except ValueError as problem:
            self._session.notice(f"The reply goes back for repair: {problem}.")
            # The client may have the first text already, so the second comes apart from it, when it is whole.
            message = await self._send(_with_correction(request, message, str(problem)), is_live=False)
            try:
                text = self._checked_text(message)
            except ValueError as error:
                raise ProviderError(f"{request.model.name} did not do as asked, twice: {error}.") from None
        return Reply(text, _calls_for_client(message, turn_id))

    async def _request(self, turn: Turn) -> Request:
        question = self._question
        chief = turn.chief.but(tools=())  # so that it is not told of the server's tools
        model = self._session.route(chief.model)
        messages = list(question.messages)
        if "gemini" not in model.name.lower():  # no other model takes Gemini's signatures
            messages = [each._replace(echo=None) for each in messages]
        if turn.context:
            messages.insert(self._asked_at, Message("user", "\n\n".join(turn.context)))
        return Request(
            model=model,
            messages=tuple(messages),
            system=await chief.system_prompt(),
            tools=question.tools.offered,
            schema=question.schema,
            sampling=chief.sampling,
            robot=chief.name,
            continues=True,
            extras=chief.extras,
            must_call=question.tools.must_call,
            one_call=question.tools.one_call,
        ).with_passing("\n\n".join(turn.context))

    async def _send(self, request: Request, *, is_live: bool) -> Message:
        texts = []
        calls = []
        finish = Finish()
        async with aclosing(self._session.request(request)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Reasoning) or (is_live and isinstance(chunk, str)):
                    self._hear(chunk)
                if isinstance(chunk, str):
                    texts.append(chunk)
                elif isinstance(chunk, ToolCall):
                    calls.append(chunk)
                elif isinstance(chunk, Finish):
                    finish = chunk
        text = "".join(texts)
        if finish.cut_short:
            raise Incomplete(finish.cut_short, text) from ProviderError(finish.cut_short, limit=finish.limit)
        if not (calls or text):
            raise ProviderError(f"{request.model.name} returned an empty answer.")
        if request.one_call and len(calls) > 1:
            self._session.notice(f"{request.model.name} made {len(calls)} calls. The first is passed on.")
            del calls[1:]
        return Message("assistant", text, tool_calls=tuple(calls), echo=finish.echo)

    def _checked_text(self, message: Message) -> str:
        """The reply's text. Raises `ValueError` with the rule that the reply breaks."""
        question = self._question
        tools = {tool.name: tool for tool in question.tools.offered}
        for call in message.tool_calls:
            if call.name not in tools:
                raise ValueError(f"the tool {call.name} is not on offer")
            if tools[call.name].strict:
                self._fitted(call.arguments, tools[call.name].parameters, f"the call of {call.name}")
        if message.tool_calls:
            return message.text
        if question.tools.must_call:
            raise ValueError("a call of a tool is required")
        if question.schema is not None:
            return self._fitted(message.text, question.schema, "the answer")
        return message.text

    def _fitted(self, text: str, schema: Any, what: str) -> str:
        if not (checker := self._session.service(JsonChecker)):
            raise AiaError("A schema cannot be checked: no plugin does that.")
        try:
            return checker.checked(text, schema)
        except ValueError as error:
            raise ValueError(f"{what} does not fit its schema: {error}") from None


def _with_correction(request: Request, reply: Message, problem: str) -> Request:
    words = f"That was not accepted: {problem}. Try again."
    calls = tuple(call._replace(id=call.id or f"call{at}") for at, call in enumerate(reply.tool_calls))
    answers = [Message("tool", words, call_id=call.id) for call in calls] or [Message("user", words)]
    return request._replace(messages=(*request.messages, reply._replace(tool_calls=calls), *answers))


def _calls_for_client(message: Message, turn_id: str) -> list[Json]:
    calls: list[Json] = []
    for index, call in enumerate(message.tool_calls):
        function = {"name": call.name, "arguments": call.arguments}
        call_id = call.id or f"call_{turn_id}{index}"
        calls.append({"index": index, "id": call_id, "type": "function", "function": function})
    signatures = message.echo.get("extra_content", ()) if isinstance(message.echo, dict) else ()
    for wire_call, signature in zip(calls, signatures, strict=False):
        if signature:
            wire_call["extra_content"] = signature
    return calls
