"""A stand-in for a model's server, behind the `event_server` fixture of `aia.testing`."""

from __future__ import annotations

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


class EventServer(HTTPServer):
    """Answers each POST on this machine with the next reply, as server-sent events."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies: list[Any] = []
        """The JSON of each request so far."""
        self.replies: list[tuple[Any, ...]] = []

    def reply(self, *events: Any) -> None:
        """Adds a reply with these events."""
        self.replies.append(events)


class _Handler(BaseHTTPRequestHandler):
    server: EventServer

    def do_POST(self) -> None:
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if not self.server.replies:
            self.send_error(404, "No reply is left")
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.replies.pop(0):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
