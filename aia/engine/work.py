"""One robot's work on one question: a log of steps, each published as it is committed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from aia.base.concurrency import in_thread
from aia.base.errors import AiaError
from aia.engine import structured
from aia.engine.loop import Loop
from aia.engine.requests import Exchange
from aia.engine.steps import parent_of, resumable, step_key
from aia.spec.messages import Message, Transcript
from aia.spec.tools import Tool
from aia.spec.turn_events import MessageAdded, Origin, TextWritten, WorkEnded, WorkStarted

if TYPE_CHECKING:
    from aia.engine.answer import Answer
    from aia.engine.robot import Robot, Schema
    from aia.engine.turn import Turn

_MISFIT = "That reply does not fit the schema"


class Work:
    """Use it as `with Work(...) as work: await work.run()`. A failure or a cancel loses none of `said`."""

    def __init__(
        self,
        robot: Robot,
        transcript: Transcript,
        said: list[Message],
        kind: Literal["answer", "draft"],
        schema: Schema | None = None,
        answer: Answer | None = None,
        turn: Turn | None = None,
    ) -> None:
        session = robot.session
        self.turn = turn = turn or robot.turn
        self.robot = robot
        self.transcript = transcript
        """The conversation up to the question."""
        self.log = said if schema is None else []
        """Its steps. Under a schema they are all drafts, and only the checked data is said."""
        self.is_private = kind == "draft"
        """Whether its question stays out of the conversation."""
        self.exchange = Exchange(session, turn)
        self.publish = session.publish
        self._outward = Origin(
            turn=turn.id if turn else "",
            robot=robot.name,
            model=robot.model,
            parent=parent_of(turn),
            key=step_key(robot, transcript),
            kind=kind,
            final=bool(answer and answer.final),
            in_copy=any(isinstance(tool, Tool) and tool.in_copy for tool in robot.tools or ()),
        )
        self.origin = self._outward if schema is None else self._outward._replace(kind="draft")
        self._said = said
        self._schema = schema
        self._answer = answer

    def __enter__(self) -> Work:
        self.publish(WorkStarted(self._outward, self._answer))
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if self.turn:
            self.turn.sources += [source for message in self._said for source in message.sources]
        self.publish(WorkEnded(self._outward, failure))

    def commit(self, message: Message, at: int | None = None) -> None:
        """Adds a step to the log, by default at its end."""
        self.log.insert(len(self.log) if at is None else at, message)
        step = MessageAdded(self.origin, message)
        if self.turn:
            self.turn.steps.append(step)
        self.publish(step)

    def say(self, message: Message) -> None:
        """Gives a whole message that no request has streamed."""
        if self._outward.kind == "answer":
            self.publish(TextWritten(self._outward, message.text))
        if self._said is self.log:
            self.commit(message)
        else:
            self._said.append(message)

    def has_heard(self, steering: Message) -> bool:
        heard = (each for each in (*self.transcript, *self.log) if each.aside == "steering")
        return any((each.time, each.text) == (steering.time, steering.text) for each in heard)

    async def run(self) -> None:
        """Goes on after the steps that an earlier run has saved, if there are any."""
        saved = resumable(self.robot.session.saved_steps.get(self.origin.key, ()))
        self.log += saved
        for message in saved:
            if message.role == "assistant" and message.text:
                self.publish(TextWritten(self.origin, message.text))
        loop = Loop(self, await self.robot.first_request(self.transcript, self._schema))
        if self._schema is not None:
            self.robot.session.background(in_thread(structured.checker(self.robot.session).prepare))
        if not (saved and saved[-1].role == "assistant"):
            await loop.run()
        if self._schema is not None:
            await self._fit(loop, self._schema)

    async def _fit(self, loop: Loop, schema: Schema) -> None:
        """Says the last reply's data once it fits the schema. It asks for one repair at most."""
        checker = structured.checker(self.robot.session)
        while True:
            reply = self.log[-1]
            try:
                text = checker.checked(reply.text, schema)
            except ValueError as error:
                if any(each.aside and each.text.startswith(_MISFIT) for each in self.log):
                    raise AiaError(f"{self.robot.name}'s reply does not fit the schema: {error}") from None
                repair = f"{_MISFIT}: {error}. Send the corrected JSON alone."
            else:
                self.say(self.robot.message(text)._replace(sources=reply.sources))
                return
            self.commit(Message("user", repair, seat=reply.seat, aside="note"))
            await loop.run()
