"""A crew member at work, with its instructions, tools and sampling."""

from __future__ import annotations

import copy
import json
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

from aia.base.errors import AiaError, describe, did_you_mean
from aia.engine.answer import spoken
from aia.engine.crew import request_settings
from aia.engine.requests import prepared_provider
from aia.engine.toolbox import offered_to
from aia.engine.work import Work
from aia.settings.core import SAMPLING
from aia.spec.extensions import Guard
from aia.spec.members import Member
from aia.spec.messages import Attachment, Draft, Message, Transcript
from aia.spec.provider import Middleware, Request
from aia.spec.screen import AnswerStream
from aia.spec.services import Instructor, Library
from aia.spec.tools import Tool

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.turn import Turn

Schema = Mapping[str, Any]

_SAMPLING = {setting.name for setting in SAMPLING}


class Robot:
    """A member at work. It remembers nothing: each question sees `history`, and then the question."""

    __public__ = """
        session member name model turn history attachments tools sampling extras label but check system_prompt
        ask respond message
    """

    def __init__(
        self,
        session: Session,
        member: Member,
        attachments: tuple[Attachment, ...] = (),
        turn: Turn | None = None,
    ) -> None:
        self.session = session
        self.member = member
        self.name = member.name
        self.model = member.model
        self.turn = turn
        """The turn that it works for, if any."""
        self.history = session.transcript
        self.attachments = attachments
        """They go with every question."""
        self.tools: tuple[Tool | Callable[..., Any], ...] | None = None
        """`None` stands for the session's tools."""
        self.sampling: dict[str, Any] = {}
        self.extras: dict[str, Any] = {}
        """Its values of the other settings that go with each request."""
        self._adopt(request_settings(session, member))

    @property
    def label(self) -> str:
        """Its name and model in Markdown, to head an answer."""
        return f"**{self.name} [{self.model}]**"

    def but(
        self,
        *,
        tools: Iterable[Tool | Callable[..., Any]] | None = None,
        history: Transcript | None = None,
        attachments: tuple[Attachment, ...] | None = None,
        **sampling: Any,
    ) -> Robot:
        """A copy with other tools, history or settings, as in `robot.but(tools=(), temperature=0.2)`."""
        known = self.session.settings.per_request
        for name in sampling.keys() - known.keys():
            raise TypeError(f"Robot.but() has no setting '{name}'.{did_you_mean(name, known)}")
        robot = copy.copy(self)
        if tools is not None:
            robot.tools = tuple(tools)
        if history is not None:
            robot.history = history
        if attachments is not None:
            robot.attachments = attachments
        robot._adopt(sampling)
        return robot

    def _adopt(self, settings: Mapping[str, Any]) -> None:
        values = {**self.sampling, **self.extras, **settings}
        self.sampling = {n: value for n, value in values.items() if n in _SAMPLING and value is not None}
        self.extras = {n: value for n, value in values.items() if n not in _SAMPLING and _is_set(value)}

    async def check(self) -> None:
        """Raises now what the first request would: a missing role or key, or a model that nothing takes."""
        session = self.session
        model = session.route(self.model)
        for guard in session.registry.all(Guard):
            if guard.before_model:
                guard.before_model(session, model)
        await self._roles()
        if not session.registry.all(Middleware):  # which may send the request elsewhere
            await prepared_provider(session, Request(model, (), extras=self.extras))

    async def system_prompt(self) -> str:
        """The session's system prompt, then roles and skills, what plugins add, and its own instructions."""
        parts = [self.session.settings["prompts.system_prompt"], await self._roles()]
        for instructor in self.session.services(Instructor):
            parts.append(await instructor.instructions(self))
        parts.append(self.member.instructions)
        return "\n\n".join(filter(None, parts))

    async def _roles(self) -> str:
        if library := self.session.service(Library):
            return await library.instructions(self.session, self.member)
        if self.member.role:
            raise AiaError(f"The role '{self.member.role}' cannot be used: no plugin provides roles.")
        return ""

    async def first_request(self, transcript: Transcript, schema: Schema | None) -> Request:
        """All that its requests for one answer have in common."""
        tools = await offered_to(self, transcript)
        in_conversation = self.member.position is not None and bool(self.session.conversing or self.history)
        return Request(
            model=self.session.route(self.model),
            messages=transcript,
            system=await self.system_prompt(),
            tools=tools,
            schema=schema,
            sampling=self.sampling,
            robot=self.name,
            continues=bool(tools) or in_conversation,
            extras=self.extras,
        )

    @overload
    async def ask(self, text: str, *, steps: list[Message] | None = None) -> str: ...
    @overload
    async def ask(self, text: str, schema: Schema, *, steps: list[Message] | None = None) -> Any: ...
    async def ask(
        self, text: str, schema: Schema | None = None, *, steps: list[Message] | None = None
    ) -> Any:
        """Private work: the reply is a draft of the turn, and stays out of the conversation.

        One that stops early raises `Incomplete`. With a JSON schema it returns checked data, after at
        most one repair, and uses no tools unless `but` gave it some. `steps` gets the question and all
        that was said and called for it, which can be the `history` of a later question.
        """
        robot = self.but(tools=()) if schema is not None and self.tools is None else self
        question = Message("user", text, self.attachments)
        said: list[Message] = []
        work = Work(robot, (*self.history, question), said, "draft", schema)
        started = time.perf_counter()
        failure = ""
        try:
            with work:
                await work.run()
        except BaseException as error:
            failure = self.session.secrets.redact(describe(error))
            raise
        finally:
            if steps is not None:
                steps += [question, *work.log]
            if self.turn:
                seconds = time.perf_counter() - started
                billed = tuple(work.exchange.billed)
                self.turn.drafts.append(Draft(self.name, self.model, spoken(said), failure, seconds, billed))
        return spoken(said) if schema is None else json.loads(said[-1].text)

    async def respond(
        self,
        transcript: Transcript,
        said: list[Message],
        stream: AnswerStream | None = None,
        schema: Schema | None = None,
    ) -> None:
        """Answers a transcript, and appends its messages to `said` when it ends, or breaks off."""
        new: list[Message] = []
        work = Work(self, transcript, new, "answer", schema)
        if stream and schema is None:
            self.session.presenter.streams[work.origin.key] = stream
        try:
            with work:
                await work.run()
        finally:
            said += new

    def message(self, text: str) -> Message:
        """The text as an answer of this robot's, for the transcript."""
        seat = self.member.seat
        return Message("assistant", text, robot=self.name, seat=seat, model=self.model, time=time.time())


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value not in ({}, [], "")
