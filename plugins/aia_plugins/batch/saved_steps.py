"""A row's steps as the journal holds them, and which of them a later run can use."""

from __future__ import annotations

import base64
from typing import Any

from aia import Attachment, Message, Model, RequestEnded, Source, ToolCall, Usage

Step = dict[str, Any]
"""Its `kind` is message, change (a call that may change something), ending (of a call), or fault."""

_ALLOWED_NOW = "Not run, since it was not allowed at that time. Call it again now."


def unended_changes(steps: list[Step]) -> list[Step]:
    """The calls during which a run was stopped, so that nobody knows whether they worked."""
    unended = {}
    stopped = []
    for step in steps:
        if step["kind"] == "change":
            unended[step["work"], step["call"]] = step
        elif step["kind"] == "ending":
            change = unended.pop((step["work"], step["call"]), None)
            stopped += [change] if change and step["status"] == "cancelled" else []
    return [*stopped, *unended.values()]


def owed_tools(steps: list[Step]) -> set[str]:
    """Those whose last call was declined."""
    last = {step["tool"]: step["status"] for step in steps if step.get("status") in ("done", "declined")}
    return {tool for tool, status in last.items() if status == "declined"}


def worth_keeping(steps: list[Step]) -> list[Step]:
    """All of them, if the row was stopped from outside. Otherwise only those that its changes need."""
    is_spoilt = any(step["kind"] == "fault" or step.get("status") == "declined" for step in steps)
    steps = _without_calls_that_never_started(steps)
    if not is_spoilt:
        return steps
    changes = [at for at, step in enumerate(steps) if step["kind"] == "change"]
    if not changes:
        return []
    kept = steps[: changes[-1] + 1]
    for step in steps[changes[-1] + 1 :]:  # the results of that last round
        if step["work"] == steps[changes[-1]]["work"]:
            if step["kind"] == "message" and step["message"]["role"] != "tool":
                break
            kept.append(step)
    return [step for step in kept if step["kind"] != "fault"]


def _without_calls_that_never_started(steps: list[Step]) -> list[Step]:
    """Such a call is no change, and if it was declined the model is told to make it again."""
    kept: list[Step] = []
    for step in steps:
        if step["kind"] == "ending" and not step["has_started"]:
            # Some servers use one id for the calls of every round, so only the latest is meant.
            for at in reversed(range(len(kept))):
                earlier = kept[at]
                if earlier["work"] != step["work"]:
                    continue
                message = earlier.get("message", {})
                if message.get("role") == "assistant":
                    break
                if earlier["kind"] == "change" and earlier["call"] == step["call"]:
                    del kept[at]
                elif step["status"] == "declined" and message.get("call_id") == step["call"]:
                    kept[at] = {**earlier, "message": {**message, "text": _ALLOWED_NOW, "pinned": ""}}
        kept.append(step)
    return kept


def message_as_json(message: Message) -> dict[str, Any]:
    files = [
        (each.name, each.media_type, base64.b64encode(each.data).decode()) for each in message.attachments
    ]
    fields = {
        **message._asdict(),
        "attachments": files,
        "replaces": list(map(message_as_json, message.replaces)),
    }
    return {name: value for name, value in fields.items() if value or name == "text"}


def message_from(data: dict[str, Any]) -> Message:
    return Message(**data)._replace(
        attachments=tuple(
            Attachment(name, kind, base64.b64decode(text)) for name, kind, text in data.get("attachments", ())
        ),
        tool_calls=tuple(ToolCall(*each) for each in data.get("tool_calls", ())),
        sources=tuple(Source(*each) for each in data.get("sources", ())),
        replaces=tuple(map(message_from, data.get("replaces", ()))),
    )


def request_from(fields: list[Any]) -> RequestEnded:
    ended = RequestEnded(*fields)
    return ended._replace(model=Model(*ended.model), usage=ended.usage and Usage(*ended.usage))
