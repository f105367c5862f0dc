"""--serve: the socket, the token, and the server's start and end."""

from __future__ import annotations

import asyncio
import os
import re
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from aia import AiaError, Session, data_dir, is_this_machine, shorten, stop, write_whole

from . import offers
from .app import App

DEFAULT_PORT = 8742


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """SIGTERM lets the answers finish. Ctrl+C stays the command's, and ends them at once."""
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, setattr, self, "should_exit", True)
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        assert isinstance(self.config.app, App)
        self.config.app.begin_closing()
        await super().shutdown(sockets)


async def serve(session: Session, address: str) -> None:
    host, port = _host_and_port(address)
    await offers.check_config(session)
    token, where = _token(session)
    session.secrets.add(token)
    app = App(session, token, host)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a load balancer's, which would otherwise meet a closing socket
    )
    server = _Server(config)
    with _listen(host, port) as listener:
        shown = f"[{host}]" if ":" in host else host
        session.show(f"Serving on http://{shown}:{listener.getsockname()[1]}/v1\nThe API key is {where}.")
        if not is_this_machine(host):
            session.warn("Other machines can connect, and nothing is encrypted. Put TLS in front of it.")
        try:
            await server.serve([listener])
        finally:
            await stop(list(server.server_state.tasks))


def _host_and_port(address: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:\[?([\w.:-]+?)\]?:)?(\d{1,5})", address or str(DEFAULT_PORT))
    if not parts or int(parts[2]) > 65535:
        raise AiaError(f"--serve takes PORT or HOST:PORT, not '{shorten(address)}'.")
    return parts[1] or "127.0.0.1", int(parts[2])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise AiaError(
            f"Cannot listen on {host}:{port}: {cause}. Name another, as in --serve 9000."
        ) from None
    # Connections inherit it. Without it, each first word would wait for the client to acknowledge the head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _token(session: Session) -> tuple[str, str]:
    """The token, and where the user finds it."""
    if token := (session.settings["serve.token"] or "").strip():
        return token, "the setting serve.token"
    path = data_dir() / "serve-token"
    try:
        if not path.exists():
            _make_token(path)
        token = path.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise AiaError(f"Cannot keep a token in {path}: {error.strerror}. Set serve.token instead.") from None
    if not token:
        raise AiaError(f"{path} is empty. Delete it, and a new token is made.")
    return token, f"in {path}"


def _make_token(path: Path) -> None:
    """Writes a new token. Of servers that start at the same moment, the first to link its file wins."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = path.with_name(f".token-{os.getpid()}")
    write_whole(draft, f"aia-{secrets.token_hex(24)}\n".encode())
    with suppress(FileExistsError):
        os.link(draft, path)
    draft.unlink()
