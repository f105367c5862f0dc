"""A crew member at work: it reads the conversation, asks its model, and runs the model's tool calls."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

from aia import structured
from aia.concurrency import in_thread
from aia.crew import Member
from aia.errors import AiaError, Incomplete, ProviderError, describe
from aia.extensions import Guard
from aia.kernel_settings import SAMPLING
from aia.messages import Attachment, Message, Transcript
from aia.provider import Request
from aia.requests import Reply, complete, prepared_provider, route
from aia.screen import Activity, AnswerStream
from aia.services import Library, ToolFilter
from aia.tool_calls import run_calls
from aia.tools import Tool
from aia.transcript import view

if TYPE_CHECKING:
    from aia.session import Session

Schema = Mapping[str, Any]


class Robot:
    """It remembers nothing of its own: each question sees `history`, and then the question."""

    def __init__(self, session: Session, member: Member, attachments: tuple[Attachment, ...] = ()) -> None:
        self.session = session
        self.member = member
        self.name = member.name
        self.model = member.model
        self.history = session.transcript
        self.attachments = attachments
        """They go with every question."""
        self.tools: tuple[Tool, ...] | None = None
        """`None` stands for the session's tools."""
        values = {setting.key.removeprefix("llm."): session.settings[setting.key] for setting in SAMPLING}
        self.sampling = {name: value for name, value in values.items() if value is not None}

    @property
    def label(self) -> str:
        """Its name and model in Markdown, to head an answer."""
        return f"**{self.name} [{self.model}]**"

    def but(
        self,
        *,
        tools: Iterable[Tool] | None = None,
        history: Transcript | None = None,
        attachments: tuple[Attachment, ...] | None = None,
        **sampling: float,
    ) -> Robot:
        """A copy with other tools, history or sampling, as in `robot.but(tools=(), temperature=0.2)`."""
        robot = copy.copy(self)
        robot.tools = self.tools if tools is None else tuple(tools)
        robot.history = self.history if history is None else history
        robot.attachments = self.attachments if attachments is None else attachments
        robot.sampling = {**self.sampling, **sampling}
        return robot

    async def check(self) -> None:
        """Raises now what the first request would: a missing role or key, or a model that nothing takes."""
        session, model = self.session, route(self.session, self.model)
        for guard in session.registry.all(Guard):
            if guard.before_model:
                guard.before_model(session, model)
        await self.system_prompt()
        await prepared_provider(session, Request(model, ()))

    async def system_prompt(self) -> str:
        """The session's system prompt, then roles and skills, then its own instructions."""
        library = self.session.service(Library)
        if self.member.role and not library:
            raise AiaError(f"The role '{self.member.role}' cannot be used: no plugin provides roles.")
        roles = await library.instructions(self.session, self.member) if library else ""
        parts = (self.session.settings["prompts.system_prompt"], roles, self.member.instructions)
        return "\n\n".join(filter(None, parts))

    @overload
    async def ask(self, text: str) -> str: ...
    @overload
    async def ask(self, text: str, schema: Schema) -> Any: ...
    async def ask(self, text: str, schema: Schema | None = None) -> Any:
        """Private work: the reply is neither shown nor kept. One that stops early raises `Incomplete`.

        With a JSON schema it returns checked data, after at most one repair, and uses no tools
        unless `but` gave it some.
        """
        robot = self.but(tools=()) if schema is not None and self.tools is None else self
        said: list[Message] = []
        await robot.respond((*self.history, Message("user", text, self.attachments)), said, schema=schema)
        return spoken(said) if schema is None else json.loads(said[-1].text)

    async def respond(
        self,
        transcript: Transcript,
        said: list[Message],
        stream: AnswerStream | None = None,
        schema: Schema | None = None,
    ) -> None:
        """The kernel's way in. Appends to `said` as it goes, so that a failure or a cancel loses nothing."""
        with self.session.screen.activity(f"{self.name} [{self.model}]") as activity:
            if schema is None:
                await self._converse(transcript, said, activity, stream)
            else:
                said.append(await self._fit(transcript, activity, schema))

    async def _fit(self, transcript: Transcript, activity: Activity, schema: Schema) -> Message:
        self.session.background(in_thread(structured.load_checker))
        for _ in range(2):
            draft: list[Message] = []
            await self._converse(transcript, draft, activity, None, schema)
            try:
                data = structured.checked(draft[-1].text, schema)
            except ValueError as error:
                problem = str(error)
                repair = f"That reply does not fit the schema: {problem}. Send the corrected JSON alone."
                transcript = (*transcript, *draft, Message("user", repair))
            else:
                return self.message(json.dumps(data, indent=2, ensure_ascii=False))
        raise AiaError(f"{self.name}'s reply does not fit the schema: {problem}")

    async def _converse(
        self,
        transcript: Transcript,
        said: list[Message],
        activity: Activity,
        stream: AnswerStream | None,
        schema: Schema | None = None,
    ) -> None:
        session, model = self.session, route(self.session, self.model)
        tools = await self._offered_tools(transcript)
        continues = bool(tools) or (
            self.member.position is not None and bool(session.interactive or self.history)
        )
        system = await self.system_prompt()
        request = Request(model, transcript, system, tools, schema, self.sampling, self.name, continues)
        provider = await prepared_provider(session, request)
        if schema is not None and not (provider.takes_schema and provider.takes_schema(session, request)):
            transcript = (*transcript, Message("user", structured.instructions(schema)))
            request = request._replace(schema=None)
        rounds = session.settings["limits.tool_rounds"]
        for rounds_left in range(rounds, -1, -1):
            messages = view((*transcript, *said), self.member.seat, self.model, tools=bool(tools))
            reply = self._listen(activity, stream)
            try:
                await complete(session, provider, request._replace(messages=messages, tools=tools), reply)
                if reply.cut_short or not (reply.text.strip() or reply.tool_calls):
                    raise ProviderError(reply.cut_short or f"{self.model} returned an empty answer.")
                if reply.tool_calls and not rounds_left:
                    raise ProviderError(f"Stopped after {rounds} rounds of tool calls (limits.tool_rounds).")
            except BaseException as error:
                if reply.text.strip():
                    said.append(self.message(reply.text)._replace(error=describe(error)))
                if isinstance(error, ProviderError) and spoken(said):
                    raise Incomplete(f"The answer is incomplete: {error}", spoken(said)) from error
                raise
            message = self.message(reply.text)
            if not reply.tool_calls:
                return said.append(message)
            if stream:
                stream.pause()
            activity.show(f"running {', '.join(call.name for call in reply.tool_calls)}")
            asking = message._replace(tool_calls=tuple(reply.tool_calls), echo=reply.echo)
            await run_calls(session, asking, tools, said)
            tools = await self._offered_tools(transcript) or tools  # a call can change what is on offer

    def _listen(self, activity: Activity, stream: AnswerStream | None) -> Reply:
        thinking = self.session.settings["flags.thinking"]

        def on_text(text: str) -> None:
            activity.show("writing", hidden=stream is not None)
            if stream:
                stream.write(text)

        def on_reasoning(text: str) -> None:
            activity.show("thinking")
            if stream and thinking:
                stream.think(text)

        activity.show("waiting")
        return Reply(on_text, on_reasoning)

    async def _offered_tools(self, transcript: Transcript) -> tuple[Tool, ...]:
        tools = await self.session.tools() if self.tools is None else self.tools
        tools = tuple(tool for tool in tools if self.member.position == 0 or not tool.chief_only)
        question = next((message.text for message in reversed(transcript) if message.role == "user"), "")
        for tool_filter in self.session.services(ToolFilter):
            tools = tuple(tool_filter.select(self.session, tools, question))
        return tools

    def message(self, text: str) -> Message:
        """The text as an answer of this robot's, for the transcript."""
        return Message("assistant", text, robot=self.name, seat=self.member.seat, model=self.model)


def spoken(said: Iterable[Message]) -> str:
    """A robot's words, without its tool calls and their results."""
    return "\n\n".join(
        message.text for message in said if message.role == "assistant" and message.text.strip()
    )
