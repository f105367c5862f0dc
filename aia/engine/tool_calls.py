"""Running the tool calls of one reply. Each gets a result that the model can read, whatever happens."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from aia.base.concurrency import parallel, resolve
from aia.base.errors import AiaError, describe, did_you_mean
from aia.engine.toolbox import accepted_name, available_to
from aia.spec.events import ToolEnded, ToolStarted
from aia.spec.extensions import Guard
from aia.spec.messages import Attachment, Material, Message, ToolCall
from aia.spec.services import JsonChecker
from aia.spec.tools import Tool, ToolUse

if TYPE_CHECKING:
    from aia.engine.robot import Robot
    from aia.engine.session import Session


class _Result(NamedTuple):
    text: str
    failed: bool = True
    attachments: tuple[Attachment, ...] = ()


async def run_calls(robot: Robot, asking: Message, offered: Sequence[Tool], messages: list[Message]) -> None:
    """Appends the reply and a result for each of its calls to `messages`, even when cancelled.

    Calls that only read run at once. One that can change something runs alone, in its place.
    """
    session = robot.session
    calls = _told_apart(asking.tool_calls)
    tools = {tool.name: tool for tool in offered}
    results = {call.id: _Result("Cancelled by the user before it ran.") for call in calls}

    async def run(call: ToolCall) -> None:
        try:
            use = await _permitted(session, asking.robot, call, tools)
        except (Exception, SystemExit) as error:
            session.warn(describe(error), error)
            results[call.id] = _Result(_sendable(session, f"Error: {describe(error)}"))
        else:
            results[call.id] = _Result("Cancelled by the user while it ran. It may have had an effect.")
            results[call.id] = await _result(session, use)

    try:
        if offered and any(call.name not in tools for call in calls):  # one that a filter left out still runs
            tools = {tool.name: tool for tool in await available_to(robot)} | tools
        for only_reads, group in groupby(
            calls, lambda call: call.name in tools and tools[call.name].read_only
        ):
            if only_reads:
                await parallel(map(run, group))
            else:
                for call in group:
                    await run(call)
    finally:
        messages.append(asking._replace(tool_calls=tuple(_replayable(session, call) for call in calls)))
        messages += [_as_message(robot, call, results[call.id]) for call in calls]


def _as_message(robot: Robot, call: ToolCall, result: _Result) -> Message:
    error = "The call failed." if result.failed else ""
    message = robot.message(result.text)
    return message._replace(role="tool", attachments=result.attachments, call_id=call.id, error=error)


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


async def _permitted(session: Session, robot: str, call: ToolCall, tools: dict[str, Tool]) -> ToolUse:
    if call.name not in tools:
        raise AiaError(f"There is no tool named '{call.name[:100]}'.{did_you_mean(call.name, tools)}")
    use = ToolUse(session, robot, tools[call.name], _arguments(session, call))
    if not use.tool.read_only:
        session.refuse_placeholder(call.arguments, f"{call.name} was not run: the call")
    for guard in session.registry.all(Guard):
        if guard.before_tool:
            await resolve(guard.before_tool(session, use))
    return use


async def _result(session: Session, use: ToolUse) -> _Result:
    if not use.tool.read_only:
        session.changes_made += 1
    await session.emit(ToolStarted(use))
    started = time.perf_counter()
    try:
        result = _as_result(await _run(session, use))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from error
        result = _Result(f"Error: {describe(error)}")
    result = result._replace(text=_sendable(session, result.text))
    await session.emit(ToolEnded(use, result.text, result.failed, time.perf_counter() - started))
    return result


async def _run(session: Session, use: ToolUse) -> Any:
    seconds = use.tool.timeout or session.settings["limits.tool_seconds"]
    try:
        async with asyncio.timeout(seconds) as clock:
            return await resolve(use.tool.run(use._replace(clock=clock)))
    except TimeoutError:
        if not clock.expired():
            raise
        limit = "its timeout" if use.tool.timeout else "limits.tool_seconds"
        effect = "" if use.tool.read_only else " It may still take effect, so check before you call it again."
        raise AiaError(f"{use.tool.name} gave no result within {seconds:g} s ({limit}).{effect}") from None


def _as_result(value: Any) -> _Result:
    if isinstance(value, Attachment):
        value = Material(f"[{value.name}]", (value,))
    if not isinstance(value, Material):
        is_text = value is None or isinstance(value, str)
        value = Material(value or "" if is_text else json.dumps(value, ensure_ascii=False, default=str))
    return _Result(value.text if value.text.strip() else "(no output)", False, value.attachments)


def _sendable(session: Session, text: str) -> str:
    """The text without keys, which a tool can come across in a file, and within the limit."""
    text = session.secrets.hide_from_model(text)
    limit = session.settings["limits.tool_result_chars"]
    if len(text) > limit:
        text = f"{text[:limit]}\n[Cut: {len(text) - limit:,} more characters (limits.tool_result_chars).]"
    return text.encode(errors="replace").decode()  # a file's name may hold bytes that are not text
