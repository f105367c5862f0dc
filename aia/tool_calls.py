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
from aia.tools import Tool, ToolUse

if TYPE_CHECKING:
    from aia.session import Session


async def run_calls(session: Session, asking: Message, tools: Sequence[Tool], said: list[Message]) -> None:
    """Appends the reply and a result for each of its calls to `said`, even when cancelled."""
    calls = _with_unique_ids(asking.tool_calls, len(session.ledger))
    results: dict[str, tuple[str, bool]] = {}

    async def run(call: ToolCall) -> None:
        results[call.id] = await _result(session, asking.robot, call, tools)

    try:
        await parallel(map(run, calls))
    finally:
        said.append(asking._replace(tool_calls=tuple(map(_replayable, calls))))
        for call in calls:
            text, failed = results.get(call.id, ("Cancelled by the user; it may or may not have run.", True))
            result = Message("tool", text, robot=asking.robot, seat=asking.seat, model=asking.model)
            said.append(result._replace(call_id=call.id, error="The call failed." if failed else ""))


def _with_unique_ids(calls: Sequence[ToolCall], request_number: int) -> list[ToolCall]:
    unique: dict[str, ToolCall] = {}
    for number, call in enumerate(calls):
        call_id = call.id if call.id and call.id not in unique else f"call_{request_number}_{number}"
        unique[call_id] = call._replace(id=call_id)
    return list(unique.values())


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except ValueError as error:
        raise AiaError(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict | None):
        raise AiaError("The arguments must be a JSON object.")
    return arguments or {}


def _replayable(call: ToolCall) -> ToolCall:
    """Servers refuse a history that holds broken arguments, even their own model's."""
    try:
        return call._replace(arguments=json.dumps(_arguments(call), ensure_ascii=False))
    except AiaError:
        return call._replace(arguments="{}")


async def _result(session: Session, robot: str, call: ToolCall, tools: Sequence[Tool]) -> tuple[str, bool]:
    named = {tool.name: tool for tool in tools}
    try:
        if call.name not in named:
            raise AiaError(f"There is no tool named '{call.name}'.{did_you_mean(call.name, named)}")
        use = ToolUse(session, robot, named[call.name], _arguments(call))
        for guard in session.registry.all(Guard):
            if guard.before_tool:
                await resolve(guard.before_tool(session, use))
    except Exception as error:
        return f"Error: {describe(error)}", True
    await session.emit(ToolStarted(use))
    started, failed = time.perf_counter(), False
    try:
        text = await _run(session, use)
    except (Exception, SystemExit) as error:
        text, failed = f"Error: {describe(error)}", True
    limit = session.settings["limits.tool_result_chars"]
    if len(text) > limit:
        text = f"{text[:limit]}\n[Cut: {len(text) - limit} more characters (limits.tool_result_chars).]"
    await session.emit(ToolEnded(use, text, failed, time.perf_counter() - started))
    return text, failed


async def _run(session: Session, use: ToolUse) -> str:
    seconds = use.tool.timeout or session.settings["limits.tool_seconds"]
    try:
        async with asyncio.timeout(seconds):
            result = await use.tool.run(use)
    except TimeoutError:
        raise AiaError(f"{use.tool.name} gave no result within {seconds:g} s.") from None
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    return text if text.strip() else "(no output)"
