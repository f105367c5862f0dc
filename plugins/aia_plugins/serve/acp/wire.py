"""The protocol's messages on standard input and output, one to a line."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import Any

from acp import RequestError

from aia import Session, in_thread, redacted

Json = dict[str, Any]


class Wire:
    """The SDK's `Transport`. Its own would write to descriptor 1, which AIA has turned to standard error."""

    def __init__(self, server: Session) -> None:
        self._server = server
        self._after_opening: dict[str, Callable[[], None]] = {}
        server.screen.redact = str  # `write` hides the keys, where that cannot break the JSON

    def write(self, message: Json) -> None:
        """Sends at once, so that a turn's events keep their order among the requests and replies."""
        if not message.get("method", "").startswith("fs/"):  # a file's text must arrive as it is
            message = redacted(self._server, message)
        self._server.screen.write(json.dumps(message))

    def once_opened(self, session_id: str, then: Callable[[], None]) -> None:
        """A client can place a session's updates only after the reply that tells it the id."""
        self._after_opening[session_id] = then

    async def send(self, message: Json) -> None:
        self.write(message)
        if then := self._after_opening.pop((message.get("result") or {}).get("sessionId", ""), None):
            then()

    async def receive(self) -> Json | None:
        while line := await in_thread(sys.stdin.buffer.readline):
            try:
                if line.strip():
                    return _message_in(line)
            except RequestError as error:
                self.write({"jsonrpc": "2.0", "id": None, "error": error.to_error_obj()})
        return None

    async def close(self) -> None:
        """Does nothing, since the streams are the process's own."""


def _message_in(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise RequestError.parse_error({"details": str(error)}) from None
    if not (isinstance(message, dict) and message.keys() & {"method", "result", "error"}):
        raise RequestError.invalid_request({"details": "Expected one request or reply, as a JSON object."})
    return message
