"""Running the tool calls of one reply. Each gets a result that the model can read, whatever happens."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from aia.concurrency import parallel, resolve
from aia.errors import AiaError, describe, did_you_mean
from aia.events import ToolEnded, ToolStarted
from aia.extensions import Guard
from aia.messages import Message, ToolCall
from aia.secrets import PLACEHOLDER
from aia.tools import Tool, ToolUse, accepted_name

if TYPE_CHECKING:
    from aia.session import Session


async def run_calls(session: Session, asking: Message, tools: Sequence[Tool], said: list[Message]) -> None:
    """Appends the reply and a result for each of its calls to `said`, even when cancelled."""
    calls = _told_apart(asking.tool_calls)
    results = {call.id: ("Cancelled by the user before it ran.", True) for call in calls}

    async def run(call: ToolCall) -> None:
        try:
            use = await _permitted(session, asking.robot, call, tools)
        except (Exception, SystemExit) as error:
            session.warn(describe(error), error)
            results[call.id] = _sendable(session, f"Error: {describe(error)}"), True
        else:
            results[call.id] = "Cancelled by the user while it ran. It may have had an effect.", True
            results[call.id] = await _result(session, use)

    try:
        await parallel(map(run, calls))
    finally:
        said.append(asking._replace(tool_calls=tuple(map(_replayable, calls))))
        for call in calls:
            text, failed = results[call.id]
            result = Message("tool", text, robot=asking.robot, seat=asking.seat, model=asking.model)
            said.append(result._replace(call_id=call.id, error="The call failed." if failed else ""))


def _told_apart(calls: Sequence[ToolCall]) -> list[ToolCall]:
    """Some servers give no ids, or the same one to every call of a reply."""
    by_id: dict[str, ToolCall] = {}
    for number, call in enumerate(calls):
        call_id = call.id if call.id and call.id not in by_id else f"call-{number}"
        by_id[call_id] = call._replace(id=call_id)
    return list(by_id.values())


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
        # Python reads NaN and half a surrogate pair, which no server would take back.
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise AiaError(f"The arguments for {call.name} are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict | None):
        raise AiaError(f"The arguments for {call.name} must be a JSON object.")
    return arguments or {}


def _replayable(call: ToolCall) -> ToolCall:
    """Servers refuse a history that holds a broken name or arguments, even their own model's."""
    try:
        arguments = json.dumps(_arguments(call), ensure_ascii=False)
    except AiaError:
        arguments = "{}"
    return call._replace(name=accepted_name(call.name), arguments=arguments)


async def _permitted(session: Session, robot: str, call: ToolCall, tools: Sequence[Tool]) -> ToolUse:
    named = {tool.name: tool for tool in tools}
    if call.name not in named:
        raise AiaError(f"There is no tool named '{call.name[:100]}'.{did_you_mean(call.name, named)}")
    use = ToolUse(session, robot, named[call.name], _arguments(call))
    if PLACEHOLDER in call.arguments and not use.tool.read_only and _has_read_placeholder(session):
        raise AiaError(f"{call.name} was not run: it would write {PLACEHOLDER} in place of a hidden key.")
    for guard in session.registry.all(Guard):
        if guard.before_tool:
            await resolve(guard.before_tool(session, use))
    return use


def _has_read_placeholder(session: Session) -> bool:
    # A resumed chat's messages were saved with it.
    return session.secrets.hidden_from_model or any(PLACEHOLDER in each.text for each in session.transcript)


async def _result(session: Session, use: ToolUse) -> tuple[str, bool]:
    session.changes_made += not use.tool.read_only
    await session.emit(ToolStarted(use))
    started, failed = time.perf_counter(), False
    try:
        text = await _run(session, use)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from error
        text, failed = f"Error: {describe(error)}", True
    text = _sendable(session, text)
    await session.emit(ToolEnded(use, text, failed, time.perf_counter() - started))
    return text, failed


async def _run(session: Session, use: ToolUse) -> str:
    seconds = use.tool.timeout or session.settings["limits.tool_seconds"]
    try:
        async with asyncio.timeout(seconds) as clock:
            result = await resolve(use.tool.run(use))
    except TimeoutError:
        if not clock.expired():
            raise
        limit = "its timeout" if use.tool.timeout else "limits.tool_seconds"
        raise AiaError(f"{use.tool.name} gave no result within {seconds:g} s ({limit}).") from None
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    return text if result is not None and text.strip() else "(no output)"


def _sendable(session: Session, text: str) -> str:
    """Without keys, which a tool can come across in a file, and within the limit."""
    text = session.secrets.hide_from_model(text)
    limit = session.settings["limits.tool_result_chars"]
    if len(text) > limit:
        text = f"{text[:limit]}\n[Cut: {len(text) - limit:,} more characters (limits.tool_result_chars).]"
    return text.encode(errors="replace").decode()  # a file's name may hold bytes that are not text
