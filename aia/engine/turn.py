"""One message and its answers: what a mode works with."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from aia.base import concurrency
from aia.base.checked_list import CheckedList
from aia.base.errors import describe
from aia.engine import lines
from aia.engine.answer import Answer
from aia.engine.crew import settle_default_model
from aia.engine.inputs import joined
from aia.engine.robot import Robot, Schema
from aia.engine.steps import awaited_answer, closing_notes, never_given, said_in_private
from aia.engine.work import Work
from aia.spec.members import Member
from aia.spec.messages import Attachment, Draft, Material, Message, Source, Transcript
from aia.spec.screen import AnswerStream
from aia.spec.turn_events import MessageAdded, Origin, Progress

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.events import RequestEnded
    from aia.spec.extensions import Mode
    from aia.spec.services import Printer

T = TypeVar("T")

running_turn: ContextVar[Turn | None] = ContextVar("running_turn", default=None)


class Turn:
    """A message being handled. Its robots see the conversation so far."""

    __public__ = """
        parallel settle session id prompt original attachments written context args crew chief answers drafts
        sources mode asked error failure cancelled seconds quiet schema shape requests open_answer outcome
        text seated messages show at_most carry_on robot new_robot answer answer_all reply time parent
        data resumes status
    """

    parallel = staticmethod(concurrency.parallel)
    settle = staticmethod(concurrency.settle)

    def __init__(
        self, session: Session, prompt: str, attachments: tuple[Attachment, ...], written: str
    ) -> None:
        self.session = session
        self.id = os.urandom(6).hex()
        outer = running_turn.get()
        self.parent: str = outer.id if outer else ""
        """The id of the turn from within which this one was sent, as to a child session."""
        self.time = time.time()
        """When it began. Its message has the same time."""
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
        self.status = 0
        """A mode's verdict, as the exit status of a run that ends with this turn."""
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
        self.data: dict[str, Any] = {}
        """A mode's findings as JSON data, which a program gets beside the text."""
        self.resumes = False
        """Whether it only goes on with the turn before."""
        self.steps: list[MessageAdded] = []
        """All that its robots have said and called so far, in private too."""
        self.steering: list[Message] = []
        """What the user has said to its robots since it began."""
        self._changes_before = session.changes_made
        self._closing: Transcript = ()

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
    def origin(self) -> Origin:
        """That of the events that belong to no robot."""
        return Origin(self.id, parent=self.parent)

    @property
    def question(self) -> Message:
        """The user's message, as the transcript keeps it."""
        return Message(
            "user",
            self.prompt,
            self.attachments,
            time=self.time,
            drafts=tuple(self.drafts),
            original="" if self.original == self.prompt else self.original,
            mode=f"{self.mode} {self.args}".strip() if self.mode else "",
            written=self.written if self.mode else "",
            resumes=self.resumes,
        )

    @property
    def messages(self) -> Transcript:
        """What the turn adds to the transcript: nothing, unless something came of it."""
        replies = [message for answer in self.answers for message in answer.for_transcript()]
        if not (self._closing or any(message.role != "user" for message in replies)):
            return ()
        if self.sources and replies:
            replies[-1] = replies[-1]._replace(sources=tuple(dict.fromkeys(self.sources)))
        return (self.question, *said_in_private(self.steering, replies), *replies, *self._closing)

    def end(self) -> None:
        """A turn that breaks off stays on record if it has changed something, was steered, or restarts."""
        self.ended = True
        mode = self.session.registry.modes.get(self.mode)
        restarts = self.cancelled and mode and mode.restarts and mode.restarts(self.args)
        if self.error and (restarts or self.steering or self.session.changes_made > self._changes_before):
            self._closing = closing_notes(self.question, self.messages[1:], self.steps)
        elif self.cancelled and self.messages:
            self._closing = never_given(self.messages, self.steps)

    async def take_inbox(self) -> None:
        """Makes what waits in the session's inbox a part of this turn."""
        while self.session.inbox:
            if message := await lines.steering_from(self.session, self.session.inbox.pop(0)):
                self.steering.append(message)

    def show(self, text: str) -> None:
        """Tells the user how the work goes."""
        self.session.publish(Progress(self.origin, self.session.secrets.redact(str(text))))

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
        await self._fill(answer, robot, transcript)
        return answer.text

    async def answer_all(self, robots: Iterable[Robot], text: str | None = None) -> list[Answer]:
        """Asks the robots at once, and shows each answer under its name, model and time.

        A failure is named and stops nobody else: look at each answer's `error`.
        """
        asked = [(robot, Answer(robot), self._transcript(robot, text)) for robot in robots]
        answers = [answer for _, answer, _ in asked]
        self.answers += answers

        async def ask(robot: Robot, answer: Answer, transcript: Transcript) -> None:
            try:
                await self._fill(answer, robot, transcript, among_others=True)
            except Exception as error:
                self.session.report(error, f"{robot.name} [{robot.model}] failed: ")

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
        self.answers.append(answer)
        with Work(robot, (), answer.messages, "answer", answer=answer, turn=self) as work:
            work.say(robot.message(text))

    def _transcript(self, robot: Robot, text: str | None) -> Transcript:
        if text is not None:
            return (*robot.history, Message("user", text, robot.attachments))
        question = Message("user", self.prompt, robot.attachments, resumes=self.resumes)
        return (*robot.history, *(self.messages or [question]))

    async def _fill(
        self, answer: Answer, robot: Robot, transcript: Transcript, *, among_others: bool = False
    ) -> None:
        started = time.perf_counter()
        answer.streams = self.schema is None and not among_others
        schema = None if answer.heading else self.schema
        if len(self.crew) > 1:  # after a stop, this tells whose answer is missing
            self.steps.append(MessageAdded(self.origin, awaited_answer(robot)))
            self.session.publish(self.steps[-1])
        with Work(robot, transcript, answer.messages, "answer", schema, answer, self) as work:
            try:
                await work.run()
            except BaseException as error:
                answer.error = self.session.secrets.redact(describe(error))
                answer.failure = error
                raise
            finally:
                answer.seconds = time.perf_counter() - started
                if among_others:
                    answer.label = f"{robot.label} ({answer.seconds:.1f}s):"


def new_turn(session: Session, message: Material, written: str = "") -> Turn:
    """A turn for the message, with the text and files that wait for one."""
    settle_default_model(session)
    if session.waiting_text:
        message = joined([message, *map(Material, session.waiting_text)])
    return Turn(session, message.text, session.attachments + message.attachments, written)
