"""The `mcp` library's own server on loopback, behind a bearer token."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from starlette.responses import PlainTextResponse

TOKEN = "mcp-test-token-0123456789"
READ_ONLY = ToolAnnotations(read_only_hint=True)


def calculator(**options):
    server = MCPServer("calculator", log_level="CRITICAL", **options)

    @server.tool(annotations=READ_ONLY)
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool(annotations=READ_ONLY)
    async def learn(context: Context) -> str:
        """Learn to double a number."""
        server.add_tool(lambda a: a * 2, name="double", annotations=READ_ONLY)
        await context.notify_tools_changed()
        return "learnt"

    @server.tool(annotations=READ_ONLY)
    def zeros(count: int) -> str:
        """Write many zeros."""
        return "0" * count

    @server.resource("table://times/{n}")
    def times(n: int) -> str:
        return " ".join(str(n * k) for k in (1, 2, 3))

    @server.prompt()
    def explain(topic: str) -> str:
        return f"Explain {topic} simply."

    return server


class Gate:
    """Checks the token. With `old`, it hides the protocol of 2026, so that clients open a session."""

    def __init__(self, app, old):
        self.app, self.old, self.url = app, old, ""
        self.sessions, self.forgotten = set(), set()

    def forget_sessions(self):
        self.forgotten |= self.sessions

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            if session := headers.get("mcp-session-id"):
                self.sessions.add(session)
            if headers.get("authorization") != f"Bearer {TOKEN}":
                app = PlainTextResponse("Who are you?", 401)
            elif session in self.forgotten:
                app = PlainTextResponse("No such session", 404)
            elif self.old and headers.get("mcp-method") == "server/discover":
                app = PlainTextResponse("No session", 400)
        await app(scope, receive, send)


@contextmanager
def serving(*, old=False, sse=False, gate=Gate, **options):
    tools = calculator(**options)
    gate = gate(tools.sse_app() if sse else tools.streamable_http_app(), old)
    server = uvicorn.Server(uvicorn.Config(gate, log_config=None, timeout_graceful_shutdown=0, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gate.url = f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if sse else 'mcp'}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield gate
        finally:
            server.should_exit = True
            thread.join()
