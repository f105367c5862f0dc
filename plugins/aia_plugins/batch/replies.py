"""The replies of a row that is under way, kept so that, taken up again, it pays only for the rest."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from aia import (
    Attachment,
    Chunk,
    Cost,
    Finish,
    Model,
    ProviderError,
    Reasoning,
    Request,
    RequestEnded,
    Source,
    ToolCall,
    TooLong,
    Usage,
)

from .fingerprint import digest
from .journal import Journal

Take = Callable[[Chunk], None]

_BAD_REQUEST = (400, 413, 422)
_RECORDS = {kind.__name__: kind for kind in (Reasoning, ToolCall, Usage, Cost, Source, Finish)}


class Replies:
    """The keeper of one row's conversation. A request that it has seen answered gets that answer again."""

    def __init__(self, journal: Journal, row: int | str) -> None:
        self.paid: list[RequestEnded] = []
        """The requests of this run."""
        self.recalled: list[RequestEnded] = []
        """Those that an earlier run paid for."""
        self.failure: Exception | None = None
        """Why a request got no reply, even if a mode went on without it."""
        self._journal = journal
        self._row = row
        self._times_asked: Counter[str] = Counter()

    async def reply(
        self, request: Request, take: Take, send: Callable[[Take], Awaitable[None]], bill: list[RequestEnded]
    ) -> None:
        key = self._key(request)
        if kept := self._journal.reply(self._row, key):
            tries = [_try_from(each) for each in kept["bill"]]
            bill += tries
            self.recalled += tries
            for each in kept["chunks"]:
                take(_chunk_from(each))
            return
        chunks: list[Chunk] = []

        def keep_and_take(chunk: Chunk) -> None:
            take(chunk)
            chunks.append(chunk)

        earlier = len(bill)
        try:
            await send(keep_and_take)
        except TooLong:  # which is mended by asking with less
            raise
        except Exception as error:
            self.failure = self.failure or error
            raise
        finally:
            self.paid += bill[earlier:]
        if self._journal.lasts and not any(isinstance(each, Finish) and each.cut_short for each in chunks):
            kept = {"chunks": list(map(_as_json, chunks)), "bill": bill[earlier:]}
            self._journal.put_reply(self._row, key, kept)

    def close(self) -> None:
        """Call it once the row's result is safe. The replies stay only if the row was stopped from outside.

        If they were themselves at fault, they would fail it again.
        """
        is_bad_request = isinstance(self.failure, ProviderError) and self.failure.status in _BAD_REQUEST
        if self.failure is None or is_bad_request:
            self._journal.forget_replies(self._row)

    def _key(self, request: Request) -> str:
        """What the model sees, and how often the row has asked that, as a vote does."""
        messages = [
            (each.role, each.text, each.attachments, each.tool_calls, each.call_id)
            for each in request.messages
        ]
        tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        model = (request.model.vendor, request.model.id)
        content = digest({**request._asdict(), "model": model, "messages": messages, "tools": tools})
        self._times_asked[content] += 1
        return f"{content} {self._times_asked[content]}"


def _as_json(chunk: Chunk) -> Any:
    if isinstance(chunk, str):
        return chunk
    if isinstance(chunk, Attachment):
        return ["Attachment", chunk.name, chunk.media_type, base64.b64encode(chunk.data).decode()]
    return [type(chunk).__name__, *chunk]


def _chunk_from(data: Any) -> Chunk:
    if isinstance(data, str):
        return data
    kind, *fields = data
    if kind == "Attachment":
        name, media_type, encoded = fields
        return Attachment(name, media_type, base64.b64decode(encoded))
    chunk: Chunk = _RECORDS[kind](*fields)
    return chunk


def _try_from(fields: list[Any]) -> RequestEnded:
    ended = RequestEnded(*fields)
    return ended._replace(model=Model(*ended.model), usage=ended.usage and Usage(*ended.usage))
