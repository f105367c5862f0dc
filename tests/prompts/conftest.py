import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aia import Material, Prompts


@pytest.fixture
def sent(chat):
    """The text of each message that has reached the scripted model."""
    return lambda: [request.messages[-1].text for request in chat.requests]


@pytest.fixture
def run(chat):
    """Runs a prompt by its id, as the command does, and returns what it put on the screen."""

    def run(name, piped=""):
        session, start = chat.session, len(chat.screen)

        async def work():
            async with session.working():
                await session.service(Prompts).run(session, name, Material(piped))

        chat.run(session.reporting(work()))
        return chat.screen[start:]

    return run


@pytest.fixture
def render(chat, prompt, run, sent):
    """What the model gets for a prompt file with this text; or, if nothing is sent, the error."""

    def render(text):
        prompt("main", text)
        chat.requests.clear()
        chat.session.transcript = ()
        shown = run("main")
        return sent()[-1] if chat.requests else shown

    return render


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append((self.path, self.headers))
        status, headers, body = site.pages.get(self.path, (404, {}, b"gone"))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(scratch_home, monkeypatch):
    """A web server on loopback. `pages` maps a path to its status, headers, and bytes or chunks."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Page) as site:
        site.url, site.pages, site.requests = f"http://127.0.0.1:{site.server_port}", {}, []
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()
