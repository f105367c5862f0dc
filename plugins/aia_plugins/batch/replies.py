"""The steps of a row that is under way, kept so that, taken up again, it pays only for the rest."""

from __future__ import annotations

import base64
from typing import Any

from aia import (
    Attachment,
    Incomplete,
    Message,
    MessageAdded,
    Model,
    ProviderError,
    Refused,
    RequestEnded,
    Session,
    Source,
    ToolCall,
    TurnEvent,
    Usage,
    WorkEnded,
)

from .journal import Journal

_BAD_REQUEST = (400, 413, 422)
_STEPS = "steps"


class Replies:
    """Saves the steps of one row's conversation, and gives it those of an earlier run."""

    def __init__(self, journal: Journal, row: int | str) -> None:
        self.failure: BaseException | None = None
        """Why a request got no reply, even if a mode went on without it."""
        self.paid: list[RequestEnded] = []
        """The requests of this run."""
        self._journal = journal
        self._row = row
        self._kept = journal.reply(row, _STEPS) or {"steps": [], "bill": []}
        self.recalled = [_try_from(each) for each in self._kept["bill"]]
        """Those that an earlier run paid for."""

    def follow(self, conversation: Session) -> None:
        steps: dict[str, list[Message]] = {}
        for key, fields in self._kept["steps"]:
            steps.setdefault(key, []).append(_message_from(fields))
        conversation.saved_steps = steps
        conversation.subscribe(self._hear)
        self.paid = conversation.ledger

    def close(self) -> None:
        """Call it once the row's result is safe. The steps stay only if the row was stopped from outside.

        If they were themselves at fault, they would fail it again.
        """
        is_bad_request = isinstance(self.failure, ProviderError) and self.failure.status in _BAD_REQUEST
        if self.failure is None or is_bad_request:
            self._journal.forget_replies(self._row)

    def _hear(self, event: TurnEvent) -> None:
        if isinstance(event, MessageAdded) and event.origin.key and self._journal.lasts:
            self._kept["steps"].append((event.origin.key, _as_json(event.message)))
            self._kept["bill"] = [*self.recalled, *self.paid]
            self._journal.put_reply(self._row, _STEPS, self._kept)
        elif isinstance(event, WorkEnded):
            cause = event.failure.__cause__ if isinstance(event.failure, Incomplete) else event.failure
            if isinstance(cause, Refused) or (
                isinstance(cause, ProviderError) and (cause.status or cause.retry)
            ):
                self.failure = self.failure or cause


def _as_json(message: Message) -> Any:
    files = [(name, kind, base64.b64encode(data).decode()) for name, kind, data in message.attachments]
    return message._asdict() | {"attachments": files}


def _message_from(fields: dict[str, Any]) -> Message:
    files = (Attachment(name, kind, base64.b64decode(data)) for name, kind, data in fields["attachments"])
    return Message(**fields)._replace(
        attachments=tuple(files),
        tool_calls=tuple(ToolCall(*call) for call in fields["tool_calls"]),
        sources=tuple(Source(*source) for source in fields["sources"]),
        drafts=(),
        replaces=(),
    )


def _try_from(fields: list[Any]) -> RequestEnded:
    ended = RequestEnded(*fields)
    return ended._replace(model=Model(*ended.model), usage=ended.usage and Usage(*ended.usage))
