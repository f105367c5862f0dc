"""The loop in which a robot answers: take the inbox, prepare, request, run the tools, commit."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aia.base.errors import Incomplete, ProviderError, TooLong, describe
from aia.engine.answer import spoken
from aia.engine.limits import Limits
from aia.engine.reply import Reply
from aia.engine.tool_calls import Calls
from aia.engine.toolbox import offered_to
from aia.engine.transcript import View
from aia.spec.messages import Message, Transcript
from aia.spec.provider import Request, Usage
from aia.spec.rounds import Round, RoundPreparer
from aia.spec.turn_events import RoundEnded, RoundStarted

if TYPE_CHECKING:
    from aia.engine.work import Work


class Loop:
    """Rounds of requests and tool calls. Each step is committed to the work's log as it happens."""

    def __init__(self, work: Work, request: Request) -> None:
        self._work = work
        self._robot = robot = work.robot
        self._session = robot.session
        context = robot.turn.context if robot.turn else []
        private = [work.transcript[-1].text] if work.is_private and work.transcript else []
        self._passing = "\n\n".join([*context, *private])
        self._request = request
        """All that the rounds' requests have in common."""
        transcript = _with_context(work.transcript, context)
        self._view = self._view_of(transcript)
        self._viewed = 0
        """How much of the log is in the view."""
        self._sent = request
        self._usage: Usage | None = None

    async def run(self) -> None:
        """Goes on until a reply calls no tool."""
        work = self._work
        limits = Limits(self._session.settings["limits.tool_rounds"])
        for number in itertools.count():
            work.publish(RoundStarted(work.origin, number))
            await self._take_inbox(at_work=number > 0)
            reply = await self._reply()
            if not reply.tool_calls:
                work.commit(reply)
                return
            calls = Calls(work, reply, self._sent)
            if limits.allow_another_round():
                await calls.run(limits.note_repeat)
            else:
                calls.skip(limits.notice_for_model)
            if limits.reached:
                await self._wind_up(limits.reached)
            # A call can change what is on offer.
            tools = await offered_to(self._robot, work.transcript)
            self._request = self._request._replace(tools=tools or self._request.tools)

    async def _take_inbox(self, *, at_work: bool) -> None:
        """Adds what the user has said since the turn began. Only a robot at work with tools empties it."""
        if turn := self._work.turn:
            if at_work:
                await turn.take_inbox()
            for message in turn.steering:
                if not self._work.has_heard(message):
                    self._work.commit(message._replace(seat=self._robot.member.seat))

    async def _reply(self) -> Message:
        """One whole reply. A request that is too long is sent again if a plugin has made room."""
        await self._prepare(None)
        while True:
            try:
                return await self._ask()
            except ProviderError as error:
                if isinstance(error, TooLong) and await self._prepare(error):
                    continue
                if said := spoken(self._work.log):
                    raise Incomplete(f"The answer is incomplete: {error}", said) from error
                raise

    async def _prepare(self, refusal: TooLong | None) -> bool:
        """Gives the plugins their step before a round. Returns whether one has added a message."""
        before = len(self._work.log)
        for preparer in self._session.services(RoundPreparer):
            request = self._next_request()
            log = (*self._work.transcript, *self._work.log)
            seen = tuple(self._view.seen)
            coming = Round(self._robot, request, log, seen, self._usage, refusal, self._request_with)
            if message := await preparer.prepare(coming):
                self._work.commit(message._replace(seat=self._robot.member.seat))
                self._usage = None
        if len(self._work.log) == before:
            return False
        await self._take_inbox(at_work=True)  # the user may have typed while a summary was written
        return True

    def _view_of(self, transcript: Transcript) -> View:
        return View(transcript, self._robot.member.seat, self._robot.model, tools=bool(self._request.tools))

    def _request_with(self, transcript: Transcript) -> Request:
        return self._request_for(self._view_of(transcript))

    def _next_request(self) -> Request:
        self._view.extend(self._work.log[self._viewed :])
        self._viewed = len(self._work.log)
        return self._request_for(self._view)

    def _request_for(self, view: View) -> Request:
        return self._request._replace(messages=view.messages()).with_passing(self._passing)

    async def _ask(self) -> Message:
        """If the reply breaks off, what came of it is committed."""
        work = self._work
        self._sent = self._next_request()
        reply = Reply(work)
        try:
            await work.exchange.send(self._sent, reply.take)
            reply.check()
        except BaseException as error:
            if reply.text.strip():
                work.commit(self._robot.message(reply.text)._replace(error=describe(error)))
            raise
        self._usage = reply.usage
        work.publish(RoundEnded(work.origin, reply.usage))
        return reply.message()

    async def _wind_up(self, reason: str) -> None:
        """Lets the model say where it stands, and then ends the answer as incomplete."""
        reply = await self._reply()
        if reply.text.strip():
            echo = None if reply.tool_calls else reply.echo  # it may hold the calls, which are not run
            self._work.commit(reply._replace(tool_calls=(), echo=echo, error=reason))
        error = ProviderError(reason, limit="rounds")
        if said := spoken(self._work.log):
            raise Incomplete(reason, said) from error
        raise error


def _with_context(transcript: Transcript, context: Sequence[str]) -> Transcript:
    """The transcript with the turn's context before the question, where it spoils no cached prefix."""
    if not context:
        return transcript
    question = max((at for at, message in enumerate(transcript) if message.is_question), default=0)
    return (*transcript[:question], Message("user", "\n\n".join(context)), *transcript[question:])
