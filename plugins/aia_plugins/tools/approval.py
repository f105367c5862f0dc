"""Asks the user before a tool that may change something runs."""

from __future__ import annotations

import asyncio
import json
from typing import Any

from aia import Guard, Refused, Session, Setting, Tool, ToolUse, hookimpl


class _Approvals:
    def __init__(self) -> None:
        self.always: set[tuple[str, str]] = set()
        self.one_at_a_time = asyncio.Lock()


async def approve(session: Session, use: ToolUse) -> None:
    tool, policy = use.tool, session.settings["tools.approval"]
    if policy == "approve" or not tool.needs_approval:
        return
    if policy == "deny":
        raise _declined(tool, "it needs approval, and tools.approval is deny")
    approvals = session.state("approval", _Approvals)
    # The check is inside the lock, so that an `a` also covers the calls that wait behind it.
    async with approvals.one_at_a_time:
        if (tool.source, tool.name) in approvals.always:
            return
        answer = await session.choose(_question(use), "yna", "n")
        if answer == "a":
            approvals.always.add((tool.source, tool.name))
    if answer is None:
        raise _declined(tool, "nobody is there to approve it. --tool-approval approve runs it unasked")
    if answer == "n":
        raise _declined(tool, "the user said no")


def _declined(tool: Tool, reason: str) -> Refused:
    return Refused(f"Declined {tool.name} ({tool.source}): {reason}.")


def _question(use: ToolUse) -> str:
    """Arguments are never shortened: the part left out could be the one that matters."""
    lines = [f"{use.robot} wants to run {use.tool.name} ({use.tool.source})"]
    lines += [f"  {json.dumps(name)[1:-1]}:{_shown(value)}" for name, value in use.arguments.items()]
    return "\n".join([*lines, f"Run {use.tool.name}? yes, no, or always in this chat"])


def _shown(value: Any) -> str:
    """Each further line of a text is marked, so that it cannot pass for another argument."""
    if isinstance(value, str) and value.strip() and "\r" not in value:
        return "\n    | ".join(["", *value.split("\n")]) if "\n" in value else f" {value}"
    return " " + json.dumps(value, ensure_ascii=False)


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_tool=approve)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "tools.approval",
            str,
            "ask",
            "Whether a tool that is not read-only asks first, runs unasked, or is declined",
            ("--tool-approval",),
            choices=("ask", "approve", "deny"),
        )
    ]
