"""Answering one chat completions request: its turn, as a series of deltas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aia import (
    AiaError,
    Incomplete,
    JsonChecker,
    Material,
    Message,
    Origin,
    Progress,
    Reasoning,
    ReasoningWritten,
    Request,
    RoundStarted,
    Session,
    Source,
    TextWritten,
    Turn,
    TurnEvent,
    Usage,
    parts_left_out,
    total_usage,
    turn_json,
)

from . import required_parts
from .narration import Narrator
from .offers import Offer, conversation, offer_for
from .passing_through import PassThrough
from .reading import Question
from .refusals import Refusal, early_finish, is_unexplained, unsupported

Emit = Callable[[str, Any], None]
"""Takes one field of a delta: `content`, `reasoning_content`, `tool_calls` or `sources`.

`replace` gives the whole content anew, where the outcome is not what has been written.
"""

_USE_MCP = "A program with tools of its own can ask a crew through MCP: aia --serve-mcp."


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
        self._is_one_model = False
        self._is_live = question.schema is None and not question.stop and not question.tools.must_call
        self._asking: set[Origin] = set()
        """The work that has gone to a model. Other text is a mode's own, and repeats what its robots said."""

    async def run(self) -> None:
        question = self._question
        await self._server.host.refresh(thorough=False)
        offer = offer_for(self._server, question.model)
        async with conversation(self._server, offer, question.settings, self._note) as session:
            self._session = session
            if question.system:
                parts = (session.settings["prompts.system_prompt"], question.system)
                session.settings.set("prompts.system_prompt", "\n\n".join(filter(None, parts)))
            self._is_one_model = not offer.mode and len(session.crew) == 1
            required_parts(session).update(_demands(question))
            try:
                outcome = await self._outcome(session, offer)
            except AiaError as error:
                if not isinstance(error, Refusal):  # it may have taught AIA what a model lacks
                    await _refuse_what_a_model_lacks(session, question)
                outcome = self._partial_outcome(error)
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
        if question.tools.offered or last.role != "user":
            return await self._pass_through(session)
        await _refuse_what_a_model_lacks(session, question)
        chief = session.robot()
        history = (
            each._replace(robot=chief.name, seat=chief.member.seat, model=chief.model, echo=None)
            for each in earlier
        )
        await session.rewind(tuple(history), "resume")
        message = Material(last.text, last.attachments)
        with session.subscribe(self._hear):
            if question.schema is None:
                return await session.ask(message, mode=offer.mode)
            await session.ask(message, mode=offer.mode, schema=question.schema)
        return _json_text(session, question.schema)

    async def _pass_through(self, session: Session) -> str:
        if not self._is_one_model and self._question.tools.offered:
            problem = f"`tools` work with a single model, not with a mode or a crew. {_USE_MCP}"
            raise Refusal(400, problem, "unsupported_parameter", param="tools")
        if not self._is_one_model:
            raise Refusal(400, "For a mode or a crew, `messages` must end with the user's.", param="messages")
        await _refuse_what_a_model_lacks(session, self._question)
        text, calls = await PassThrough(session, self._question, self._hear_unlabelled).run()
        if calls:
            self.finish_reason = "tool_calls"
            self.has_begun = True
            self._emit("tool_calls", calls)
        return text

    def _partial_outcome(self, error: AiaError) -> str:
        """What came before a token limit or a filter stopped the answer. Any other failure is raised."""
        if reason := early_finish(error):
            self.finish_reason = reason
            return error.text if isinstance(error, Incomplete) else "".join(self._heard)
        if is_unexplained(error) and not self._session.ledger:  # the request could not even be sent
            raise Refusal(400, str(error)) from None
        raise error

    def _hear(self, event: TurnEvent) -> None:
        origin = event.origin
        if isinstance(event, RoundStarted):
            self._asking.add(origin)
        elif isinstance(event, Progress):
            self.narrator.note(event.text)
        elif isinstance(event, TextWritten) and self._is_outcome(origin):
            self._hear_unlabelled(event.text)
        elif isinstance(event, ReasoningWritten) and self._is_one_model:
            self._hear_unlabelled(Reasoning(event.text))
        elif isinstance(event, TextWritten | ReasoningWritten) and origin in self._asking:
            self._begin()
            self.narrator.add(event)

    def _is_outcome(self, origin: Origin) -> bool:
        return origin.kind == "answer" and (self._is_one_model or origin.final)

    def _hear_unlabelled(self, words: str | Reasoning) -> None:
        """Takes words that go to the client with no speaker's name."""
        self._begin()
        if isinstance(words, Reasoning):
            self._emit("reasoning_content", words.text)
            return
        self._heard.append(words)
        if self._is_live:
            self.narrator.flush()
            self._write(words)

    def _begin(self) -> None:
        if not self.has_begun:
            self.has_begun = True
            self._cite(self._session.turn)

    def _cite(self, turn: Turn | None) -> None:
        """Lists the new sources. It is done early, since clients expect no reasoning after the answer."""
        if turn is None:
            return
        turn.quiet = True  # or all are listed again at its end
        if new := [source for source in dict.fromkeys(turn.sources) if source not in self._sources]:
            self._sources += new
            self.narrator.note("\n- ".join(["Sources:", *(source.label for source in new)]))

    def _note(self, text: str, is_warning: bool) -> None:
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
                if self.finish_reason == "length":  # the limit came only after the answer's end
                    self.finish_reason = "stop"
        written = "".join(self._content)
        if not outcome.startswith(written):
            if outcome.split() == written.split():  # they differ only in the gaps around tool calls
                return
            self._emit("replace", outcome)
        elif outcome != written:
            self._write(outcome.removeprefix(written))


def _demands(question: Question) -> dict[str, str]:
    return question.demands | ({"tools": "tools"} if question.tools.offered else {})


async def _refuse_what_a_model_lacks(session: Session, question: Question) -> None:
    """Refuses a field that one of the crew cannot honour, before any of them is paid."""
    tools = question.tools.offered
    demands = _demands(question)
    for robot in map(session.robot, session.crew if demands else ()):
        model = session.route(robot.model)
        request = Request(
            model, (Message("user", "?"),), "", tools, None, robot.sampling, extras=robot.extras
        )
        for part, reason in (await parts_left_out(session, request)).items():
            if part in demands:
                raise unsupported(demands[part], reason)


def _json_text(session: Session, schema: dict[str, Any]) -> str:
    """The checked answer as text, since Python's floats would round a long number."""
    checker = session.service(JsonChecker)
    assert checker and session.last_turn
    whole = [answer for answer in session.last_turn.answers if not answer.error]
    return checker.checked(whole[-1].text, schema)
