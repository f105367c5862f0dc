"""The protocol's messages on standard input and output, one to a line."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from acp import RequestError

from aia import Session, in_thread, redacted

Json = dict[str, Any]


class Wire:
    """The SDK's `Transport`. Its own would write to descriptor 1, which AIA has turned to standard error."""

    def __init__(self, server: Session) -> None:
        self._server = server
        self._input = _take_standard_input()
        self._after_opening: dict[str, Callable[[], None]] = {}
        server.screen.redact = str  # `write` hides the keys, where that cannot break the JSON

    def write(self, message: Json) -> None:
        """Sends at once, so that a turn's events keep their order among the requests and replies."""
        if not message.get("method", "").startswith("fs/"):  # a file's text must arrive as it is
            message = redacted(self._server, message)
        _spell_out_new_files(message.get("params") or {})
        self._server.screen.write(json.dumps(message))

    def once_opened(self, session_id: str, then: Callable[[], None]) -> None:
        """A client can place a session's updates only after the reply that tells it the id."""
        self._after_opening[session_id] = then

    async def send(self, message: Json) -> None:
        self.write(message)
        if then := self._after_opening.pop((message.get("result") or {}).get("sessionId", ""), None):
            then()

    async def receive(self) -> Json | None:
        while line := await in_thread(self._input.readline):
            try:
                if line.strip():
                    return _message_in(line)
            except RequestError as error:
                self.write({"jsonrpc": "2.0", "id": None, "error": error.to_error_obj()})
        self._input.close()
        return None

    async def close(self) -> None:
        """Does nothing, since the streams are the process's own."""


def _take_standard_input() -> BinaryIO:
    """For the protocol alone, so that no tool or child of one can read a message away."""
    taken = open(os.dup(sys.stdin.fileno()), "rb")  # noqa: SIM115
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return taken


def _spell_out_new_files(params: Json) -> None:
    """The SDK leaves a null out, and some clients show no diff unless it has an `oldText`."""
    content = (params.get("toolCall") or params.get("update") or {}).get("content")
    for part in content if isinstance(content, list) else ():
        if part["type"] == "diff":
            part.setdefault("oldText", None)


def _message_in(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise RequestError.parse_error({"details": str(error)}) from None
    if not (isinstance(message, dict) and message.keys() & {"method", "result", "error"}):
        raise RequestError.invalid_request({"details": "Expected one request or reply, as a JSON object."})
    return message
