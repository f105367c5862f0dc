"""A completion on the wire: one JSON object, or a stream of events."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from aia import Session, Usage, stop

from .completion import Completion
from .fields import Json
from .reading import Question
from .refusals import Refusal, refusal_for

Send = Callable[[Json], Awaitable[None]]

_KEEP_ALIVE_TICKS = 10
_TROUBLED_TICKS = 30
_STREAM_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
}


async def send_json(send: Send, status: int, body: Json, headers: Mapping[str, str] = {}) -> None:
    data = json.dumps(body).encode()
    await _send_head(
        send, status, {"content-type": "application/json", "content-length": str(len(data)), **headers}
    )
    await send({"type": "http.response.body", "body": data})


async def _send_head(send: Send, status: int, headers: Mapping[str, str]) -> None:
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})


def redacted_body(server: Session, refusal: Refusal) -> Json:
    body = refusal.body()
    body["error"]["message"] = server.secrets.redact(str(refusal))
    return body


def _identity(question: Question, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{os.urandom(12).hex()}",
        "object": kind,
        "created": int(time.time()),
        "model": question.model,
    }


def _usage(usage: Usage | None) -> Json:
    usage = usage or Usage()
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }


async def send_whole(server: Session, question: Question, send: Send) -> None:
    fields: dict[str, list[Any]] = {"content": []}
    completion = Completion(server, question, lambda field, value: fields.setdefault(field, []).append(value))
    await completion.run()
    message: Json = {"role": "assistant", "content": "".join(fields.get("replace") or fields["content"])}
    if "reasoning_content" in fields:
        message["reasoning_content"] = "".join(fields["reasoning_content"])
    if "tool_calls" in fields:
        message["content"] = message["content"] or None
        message["tool_calls"] = fields["tool_calls"][0]
    if "sources" in fields:
        message["sources"] = fields["sources"][0]
    choice = {"index": 0, "message": message, "finish_reason": completion.finish_reason}
    body = {**_identity(question, "chat.completion"), "choices": [choice], "usage": _usage(completion.usage)}
    await send_json(send, 200, body)


class EventStream:
    """Sends the deltas as they come. The status waits for a first word, in case it is to be an error."""

    def __init__(self, server: Session, question: Question, send: Send) -> None:
        self._server = server
        self._question = question
        self._send = send
        self._completion = Completion(server, question, self._add)
        self._identity = _identity(question, "chat.completion.chunk")
        self._pending: list[tuple[str, Any]] = []
        self._wake = asyncio.Event()
        self._is_open = False
        self._role: Json = {"role": "assistant"}
        self._quiet_ticks = 0
        self._timer = asyncio.get_running_loop().call_later(1, self._tick)

    async def run(self) -> None:
        work = asyncio.create_task(self._completion.run())
        work.add_done_callback(lambda _: self._wake.set())
        try:
            while not work.done():
                await self._wake.wait()
                self._wake.clear()
                if not work.done() and self._is_due():
                    await self._write(self._deltas() or ": keep-alive\n\n")
        finally:
            self._timer.cancel()
            if not work.done():
                await stop([work])
        error = work.exception()
        if error and not (self._is_open or self._completion.has_begun):
            raise error
        await self._write(self._deltas() + self._ending(error), last=True)

    def _add(self, field: str, value: Any) -> None:
        if field == "replace":  # what is sent cannot be taken back, so the outcome follows it
            field = "content"
            value = f"\n\n{value}"
        if self._pending and self._pending[-1][0] == field:
            value = self._pending.pop()[1] + value
        self._pending.append((field, value))
        self._wake.set()

    def _tick(self) -> None:
        self._quiet_ticks += 1
        self._completion.narrator.tick()
        self._wake.set()
        self._timer = asyncio.get_running_loop().call_later(1, self._tick)

    def _is_due(self) -> bool:
        if self._is_open or self._completion.has_begun:
            return bool(self._pending) or self._quiet_ticks >= _KEEP_ALIVE_TICKS
        if self._completion.is_troubled:
            return self._quiet_ticks >= _TROUBLED_TICKS
        return self._quiet_ticks >= (1 if self._pending else _KEEP_ALIVE_TICKS)

    def _deltas(self) -> str:
        events = [self._delta({field: value}) for field, value in self._pending]
        self._pending.clear()
        return "".join(events)

    def _delta(self, delta: Json, finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": self._role | delta, "finish_reason": finish_reason}
        self._role = {}
        return _event({**self._identity, "choices": [choice]})

    def _ending(self, error: BaseException | None) -> str:
        if error:
            return _event(redacted_body(self._server, refusal_for(error)))
        ending = self._delta({}, self._completion.finish_reason)
        if self._question.wants_usage:
            ending += _event({**self._identity, "choices": [], "usage": _usage(self._completion.usage)})
        return f"{ending}data: [DONE]\n\n"

    async def _write(self, text: str, *, last: bool = False) -> None:
        if not self._is_open:
            self._is_open = True
            await _send_head(self._send, 200, _STREAM_HEADERS)
        self._quiet_ticks = 0
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": not last})


def _event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"
