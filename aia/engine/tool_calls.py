"""Running the tool calls of one reply. Each gets a result that the model can read, whatever happens."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from aia.base.concurrency import parallel, resolve
from aia.base.errors import AiaError, Declined, Refused, describe, did_you_mean
from aia.base.text import shorten
from aia.engine.tool_results import amended, result_of, sendable
from aia.engine.toolbox import accepted_name, available_to
from aia.spec.events import ToolEnded, ToolStarted
from aia.spec.extensions import Guard
from aia.spec.messages import Message, ToolCall
from aia.spec.provider import Request
from aia.spec.services import JsonChecker
from aia.spec.tools import ToolResult, ToolUse
from aia.spec.turn_events import CallEnded, CallMade

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.work import Work

Status = Literal["done", "failed", "declined", "cancelled"]
Remark = Callable[[ToolCall, str], str]

_CANCELLED_WAITING = "Cancelled by the user before it ran."
_CANCELLED_RUNNING = "Cancelled by the user while it ran. It may have had an effect."
_DROPPED = "Not run, since the user declined an earlier call of this reply. Read their reason first."


class Calls:
    """The calls of one reply. The reply is committed before any starts, and each result as it comes."""

    def __init__(self, work: Work, reply: Message, request: Request) -> None:
        self._work = work
        self._session = work.robot.session
        self._request = request
        self._tools = {tool.name: tool for tool in request.tools}
        self._calls = _told_apart(reply.tool_calls)
        self._announced: set[str] = set()
        self._started: dict[str, float] = {}
        self._ended: set[str] = set()
        self._changes_dropped = False
        calls = tuple(_replayable(self._session, call) for call in self._calls)
        work.commit(reply._replace(tool_calls=calls))
        self._first_result = len(work.log)

    async def run(self, remark: Remark) -> None:
        """Calls that only read run at once. One that can change something runs alone, in its place.

        `remark` may add a line to each result.
        """
        try:
            if self._tools and any(call.name not in self._tools for call in self._calls):
                # One that a filter left out still runs.
                self._tools = {tool.name: tool for tool in await available_to(self._work.robot)} | self._tools
            for only_reads, group in groupby(self._calls, self._only_reads):
                if only_reads:
                    await parallel(self._carry_out(call, remark) for call in group)
                else:
                    for call in group:
                        await self._carry_out(call, remark)
        finally:
            for call in self._calls:
                if call.id not in self._ended:
                    text = _CANCELLED_RUNNING if call.id in self._started else _CANCELLED_WAITING
                    self._end(call, "cancelled", _failure(text))

    def skip(self, reason: str) -> None:
        """Gives every call this result, and runs none."""
        for call in self._calls:
            self._end(call, "cancelled", _failure(reason))

    def _only_reads(self, call: ToolCall) -> bool:
        return call.name in self._tools and self._tools[call.name].read_only

    async def _carry_out(self, call: ToolCall, remark: Remark) -> None:
        self._announce(call)
        if self._changes_dropped and not self._only_reads(call):
            self._session.notice(f"Dropped a later call of {shorten(call.name)} in the same reply.")
            self._end(call, "declined", _failure(_DROPPED))
            return
        try:
            use = await self._permitted(call)
        except (Exception, SystemExit) as error:
            self._session.warn(describe(error), error)
            reason = error.reason if isinstance(error, Declined) else ""
            if reason:
                self._changes_dropped = True
                self._tell_later_robots(call, reason)
            result = _failure(f"Error: {describe(error)}")._replace(pinned=reason and describe(error))
            self._end(call, "declined" if isinstance(error, Refused) else "failed", result, remark)
            return
        if not use.tool.read_only:
            self._session.changes_made += 1
        await self._session.emit(ToolStarted(use))
        started = self._started[call.id] = time.perf_counter()
        result = await result_of(use)
        try:
            result = await amended(use, result)
        finally:  # the tool has run, so a cancel must not lose its result
            result = self._end(call, "failed" if result.failed else "done", result, remark)
        await self._session.emit(ToolEnded(use, result.text, result.failed, time.perf_counter() - started))

    def _tell_later_robots(self, call: ToolCall, reason: str) -> None:
        """One that takes over the work would otherwise do what the user has just refused."""
        if turn := self._work.turn:
            refused = f"{self._work.robot.name}'s call of {call.name} with {shorten(call.arguments, 300)}"
            note = f"During this task the user has declined {refused}, and said: {reason}"
            turn.context.append(self._session.secrets.hide_from_model(note))

    async def _permitted(self, call: ToolCall) -> ToolUse:
        session = self._session
        if call.name not in self._tools:
            raise AiaError(
                f"There is no tool named '{call.name[:100]}'.{did_you_mean(call.name, self._tools)}"
            )
        use = ToolUse(
            session,
            self._work.robot.name,
            self._tools[call.name],
            _arguments(session, call),
            id=call.id,
            origin=self._work.origin,
            conversation=self._request.messages,
        )
        if not use.tool.read_only:
            session.refuse_placeholder(call.arguments, f"{call.name} was not run: the call")
        for guard in session.registry.all(Guard):
            if guard.before_tool:
                await resolve(guard.before_tool(session, use))
        return use

    def _announce(self, call: ToolCall) -> None:
        if call.id not in self._announced:
            self._announced.add(call.id)
            arguments = json.loads(_replayable(self._session, call).arguments)
            self._work.publish(CallMade(self._work.origin, call, self._tools.get(call.name), arguments))

    def _end(
        self, call: ToolCall, status: Status, result: ToolResult, remark: Remark | None = None
    ) -> ToolResult:
        """Commits the result in its call's place, since some servers match the two by their order."""
        self._announce(call)
        result = sendable(self._session, result)
        note = remark(call, result.text) if remark else ""
        message = self._work.robot.message(f"{result.text}\n{note}" if note else result.text)._replace(
            role="tool",
            attachments=result.attachments,
            call_id=call.id,
            error="The call failed." if result.failed else "",
            pinned=result.pinned,
        )
        earlier = self._calls[: self._calls.index(call)]
        self._ended.add(call.id)
        self._work.commit(message, self._first_result + sum(each.id in self._ended for each in earlier))
        seconds = time.perf_counter() - self._started[call.id] if call.id in self._started else None
        self._work.publish(CallEnded(self._work.origin, call, status, result, seconds))
        return result


def _failure(text: str) -> ToolResult:
    return ToolResult(text, failed=True)


def _told_apart(calls: Sequence[ToolCall]) -> list[ToolCall]:
    """The calls, each with an id of its own. Some servers give none, or the same one to all."""
    by_id: dict[str, ToolCall] = {}
    for number, call in enumerate(calls):
        call_id = call.id if call.id and call.id not in by_id else f"call-{number}"
        by_id[call_id] = call._replace(id=call_id)
    return list(by_id.values())


def _arguments(session: Session, call: ToolCall) -> dict[str, Any]:
    checker = session.service(JsonChecker)
    try:
        arguments = (checker.parsed if checker else json.loads)(call.arguments.strip() or "{}")
    except ValueError as error:
        raise AiaError(f"The arguments for {call.name} are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict | None):
        raise AiaError(f"The arguments for {call.name} must be a JSON object.")
    return arguments or {}


def _replayable(session: Session, call: ToolCall) -> ToolCall:
    """The call as a history may hold it. Servers refuse a broken one, even their own model's."""
    try:
        arguments = json.dumps(_arguments(session, call), ensure_ascii=False)
    except AiaError:
        arguments = "{}"
    return call._replace(name=accepted_name(call.name), arguments=arguments)
