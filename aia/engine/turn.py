"""One message and its answers: what a mode works with."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from aia.base import concurrency
from aia.base.checked_list import CheckedList
from aia.base.errors import describe
from aia.engine.answering import Answering, spoken
from aia.engine.robot import Robot, Schema
from aia.spec.members import Member
from aia.spec.messages import Attachment, Draft, Message, Piece, Source, Transcript
from aia.spec.screen import AnswerStream

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.events import RequestEnded
    from aia.spec.extensions import Mode
    from aia.spec.services import Printer

T = TypeVar("T")

running_turn: ContextVar[Turn | None] = ContextVar("running_turn", default=None)


class Answer:
    """What one robot said in the open. With an `error`, the text is what came before it, if any."""

    __public__ = "robot model label heading final messages error seconds text attachments"

    def __init__(self, robot: Robot, label: str = "", heading: str = "", *, final: bool = False) -> None:
        self.robot = robot.name
        self.model = robot.model
        self.label = heading or label
        """A line of Markdown that is shown above it."""
        self.heading = heading
        """Set if it is one section of a longer answer. Unlike a label, it joins the conversation."""
        self.final = final
        """Whether it sums up the answers before it."""
        self.messages: list[Message] = []
        self.error = ""
        self.failure: BaseException | None = None
        self.seconds = 0.0

    @property
    def attachments(self) -> list[Attachment]:
        """The files that the model made, such as images."""
        return [file for each in self.messages if each.role == "assistant" for file in each.attachments]

    @property
    def text(self) -> str:
        return spoken(self.messages)

    def _kept(self) -> list[Message]:
        first = next((message for message in self.messages if spoken([message])), None)
        return [
            message._replace(text=f"{self.heading}\n{message.text}", echo=None)
            if self.heading and message is first
            else message
            for message in self.messages
        ]


class Turn:
    """A message being handled. Its robots see the conversation so far."""

    __public__ = """
        parallel settle session id prompt original attachments written context args crew chief answers drafts
        sources mode asked error failure cancelled seconds quiet schema shape requests open_answer outcome
        text seated messages show at_most carry_on robot new_robot answer answer_all reply
    """

    parallel = staticmethod(concurrency.parallel)
    settle = staticmethod(concurrency.settle)

    def __init__(
        self, session: Session, prompt: str, attachments: tuple[Attachment, ...], written: str
    ) -> None:
        self.session = session
        self.id = os.urandom(6).hex()
        self.prompt = prompt
        """The message as it joins the conversation."""
        self.original = prompt
        """The message as it came, before any plugin edited `prompt`."""
        self.context: list[str] = CheckedList("turn.context", str)
        """Add text here, and it goes with each request of this turn. It never joins the conversation."""
        self.attachments = attachments
        self.written = written
        """The user's own words in it, with no files, pastes or expansions."""
        self.args = ""
        """What followed the mode's directive."""
        self.crew = tuple(map(self.robot, session.crew))
        """A robot for each of the `models`, and then the recruits."""
        self.chief = self.crew[0]
        self.answers: list[Answer] = []
        self.drafts: list[Draft] = []
        """What its robots were asked in private, in the order that they finished."""
        self.sources: list[Source] = CheckedList("turn.sources", Source)
        """What the answers draw on. Add to it along with `context`."""
        self.mode = ""
        """The mode that answered, if one did."""
        self.asked: tuple[Mode, str] | None = None
        """The mode that was armed or named for this message, with its arguments."""
        self.error = ""
        """Why the message did not get its answer. It stays empty if only some of a crew failed."""
        self.failure: BaseException | None = None
        """The exception behind `error`."""
        self.cancelled = False
        self.ended = False
        self.seconds = 0.0
        self.quiet = False
        """Set it to keep answers off the screen."""
        self.schema: Schema | None = None
        """Set it to make the outcome JSON that fits."""
        self.shape: Callable[[str], str] = str
        """Set it to keep only a part of `text`."""
        self.requests: list[RequestEnded] = []
        """Its own requests so far, of those in the ledger."""
        self.open_answer: Callable[[str], AnswerStream] = session.screen.answer
        self.printer: Printer | None = None
        self.on_piece: Callable[[Piece], None] | None = None
        self._time = time.time()
        self._screen_lock = asyncio.Lock()

    @property
    def outcome(self) -> list[Answer]:
        """The answers that have text, less those that a whole `final` answer sums up."""
        answers = [answer for answer in self.answers if answer.text]
        start = max((n for n, answer in enumerate(answers) if answer.final and not answer.error), default=0)
        return answers[start:]

    @property
    def text(self) -> str:
        """The outcome as one text. Several answers come under their labels."""
        answers = self.outcome
        if len(answers) == 1 and not answers[0].heading:
            return self.shape(answers[0].text)
        return self.shape("\n\n".join(f"{answer.label}\n{answer.text}".lstrip("\n") for answer in answers))

    @property
    def seated(self) -> tuple[Robot, ...]:
        """The robots that answer an ordinary message: the crew without its recruits."""
        return tuple(robot for robot in self.crew if robot.member.position is not None)

    @property
    def messages(self) -> Transcript:
        """What the turn adds to the transcript: nothing, unless something came of it."""
        replies = [message for answer in self.answers for message in answer._kept()]
        if not replies:
            return ()
        if self.sources:
            replies[-1] = replies[-1]._replace(sources=tuple(dict.fromkeys(self.sources)))
        original = "" if self.original == self.prompt else self.original
        question = Message("user", self.prompt, self.attachments, time=self._time, original=original)
        if self.mode:
            question = question._replace(mode=f"{self.mode} {self.args}".strip(), written=self.written)
        return (question._replace(drafts=tuple(self.drafts)), *replies)

    def show(self, text: str) -> None:
        """Tells the user how the work goes."""
        self.session.show(text)
        if self.on_piece:
            self.on_piece(Piece("", "", self.session.secrets.redact(text), "progress"))

    def fail(self, error: BaseException, prefix: str = "Error: ") -> None:
        self.error = self.session.report(error, prefix)
        self.failure = error

    def at_most(self, limit: int, parts: list[T], noun: str) -> list[T]:
        """The first `limit` of a planner's parts. The user is told if that leaves some out."""
        if len(parts) > limit:
            self.session.notice(f"The plan has {len(parts)} {noun}. Only the first {limit} are used.")
        return parts[:limit]

    def carry_on(self, names: Iterable[str], outcomes: Sequence[concurrency.Outcome[T]]) -> None:
        """After `settle`: names each part that failed. If nothing came of any, it raises the first error."""
        failures = [(name, each.error) for name, each in zip(names, outcomes, strict=True) if each.error]
        if failures and all(each.error and not each.partial for each in outcomes):
            raise failures[0][1]
        for name, error in failures:
            self.session.warn(f"{name} failed: {describe(error)}", error)

    def robot(self, member: Member) -> Robot:
        """Puts any member to work on this turn, in the crew or not."""
        return Robot(self.session, member, self.attachments, self)

    def new_robot(self, name: str, instructions: str = "", *, model: str | None = None) -> Robot:
        """A helper for this turn, on the chief's model unless told otherwise. It has the session's tools."""
        role = self.chief.member.role if model is None else ""
        return self.robot(Member(name, model or self.chief.model, role, instructions))

    async def answer(
        self,
        robot: Robot,
        text: str | None = None,
        *,
        label: str = "",
        heading: str = "",
        final: bool = False,
    ) -> str:
        """Unlike with `Robot.ask`, the user watches the reply come, and the transcript keeps it.

        With no text, the robot gets the user's message and this turn's earlier answers.
        `Answer` tells what `label`, `heading` and `final` mean.
        """
        answer = Answer(robot, label, heading, final=final)
        transcript = self._transcript(robot, text)
        self.answers.append(answer)
        if self._screen_lock.locked() or self.schema is not None:
            try:
                await self._fill(answer, robot, transcript, None)
            finally:
                async with self._screen_lock:
                    self._display(answer)
        else:
            async with self._screen_lock:
                stream = self._open(answer.label)
                try:
                    await self._fill(answer, robot, transcript, stream)
                finally:
                    stream.close()
        return answer.text

    async def answer_all(self, robots: Iterable[Robot], text: str | None = None) -> list[Answer]:
        """Asks the robots at once, and shows each answer under its name, model and time.

        A failure is named and stops nobody else: look at each answer's `error`.
        """
        asked = [(robot, Answer(robot), self._transcript(robot, text)) for robot in robots]
        answers = [answer for _, answer, _ in asked]
        self.answers += answers
        unshown = list(answers)
        finished = []

        async def ask(robot: Robot, answer: Answer, transcript: Transcript) -> None:
            failure = None
            try:
                await self._fill(answer, robot, transcript, None)
            except Exception as error:
                failure = error
            finally:
                answer.label = f"{robot.label} ({answer.seconds:.1f}s):"
                finished.append(answer)
                if not self.session.screen.in_order:
                    unshown.sort(key=lambda each: each not in finished)
                while unshown and unshown[0] in finished:
                    self._display(unshown.pop(0))
            if failure:
                self.session.report(failure, f"{robot.name} [{robot.model}] failed: ")

        await self.parallel(ask(*each) for each in asked)
        return answers

    def reply(
        self,
        text: str,
        *,
        robot: Robot | None = None,
        label: str = "",
        heading: str = "",
        final: bool = False,
    ) -> None:
        """Answers with text that the mode put together, in the chief's name unless told otherwise."""
        if not isinstance(text, str):
            raise TypeError(f"turn.reply takes text, not {type(text).__name__}. Is an `await` missing?")
        robot = robot or self.chief
        answer = Answer(robot, label, heading, final=final)
        answer.messages.append(robot.message(text))
        self.answers.append(answer)
        if self.on_piece:
            self.on_piece(Piece(robot.name, robot.model, text, "answer", -len(self.answers), final))
        self._display(answer)

    def _transcript(self, robot: Robot, text: str | None) -> Transcript:
        if text is not None:
            return (*robot.history, Message("user", text, robot.attachments))
        return (*robot.history, *(self.messages or [Message("user", self.prompt, robot.attachments)]))

    async def _fill(
        self, answer: Answer, robot: Robot, transcript: Transcript, stream: AnswerStream | None
    ) -> None:
        started = time.perf_counter()
        work = Answering(robot, answer.messages, "answer", stream)
        work.final = answer.final
        try:
            await work.run(transcript, None if answer.heading else self.schema)
        except BaseException as error:
            answer.error = self.session.secrets.redact(describe(error))
            answer.failure = error
            raise
        finally:
            self.sources += [source for message in answer.messages for source in message.sources]
            answer.seconds = time.perf_counter() - started

    def _open(self, label: str) -> AnswerStream:
        return AnswerStream() if self.quiet or self.printer else self.open_answer(label)

    def _display(self, answer: Answer) -> None:
        if answer.text:
            stream = self._open(answer.label)
            stream.write(answer.text)
            stream.close()
