"""A saved chat told to the editor again, as `session/load` asks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from acp import schema

from aia import Message, Session, Tool, unabridged

from .calls import Calls, images
from .editor import Editor, text_block
from .speech import Speech, name_of


def replay(session: Session, editor: Editor, tools: Sequence[Tool]) -> None:
    by_name = {tool.name: tool for tool in tools}
    for turn in _turns(session):
        speech = Speech(editor)
        calls = Calls(editor)
        begun = {}
        alone = len({message.robot for message in turn if message.role == "assistant"}) < 2
        for message in turn:
            if message.role == "user":
                _replay_question(editor, speech, message)
            elif message.role == "assistant":
                _replay_answer(speech, message, alone=alone)
                for call in message.tool_calls:
                    robot = "" if alone else message.robot
                    arguments = _parsed(call.arguments)
                    begun[call.id] = calls.begin(robot, call.name, by_name.get(call.name), arguments)
            elif shown := begun.pop(message.call_id, None):
                calls.end(shown, message.text, message.attachments, failed=bool(message.error))


def _turns(session: Session) -> Iterator[list[Message]]:
    """What was really said, without the summaries and AIA's notes to the model."""
    turn: list[Message] = []
    for message in unabridged(session.transcript):
        if message.is_question:
            yield turn
            turn = []
        if not message.replaces and message.aside in ("", "steering"):
            turn.append(message)
    yield turn


def _replay_question(editor: Editor, speech: Speech, message: Message) -> None:
    text = "/continue" if message.resumes else message.original or message.text
    editor.update(schema.UserMessageChunk(content=text_block(text)))
    for image in images(message.attachments):
        editor.update(schema.UserMessageChunk(content=image))
    for draft in message.drafts:
        speech.thoughts.paragraph(f"{name_of(draft.robot, draft.model)}\n\n{draft.text}")


def _replay_answer(speech: Speech, message: Message, *, alone: bool) -> None:
    if not message.text.strip():
        return
    has_heading = f"{message.robot} [{message.model}]" in message.text  # as a mode's own replies have
    if not (alone or has_heading):
        speech.message.paragraph(name_of(message.robot, message.model))
    speech.message.paragraph(message.text)
    if message.error:
        speech.message.paragraph(f"> Incomplete: {message.error}")


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        return dict(json.loads(arguments))
    except (ValueError, TypeError):
        return {}
