"""A protocol that only litellm speaks."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from aia import Attachment, Usage
from aia_plugins.models.endpoints.vendors import VENDORS
from support.wire import event


@pytest.fixture
def gemini(server, monkeypatch):
    """Gemini's own API, which sends the events in its `events` and keeps each body in its `bodies`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            native.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(map(event, native.events)).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as native:
        native.bodies = []
        threading.Thread(target=native.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("GEMINI_API_BASE", f"http://127.0.0.1:{native.server_port}")
        monkeypatch.setenv("GEMINI_API_KEY", "key")
        yield native
        native.shutdown()


def says(text, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, **fields}]}


def test_a_pdf_is_handed_over_by_the_direct_provider_and_billed(talk, gemini, monkeypatch):
    as_if_googles = f"http://127.0.0.1:{gemini.server_port}/v1beta/openai"
    monkeypatch.setitem(VENDORS, "gemini", VENDORS["gemini"]._replace(url=as_if_googles))
    usage = {
        "promptTokenCount": 300,
        "candidatesTokenCount": 4,
        "thoughtsTokenCount": 20,
        "totalTokenCount": 324,
    }
    gemini.events = [says("A short "), says("paper.", finishReason="STOP") | {"usageMetadata": usage}]
    chat = talk("gemini-flash-latest")
    assert chat.send("What is it?", Attachment("a.pdf", "application/pdf", b"%PDF-1")) == "A short paper."
    assert "JVBERi0x" in json.dumps(gemini.bodies) and not chat.said
    assert chat.session.ledger[0].usage == Usage(300, 24, reasoning=20)
    assert chat.send("And who wrote it?") == "A short paper."
    assert ["contents" in body for body in gemini.bodies] == [True, True]


def test_a_stream_with_no_finish_reason_is_incomplete(talk, gemini):
    gemini.events = [says("A short ")]
    chat = talk("gemini-flash-latest", plugins__disabled=["endpoints"])
    assert chat.send() == "A short " and "incomplete" in chat.said
