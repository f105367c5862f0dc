"""Asks the user before a tool that may change something runs."""

from __future__ import annotations

import asyncio
import json
from typing import Any

from aia import (
    Approval,
    CallPreviewed,
    Declined,
    EmbeddedScreen,
    Guard,
    Preview,
    Previewer,
    Session,
    Setting,
    ToolUse,
    Verdict,
    hookimpl,
)
from aia_plugins.tools._shared.approval import POLICY


class _Approvals:
    def __init__(self) -> None:
        self.rules: set[tuple[str, str]] = set()
        self.one_at_a_time = asyncio.Lock()


async def approve(session: Session, use: ToolUse) -> None:
    preview = await _tools_own_preview(session, use)
    if preview:
        session.publish(CallPreviewed(use.origin, use.id, preview))
    needed = preview.needs_approval if preview else use.tool.needs_approval
    asked = needed and await _ask(session, use, preview)
    is_drawn = use.id and isinstance(session.screen, EmbeddedScreen)  # a mode's own call has no events
    if preview and preview.details and not (asked or is_drawn):
        session.screen.say(session.secrets.redact(preview.details), "diff")


async def _tools_own_preview(session: Session, use: ToolUse) -> Preview | None:
    for describe in (*session.services("tools.preview"), *session.services(Previewer)):
        if fields := await describe(use):
            return Preview(*fields)
    return None


async def _ask(session: Session, use: ToolUse, preview: Preview | None) -> bool:
    """Raises for a no. Returns whether it took a question to get the yes."""
    tool = use.tool
    policy = session.settings[POLICY]
    if policy == "approve":
        return False
    approval = _about(use, preview)
    if policy == "deny":
        raise _declined(approval, "it needs approval, and tools.approval is deny", whole=True)
    passed_by = preview.passed_by if preview else (tool.name,)
    approvals = _approvals_of(session)
    # The check is inside the lock, so that an `a` also covers the calls that wait behind it.
    async with approvals.one_at_a_time:
        if any((tool.source, rule) in approvals.rules for rule in passed_by):
            return False
        verdict = await session.approve(approval)
        if verdict == Verdict("always") and preview and preview.remember:
            preview.remember()
        elif verdict == Verdict("always"):
            approvals.rules.add((tool.source, preview.always if preview else tool.name))
    if verdict is None:
        cause = "nobody is there to approve it. --tool-approval approve runs it unasked"
        raise _declined(approval, cause, whole=True)
    if verdict.reason:
        raise Declined(
            f"Declined {tool.name} ({tool.source}). The user says: {verdict.reason}", verdict.reason
        )
    if verdict.choice == "no":
        raise _declined(approval, "the user said no")
    return True


def _approvals_of(session: Session) -> _Approvals:
    """Children share their parent's, unless they are chats or work in a folder of their own."""
    while session.parent and not session.interactive and session.parent.folder == session.folder:
        session = session.parent
    return session.state("approval", _Approvals)


def _declined(approval: Approval, cause: str, *, whole: bool = False) -> Declined:
    """With `whole`, it names the call, which no question has shown."""
    tool = approval.use.tool
    lines = [f"Declined {tool.name} ({tool.source}): {cause}."]
    if whole:
        lines += [f"It was to {approval.action}", approval.details]
    return Declined("\n".join(filter(None, lines)))


def _about(use: ToolUse, preview: Preview | None) -> Approval:
    """Arguments are never shortened: the part left out could be the one that matters."""
    if preview:
        return Approval(use, preview.action, preview.details, preview.always and f"for {preview.always}")
    tool = use.tool
    arguments = [f"  {json.dumps(name)[1:-1]}:{_shown(value)}" for name, value in use.arguments.items()]
    action = f"run {tool.name} ({tool.source})"
    return Approval(use, action, "\n".join(arguments), "in this chat", f"Run {tool.name}?")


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
            POLICY,
            str,
            "ask",
            "Whether a tool that is not read-only asks first, runs unasked, or is declined",
            ("--tool-approval",),
            choices=("ask", "approve", "deny"),
        )
    ]
