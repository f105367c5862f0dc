"""Tool calls as the editor shows them, and the questions about them."""

from __future__ import annotations

import base64
import os
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from acp import schema

from aia import (
    Approval,
    Attachment,
    CallEnded,
    CallMade,
    CallPreviewed,
    FileEdit,
    Preview,
    Session,
    Tool,
    ToolUse,
    TurnEvent,
    Verdict,
    fenced,
    printable,
    shorten,
)

from .editor import Editor, text_block

_LONGEST_TITLE = 120
_MOST_OF_A_RESULT = 20_000

Kind = Literal["read", "search", "edit", "execute", "fetch", "other"]


class _Call:
    """A call that has not ended. Its id is not the model's, which may come again within a session."""

    def __init__(self, title: str, tool: Tool | None) -> None:
        self.id = os.urandom(8).hex()
        self.title = title
        self.kind: Kind = tool.kind if tool else "other"
        self.diff: list[Any] = []


class Calls:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._open: dict[tuple[str, str], _Call] = {}
        """By the key of the robot's work, and the model's id."""

    @property
    def any_open(self) -> bool:
        return bool(self._open)

    def hear(self, session: Session, event: TurnEvent) -> None:
        origin = event.origin
        if isinstance(event, CallMade):
            crew = [each.name for each in session.turn.crew] if session.turn else []
            robot = "" if crew == [origin.robot] else origin.robot  # one that is alone needs no name
            begun = self.begin(robot, event.call.name, event.tool, event.arguments)
            self._open[origin.key, event.call.id] = begun
        elif isinstance(event, CallPreviewed):
            if call := self._open.get((origin.key, event.call_id)):
                self._show_diff(call, event.preview)
        elif isinstance(event, CallEnded):
            result = event.result
            call = self._open.pop((origin.key, event.call.id))
            self.end(call, result.text, result.attachments, failed=event.status != "done")

    def begin(self, robot: str, name: str, tool: Tool | None, arguments: dict[str, Any]) -> _Call:
        texts = (each for each in arguments.values() if isinstance(each, str))
        subject = arguments.get("path") or next(texts, "")
        call = _Call(_title(robot, f"{name} {subject}"), tool)
        start = schema.ToolCallStart(
            tool_call_id=call.id,
            title=call.title,
            kind=call.kind,
            status="pending",
            locations=self._places(call, arguments),
            raw_input=arguments,
        )
        self._editor.update(start)
        return call

    def started(self, use: ToolUse) -> None:
        if call := self._open.get((use.origin.key, use.id)):
            self._editor.update(schema.ToolCallProgress(tool_call_id=call.id, status="in_progress"))

    def end(self, call: _Call, text: str, files: tuple[Attachment, ...] = (), *, failed: bool) -> None:
        """An edit that was not made loses its diff."""
        if left_out := len(text[_MOST_OF_A_RESULT:]):
            text = f"{text[:_MOST_OF_A_RESULT]}\n… and {left_out:,} more characters, all sent to the model."
        content = [*([] if failed else call.diff), *_literal(text)]
        content += [schema.ContentToolCallContent(content=each) for each in images(files)]
        status: Literal["failed", "completed"] = "failed" if failed else "completed"
        self._editor.update(schema.ToolCallProgress(tool_call_id=call.id, status=status, content=content))

    async def approve(self, approval: Approval) -> Verdict:
        use = approval.use
        always = f"Always {approval.always}"
        options = [
            schema.PermissionOption(option_id="yes", name="Allow", kind="allow_once"),
            schema.PermissionOption(option_id="always", name=always, kind="allow_always"),
            schema.PermissionOption(option_id="no", name="Decline", kind="reject_once"),
        ]
        offered = [each for each in options if each.option_id in approval.options]
        title = f"{use.robot} wants to {approval.action}"
        if approval.details and "\n" not in approval.details:  # some clients show only the title
            title += f": {approval.details.strip()}"
        if call := self._open.get((use.origin.key, use.id)):
            picked = await self._ask_about(call, title, approval.details, offered)
        else:  # no model has made the call, as with a mode's own command
            picked = await self.ask(title, approval.details, offered)
        return next((Verdict(each) for each in approval.options if each == picked), Verdict("no"))

    async def ask(self, title: str, details: str, options: list[schema.PermissionOption]) -> str | None:
        """A question of AIA's own. The protocol asks only about calls, so it is shown as one."""
        call = self.begin("", title, None, {})
        picked = None
        try:
            picked = await self._ask_about(call, title, details, options)
        finally:
            option = next((each for each in options if each.option_id == picked), None)
            refused = option is None or option.kind == "reject_once"
            self.end(call, option.name if option else "No answer", failed=refused)
        return picked

    async def _ask_about(
        self, call: _Call, title: str, details: str, options: list[schema.PermissionOption]
    ) -> str | None:
        """The details are never shortened: the part left out could be the one that matters."""
        about = schema.ToolCallUpdate(
            tool_call_id=call.id,
            title=printable(title),
            kind=call.kind,
            content=call.diff or _literal(details),
        )
        picked = await self._editor.ask(about, options)
        self._editor.update(schema.ToolCallProgress(tool_call_id=call.id, title=call.title))
        return picked

    def _show_diff(self, call: _Call, preview: Preview) -> None:
        if edit := preview.edit:
            path = self._editor.name_of(edit.path)
            call.diff = [schema.FileEditToolCallContent(path=path, old_text=edit.before, new_text=edit.after)]
            place = schema.ToolCallLocation(path=path, line=_first_changed_line(edit))
            self._editor.update(
                schema.ToolCallProgress(tool_call_id=call.id, content=call.diff, locations=[place])
            )

    def _places(self, call: _Call, arguments: dict[str, Any]) -> list[schema.ToolCallLocation]:
        path = arguments.get("path")
        if call.kind not in ("read", "search", "edit") or not isinstance(path, str):
            return []
        offset = arguments.get("offset")
        line = offset if type(offset) is int and 0 < offset < 2**32 else None
        return [schema.ToolCallLocation(path=self._editor.name_of(Path(path)), line=line)]


def images(files: tuple[Attachment, ...]) -> list[schema.ImageContentBlock]:
    return [
        schema.ImageContentBlock(data=base64.b64encode(file.data).decode(), mime_type=file.media_type)
        for file in files
        if file.media_type.startswith("image/")
    ]


def _first_changed_line(edit: FileEdit) -> int:
    pairs = zip_longest((edit.before or "").split("\n"), edit.after.split("\n"))
    return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)


def _title(robot: str, words: str) -> str:
    return shorten(printable(f"{robot}: {words}" if robot else words), _LONGEST_TITLE).strip()


def _literal(text: str) -> list[Any]:
    """Content that no editor takes for Markdown."""
    block = text_block(fenced(printable(text)))
    return [schema.ContentToolCallContent(content=block)] if text.strip() else []
