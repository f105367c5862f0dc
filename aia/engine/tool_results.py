"""Running one permitted call, and making a result of whatever comes of it."""

from __future__ import annotations

import asyncio
import json
from typing import TYPE_CHECKING, Any

from aia.base.concurrency import resolve
from aia.base.errors import AiaError, describe
from aia.engine.steps import running_call
from aia.spec.extensions import Guard
from aia.spec.messages import Attachment, Material
from aia.spec.tools import ToolResult, ToolUse

if TYPE_CHECKING:
    from aia.engine.session import Session


async def result_of(use: ToolUse) -> ToolResult:
    """What the tool gives, or its error. Only a cancel is raised."""
    outer = running_call.set(use.id)
    try:
        return _as_result(await _run_in_time(use))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from error
        return ToolResult(f"Error: {describe(error)}", failed=True)
    finally:
        running_call.reset(outer)


async def amended(use: ToolUse, result: ToolResult) -> ToolResult:
    """The result as the guards pass it on. One that fails withholds it, as its job may be to redact."""
    for guard in use.session.registry.all(Guard):
        if guard.after_tool:
            try:
                changed = await resolve(guard.after_tool(use.session, use, result))
            except (Exception, SystemExit) as error:
                use.session.warn(f"A plugin failed after {use.tool.name}: {describe(error)}", error)
                text = f"Error: {use.tool.name} ran, but a step after it failed: {describe(error)}"
                return ToolResult(text, failed=True)
            result = result._replace(text=changed) if isinstance(changed, str) else changed or result
    return result


async def _run_in_time(use: ToolUse) -> Any:
    seconds = use.tool.timeout or use.session.settings["limits.tool_seconds"]
    try:
        async with asyncio.timeout(seconds) as clock:
            return await resolve(use.tool.run(use._replace(clock=clock)))
    except TimeoutError:
        if not clock.expired():
            raise
        limit = "its timeout" if use.tool.timeout else "limits.tool_seconds"
        effect = "" if use.tool.read_only else " It may still take effect, so check before you call it again."
        raise AiaError(f"{use.tool.name} gave no result within {seconds:g} s ({limit}).{effect}") from None


def _as_result(value: Any) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    if isinstance(value, Attachment):
        return ToolResult(f"[{value.name}]", attachments=(value,))
    if isinstance(value, Material):
        return ToolResult(value.text, attachments=value.attachments)
    if value is None or isinstance(value, str):
        return ToolResult(value or "")
    return ToolResult(json.dumps(value, ensure_ascii=False, default=str))


def sendable(session: Session, result: ToolResult) -> ToolResult:
    """The result without keys, which a tool can come across in a file, and within the limit."""
    text = session.secrets.hide_from_model(result.text) if result.text.strip() else "(no output)"
    limit = session.settings["limits.tool_result_chars"]
    if len(text) > limit:
        text = f"{text[:limit]}\n[Cut: {len(text) - limit:,} more characters (limits.tool_result_chars).]"
    # A file's name may hold bytes that are not text.
    return result._replace(text=text.encode(errors="replace").decode())
