"""A loopback server that speaks chat completions, the Responses API and Anthropic's messages, by script.

    with StandIn("Hello", Reply(tool_calls=[("add", {"a": 1})]), Reply(status=429)) as server:
        subprocess.run(["aia", "-m", "gpt-4o-mini", "say hello"], env=os.environ | server.env)
        assert server.requests[0].prompt == "say hello"

Replies are used in order. Once they run out, `default` answers: a text, a `Reply`, or a function that
makes either from the `Received` request. A request that a strict server would refuse gets a 400, and
its reason is added to `rejected`.
"""

import json
import select
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .responses import as_messages, responses_events, responses_whole
from .strictness import Invalid, blocks, check_anthropic, check_openai, check_responses
from .wire import Reply, anthropic_events, anthropic_whole, error_body, openai_events, openai_whole

__all__ = ["ANTHROPIC_KEY", "OPENAI_KEY", "Received", "Reply", "StandIn"]

OPENAI_KEY = "sk-standin-openai-0123456789"
ANTHROPIC_KEY = "sk-ant-standin-9876543210"
PROTOCOLS = {"completions": "openai", "responses": "responses", "messages": "anthropic"}
CHECKS = {"openai": check_openai, "responses": check_responses, "anthropic": check_anthropic}
STREAMS = {"openai": openai_events, "responses": responses_events, "anthropic": anthropic_events}
WHOLES = {"openai": openai_whole, "responses": responses_whole, "anthropic": anthropic_whole}


def text_of(content):
    """The words in a message's content, whether that is a string or a list of blocks."""
    parts = (b.get("text") or text_of(b.get("content")) for b in blocks(content))
    return "\n".join(part for part in parts if part)


@dataclass
class Received:
    """One request. The properties read the same for all protocols."""

    path: str
    headers: dict
    """With names in lower case."""
    body: dict = field(repr=False)
    at: float = field(default_factory=time.monotonic)
    abandoned: bool = False
    """Whether the client hung up before the reply was complete."""

    @property
    def protocol(self):
        return PROTOCOLS[self.path.partition("?")[0].rpartition("/")[2]]

    @property
    def messages(self):
        return as_messages(self.body) if self.protocol == "responses" else self.body["messages"]

    @property
    def model(self):
        return self.body.get("model")

    @property
    def system(self):
        inline = [m["content"] for m in self.messages if m["role"] in ("system", "developer")]
        return text_of(inline[0] if inline else self.body.get("system"))

    @property
    def turns(self):
        """(role, text) of each message after the system prompt. Tool results have the role 'tool'."""
        turns = []
        for message in self.messages:
            content = blocks(message.get("content"))
            results = [b for b in content if b.get("type") == "tool_result"]
            turns += [("tool", text_of(b.get("content"))) for b in results]
            if message["role"] not in ("system", "developer") and (not results or content != results):
                turns.append((message["role"], text_of([b for b in content if b not in results])))
        return turns

    @property
    def prompt(self):
        """The text of the last message."""
        return self.turns[-1][1]

    @property
    def tools(self):
        """The names of the tools on offer."""
        return [
            tool.get("function", tool).get("name") or tool["type"] for tool in self.body.get("tools") or ()
        ]


class StandIn:
    def __init__(self, *replies, default="OK", port=0, tls=None):
        self.replies = deque(replies)
        self.default = default
        self.requests = []
        self.rejected = []
        self.other_paths = {}
        """The (status, body) for a POST to a path outside the protocols, or for a GET."""
        self.cache = None
        """A `PromptCache`, which then decides each reply's usage."""
        self.connections = 0
        self.most_at_once = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.standin = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"

    @property
    def env(self):
        """Variables that send OpenAI and Anthropic traffic here, from AIA and from the vendors' SDKs."""
        return {
            "OPENAI_API_KEY": OPENAI_KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
            "ANTHROPIC_BASE_URL": self.url,
        }

    def script(self, *replies):
        self.replies.extend(replies)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply_to(self, request):
        try:
            CHECKS[request.protocol](request)
        except Invalid as problem:
            self.rejected.append(str(problem))
            return Reply(status=400, error=str(problem))
        with self._lock:
            reply = self.replies.popleft() if self.replies else self.default
        reply = reply(request) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply

    def _with_cache(self, request, reply):
        try:
            with self._lock:
                return self.cache.look_up(request, reply) if self.cache else (reply, [])
        except Invalid as problem:
            self.rejected.append(str(problem))
            return Reply(status=400, error=str(problem)), []

    def _count(self, change):
        with self._lock:
            self._in_flight += change
            self.most_at_once = max(self.most_at_once, self._in_flight)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def setup(self):
        super().setup()
        self.standin = self.server.standin
        self.standin.connections += 1

    def do_GET(self):
        self.send_other()

    def send_other(self):
        missing = 404, {"error": {"message": f"No such path: {self.path}"}}
        status, answer = self.standin.other_paths.get(self.path, missing)
        self.send_whole(status, {}, answer)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.standin._closed.is_set():
            raise ConnectionAbortedError
        if not self.path.partition("?")[0].endswith(("/chat/completions", "/responses", "/messages")):
            return self.send_other()
        request = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.standin.requests.append(request)
        self.standin._count(+1)
        try:
            return self.answer(request, self.standin._reply_to(request))
        except ConnectionError:
            request.abandoned = True
            raise
        finally:
            self.standin._count(-1)

    def answer(self, request, reply):
        anthropic = request.protocol == "anthropic"
        reply, entries = self.standin._with_cache(request, reply)
        self.pause(reply.delay)
        if entries and reply.status == 200:
            self.standin.cache.store(entries)
        if reply.end == "hang_up":
            self.close_connection = True
        elif reply.status != 200:
            self.send_whole(reply.status, reply.headers, error_body(reply, anthropic))
        elif request.body.get("stream") and not reply.whole:
            events = reply.events or STREAMS[request.protocol](reply, request)
            self.send_stream(reply, events)
        else:
            whole = WHOLES[request.protocol](reply, request)
            self.send_whole(200, reply.headers, whole)

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_whole(self, status, headers, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(data), **headers})
        self.wfile.write(data)

    def send_stream(self, reply, events):
        self.send_head(
            200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked", **reply.headers}
        )
        for event in events:
            data = event if isinstance(event, bytes) else event.encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            self.pause(reply.pace)
        if reply.end == "stall":
            self.pause(3600)
        if reply.end == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def pause(self, seconds):
        """Wait, but no longer than the client and the server are there."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            hung_up = select.select([self.connection], [], [], min(left, 0.05))[0]
            if hung_up or self.standin._closed.is_set():
                raise ConnectionAbortedError
