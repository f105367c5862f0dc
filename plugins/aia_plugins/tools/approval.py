"""Asks the user before a tool that may change something runs."""

from __future__ import annotations

import asyncio
import json
from typing import Any, NamedTuple

from aia import Guard, Refused, Service, Session, Setting, Tool, ToolUse, hookimpl


class Preview(NamedTuple):
    """What to ask about one call. A `tools.preview` service may give these fields for its own tools."""

    needs_approval: bool
    action: str
    """It follows "Tobor wants to"."""
    details: str
    always: str
    """The rule that "always" would make. With none, that answer is not offered."""
    passed_by: tuple[str, ...]
    """The rules that let the call through."""


class _Approvals:
    def __init__(self) -> None:
        self.rules: set[tuple[str, str]] = set()
        self.one_at_a_time = asyncio.Lock()


async def approve(session: Session, use: ToolUse) -> None:
    preview = await _tools_own_preview(session, use)
    needed = preview.needs_approval if preview else use.tool.needs_approval
    asked = needed and await _ask(session, use, preview)
    if preview and preview.details and not asked:
        session.screen.say(session.secrets.redact(preview.details), "diff")


async def _tools_own_preview(session: Session, use: ToolUse) -> Preview | None:
    for service in session.services("tools.preview"):
        if fields := await service(use):
            return Preview(*fields)
    return None


async def _ask(session: Session, use: ToolUse, preview: Preview | None) -> bool:
    """Raises for a no. Returns whether it took a question to get the yes."""
    tool = use.tool
    policy = session.settings["tools.approval"]
    if policy == "approve":
        return False
    if policy == "deny":
        raise _declined(tool, "it needs approval, and tools.approval is deny")
    question = _question(use, preview) if preview else _plain_question(use)
    always = preview.always if preview else tool.name
    passed_by = preview.passed_by if preview else (tool.name,)
    approvals = session.shared("approval", _Approvals)
    # The check is inside the lock, so that an `a` also covers the calls that wait behind it.
    async with approvals.one_at_a_time:
        if any((tool.source, rule) in approvals.rules for rule in passed_by):
            return False
        answer = await session.choose(question, "yna" if always else "yn", "n")
        if answer == "a":
            approvals.rules.add((tool.source, always))
    if answer is None:
        raise _declined(tool, "nobody is there to approve it. --tool-approval approve runs it unasked")
    if answer == "n":
        raise _declined(tool, "the user said no")
    return True


def gate(session: Session, tool: Tool) -> str:
    """The word beside a tool in a listing."""
    words = {"ask": "asks", "deny": "denied", "approve": ""}
    return words[session.settings["tools.approval"]] if tool.needs_approval else ""


def _declined(tool: Tool, reason: str) -> Refused:
    return Refused(f"Declined {tool.name} ({tool.source}): {reason}.")


def _question(use: ToolUse, preview: Preview) -> str:
    choices = f"yes, no, or always for {preview.always}" if preview.always else "yes or no"
    lines = [f"{use.robot} wants to {preview.action}", preview.details, f"Allow it? {choices}"]
    return "\n".join(filter(None, lines))


def _plain_question(use: ToolUse) -> str:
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
def aia_services() -> list[Service]:
    return [Service("tools.gate", gate)]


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
