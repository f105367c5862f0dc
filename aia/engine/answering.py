"""A robot's work on one answer: it asks its model, and runs the tool calls until none is left."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from aia.base.concurrency import in_thread
from aia.base.errors import AiaError, Incomplete, ProviderError, describe
from aia.engine import structured
from aia.engine.requests import Exchange
from aia.engine.tool_calls import run_calls
from aia.engine.toolbox import offered_to
from aia.engine.transcript import view
from aia.spec.messages import Attachment, Message, Piece, Source, ToolCall, Transcript
from aia.spec.provider import Chunk, Finish, Reasoning, Request, Usage
from aia.spec.screen import Activity, AnswerStream

if TYPE_CHECKING:
    from aia.engine.robot import Robot, Schema

Kind = Literal["answer", "draft"]

_parts = itertools.count(1)


def spoken(messages: Iterable[Message]) -> str:
    """A robot's words, without its tool calls and their results."""
    texts = (message.text for message in messages if message.role == "assistant")
    return "\n\n".join(filter(str.strip, texts))


class _Reply:
    """What has come so far of one request."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.tool_calls: list[ToolCall] = []
        self.attachments: list[Attachment] = []
        self.sources: list[Source] = []
        self.finish = Finish()

    @property
    def text(self) -> str:
        # JSON can carry half a surrogate pair in each chunk, which no file or terminal would take.
        return "".join(self.pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Answering:
    """It appends to `messages` as it goes, so that a failure or a cancel loses nothing."""

    def __init__(
        self, robot: Robot, messages: list[Message], kind: Kind, stream: AnswerStream | None = None
    ) -> None:
        self.exchange = Exchange(robot.session, robot.turn)
        self.final = False
        self._robot = robot
        self._session = robot.session
        self._messages = messages
        self._kind = kind
        self._stream = stream
        self._part = next(_parts)
        self._activity = Activity("")
        self._reply = _Reply()
        self._gap = ""
        """What parts the next words from those before the last tool call."""

    async def run(self, transcript: Transcript, schema: Schema | None = None) -> None:
        robot = self._robot
        with self._session.screen.activity(f"{robot.name} [{robot.model}]") as self._activity:
            self._activity.is_markdown = True
            self._activity.is_draft = self._kind == "draft"
            if schema is None:
                await self._converse(transcript, self._messages)
            else:
                await self._fit(transcript, schema)

    async def _fit(self, transcript: Transcript, schema: Schema) -> None:
        """Gets data that fits the schema, after at most one repair."""
        checker = structured.checker(self._session)
        self._session.background(in_thread(checker.prepare))
        kind = self._kind
        self._kind = "draft"  # until it is checked
        self._stream = None
        for _ in range(2):
            draft: list[Message] = []
            await self._converse(transcript, draft, schema)
            try:
                text = checker.checked(draft[-1].text, schema)
            except ValueError as error:
                problem = str(error)
                repair = f"That reply does not fit the schema: {problem}. Send the corrected JSON alone."
                transcript = (*transcript, *draft, Message("user", repair))
                continue
            self._messages.append(self._robot.message(text)._replace(sources=draft[-1].sources))
            if kind == "answer":
                self._part = next(_parts)
                self._tell(text, "answer")
            return
        raise AiaError(f"{self._robot.name}'s reply does not fit the schema: {problem}")

    async def _converse(
        self, transcript: Transcript, new: list[Message], schema: Schema | None = None
    ) -> None:
        robot = self._robot
        request = await robot.first_request(transcript, schema)
        transcript = self._with_context(transcript)
        for rounds_done in itertools.count():
            messages = view((*transcript, *new), robot.member.seat, robot.model, tools=bool(request.tools))
            reply = await self._ask(request._replace(messages=messages), new, rounds_done)
            if not reply.tool_calls:
                new.append(reply)
                return
            self._pause_for(reply.tool_calls)
            await run_calls(robot, reply, request.tools, new)
            # A call can change what is on offer.
            request = request._replace(tools=await offered_to(robot, request.messages) or request.tools)

    def _with_context(self, transcript: Transcript) -> Transcript:
        """The transcript with the turn's context before the question, where it spoils no cached prefix."""
        turn = self._robot.turn
        if not (turn and turn.context):
            return transcript
        question = max((at for at, message in enumerate(transcript) if message.role == "user"), default=0)
        context = Message("user", "\n\n".join(turn.context))
        return (*transcript[:question], context, *transcript[question:])

    async def _ask(self, request: Request, new: list[Message], rounds_done: int) -> Message:
        """One whole reply. If it breaks off, what came of it is appended to `new`."""
        self._reply = _Reply()
        self._activity.show("waiting")
        try:
            await self.exchange.send(request, self._take)
            self._check_reply(rounds_done)
        except BaseException as error:
            if self._reply.text.strip():
                new.append(self._robot.message(self._reply.text)._replace(error=describe(error)))
            if isinstance(error, ProviderError) and spoken(new):
                raise Incomplete(f"The answer is incomplete: {error}", spoken(new)) from error
            raise
        return self._robot.message(self._reply.text)._replace(
            attachments=tuple(self._reply.attachments),
            tool_calls=tuple(self._reply.tool_calls),
            echo=self._reply.finish.echo,
            sources=tuple(dict.fromkeys(self._reply.sources)),
        )

    def _check_reply(self, rounds_done: int) -> None:
        reply = self._reply
        if reply.finish.cut_short:
            raise ProviderError(reply.finish.cut_short)
        if reply.attachments and not reply.text.strip():
            self._take(", ".join(f"[{attachment.name}]" for attachment in reply.attachments))
        if not (reply.text.strip() or reply.tool_calls):
            raise ProviderError(f"{self._robot.model} returned an empty answer.")
        if reply.tool_calls and rounds_done >= self._session.settings["limits.tool_rounds"]:
            raise ProviderError(f"Stopped after {rounds_done} rounds of tool calls (limits.tool_rounds).")

    def _take(self, chunk: Chunk) -> None:
        if isinstance(chunk, str):
            self._take_text(chunk)
        elif isinstance(chunk, Reasoning):
            self._take_reasoning(chunk.text)
        elif isinstance(chunk, ToolCall):
            self._reply.tool_calls.append(chunk)
        elif isinstance(chunk, Attachment):
            self._reply.attachments.append(chunk)
        elif isinstance(chunk, Source):
            self._reply.sources.append(chunk)
        elif isinstance(chunk, Usage):
            self._activity.tokens = (self._activity.tokens or 0) + chunk.output
        elif isinstance(chunk, Finish):
            self._reply.finish = chunk
        elif not isinstance(chunk, Chunk):
            raise TypeError(f"middleware yielded {type(chunk).__name__}, which is not a Chunk")

    def _take_text(self, text: str) -> None:
        if not text:
            return
        self._reply.pieces.append(text)
        self._activity.show("writing", hidden=self._stream is not None)
        if self._stream:
            self._stream.write(text)
        else:
            self._activity.write(self._gap + text)
        self._tell(self._gap + text, self._kind)
        self._gap = ""

    def _take_reasoning(self, text: str) -> None:
        self._activity.show("thinking")
        if self._stream and self._robot.extras.get("thinking"):
            self._stream.think(text)
        self._tell(text, "reasoning")

    def _tell(self, text: str, kind: Any) -> None:
        robot = self._robot
        if robot.turn and robot.turn.on_piece:
            robot.turn.on_piece(Piece(robot.name, robot.model, text, kind, self._part, self.final))

    def _pause_for(self, calls: Iterable[ToolCall]) -> None:
        if self._stream:
            self._stream.pause()
        if self._reply.pieces:
            self._gap = "\n\n"
        self._activity.show(f"running {', '.join(call.name for call in calls)}")
