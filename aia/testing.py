"""A chat for tests, with a scripted model in place of every real one.

Name it in the test's file, or in `conftest.py`:

    pytest_plugins = ["aia.testing"]

    def test_greeting(chat):
        chat.model.reply("Hello!")
        assert "Hello!" in chat.type("hi")
        assert chat.requests[0].messages[-1].text == "hi"

The word PYTEST_DONT_REWRITE keeps pytest from warning when such a file also imports from here.
"""

from __future__ import annotations

import asyncio
import io
import json
import os
import shutil
import socket
import textwrap
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import pytest

from aia.base.concurrency import resolve
from aia.base.paths import config_dir
from aia.command.cli import config_file_in, read_flags
from aia.command.run import carry_out
from aia.engine.session import Session
from aia.host.discovery import PluginSource, entry_points
from aia.host.loading import Plugin
from aia.host.registry import Registry
from aia.kit.event_server import EventServer
from aia.kit.network import is_this_machine
from aia.spec.messages import Line, ToolCall
from aia.spec.provider import Chunk, Provider, Request, Usage
from aia.terminal.console import Console

T = TypeVar("T")

__all__ = ["HANG", "Chat", "CommandResult", "ScriptedModel", "call", "chat", "event_server", "scratch_home"]

HANG = object()
"""A reply, or a part of one, that never comes. `chat.type` presses Ctrl+C once the model gets there."""


def call(tool: str, /, **arguments: Any) -> ToolCall:
    """A reply that calls a tool."""
    return ToolCall("", tool, json.dumps(arguments))


class ScriptedModel:
    """Gives its replies in order, and then `default`.

    A reply is text; a dict, sent as JSON; a `call(...)`; an exception to raise; `HANG`; a list of
    those and of chunks, sent one by one; or a function, maybe async, from the `Request` to any of them.
    """

    def __init__(self) -> None:
        self.default: Any = "OK"
        self.requests: list[Request] = []
        self.hanging = asyncio.Event()
        self._replies: deque[Any] = deque()

    def reply(self, *replies: Any) -> None:
        """Adds replies, one for each request to come."""
        self._replies.extend(replies)

    def call(self, tool: str, /, **arguments: Any) -> None:
        """Adds a reply that calls a tool."""
        self.reply(call(tool, **arguments))

    async def stream(self, session: Session, request: Request) -> AsyncIterator[Chunk]:
        self.requests.append(request)
        reply = self._replies.popleft() if self._replies else self.default
        reply = await resolve(reply(request)) if callable(reply) else reply
        parts = reply if isinstance(reply, list) else [reply]
        for number, part in enumerate(parts):
            await asyncio.sleep(0)
            if part is HANG:
                self.hanging.set()
                await asyncio.Event().wait()
            if isinstance(part, BaseException):
                raise part
            if isinstance(part, ToolCall) and not part.id:
                part = part._replace(id=f"call_{len(self.requests)}_{number}")
            yield part if isinstance(part, Chunk) else json.dumps(part)
        if not any(isinstance(part, Usage) for part in parts):
            yield Usage(input=10, output=5)


class _Recorder(io.StringIO):
    def __init__(self, both: list[str]) -> None:
        super().__init__()
        self._both = both

    def write(self, text: str) -> int:
        self._both.append(text)
        return super().write(text)


class _TestConsole(Console):
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.answers: deque[str] = deque()
        super().__init__(_Recorder(self.lines), _Recorder(self.lines))

    async def ask(self, question: str) -> str | None:
        if not self.answers:
            return None
        self.say(question + self.answers[0])
        self.can_ask = len(self.answers) > 1
        return self.answers.popleft()


class _ScriptedPlugin:
    """Takes every model that none of the test's own providers does."""

    def __init__(self, model: ScriptedModel) -> None:
        provider = Provider("scripted", model.stream, accepts=lambda *_: True, takes_schema=lambda *_: True)
        self.plugin = Plugin(PluginSource("scripted", "given", "", "", "", {}), (provider,), [])
        self._registries: tuple[Registry, Registry] | None = None

    def added_to(self, real: Registry) -> Registry:
        if not self._registries or self._registries[0] is not real:
            others = [plugin for plugin in real.plugins if plugin.source.origin != "built-in"]
            self._registries = real, Registry([*others, self.plugin, *real.plugins[len(others) :]])
        return self._registries[1]


class _TestSession(Session):
    scripted: _ScriptedPlugin

    @property
    def registry(self) -> Registry:
        return cast(_TestSession, self.root).scripted.added_to(super().registry)


class CommandResult(NamedTuple):
    """How a run of the command ended."""

    returncode: int
    stdout: str
    stderr: str


class Chat:
    """Types lines into a real session, and keeps what was shown and what was sent."""

    def __init__(self) -> None:
        self.model = ScriptedModel()
        self.requests = self.model.requests
        self._runner = asyncio.Runner()
        self._console = _TestConsole()
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        """The session, started with the defaults if `start` was not called."""
        return self._session or self.start()

    @property
    def screen(self) -> str:
        """Everything shown so far."""
        return "".join(self._console.lines)

    @property
    def stdout(self) -> str:
        """The part of the screen that a pipe would get."""
        assert isinstance(self._console.out, io.StringIO)
        return self._console.out.getvalue()

    def start(self, model: str | None = "test-model", /, **settings: Any) -> Session:
        """Ends any session, and starts a new one. Give a setting as `section__key`, or by its short key."""
        self.end()
        given = {key.replace("__", "."): value for key, value in settings.items()}
        session = self._session = _TestSession(model, settings=given, screen=self._console)
        session.scripted = _ScriptedPlugin(self.model)
        session.interactive = True
        self.run(session.start())
        return session

    def type(self, *lines: str | Line) -> str:
        """Enters each line, and returns what they put on the screen."""
        start = len(self._console.lines)
        session = self.session
        for each in lines:
            line = Line(each, at_keyboard=True) if isinstance(each, str) else each
            self.run(self._until_done_or_hanging(session.reporting(session.enter(line))))
        return "".join(self._console.lines[start:])

    def paste(self, text: str) -> str:
        """Pastes the text and presses Enter."""
        return self.type(Line(text, pasted=((0, len(text)),), at_keyboard=True))

    def command(self, *words: str, input: str = "") -> CommandResult:
        """Runs `aia WORDS...` with no terminal, in a session of its own that has the scripted model."""
        console = _TestConsole()
        config_file = config_file_in(words)
        session = _TestSession(screen=console, config_file=config_file)
        session.scripted = _ScriptedPlugin(self.model)
        if not session.settings["models"]:
            session.settings.set("models", "test-model", "default")
        status = 2
        if line := read_flags(session, words, config_file):
            status = self.run(carry_out(session, console, line, None, input.encode()))
            self.run(session.close())
        assert isinstance(console.out, io.StringIO) and isinstance(console.err, io.StringIO)
        return CommandResult(status or int(session.failed), console.out.getvalue(), console.err.getvalue())

    def answer(self, *answers: str) -> None:
        """What the user will type at the next questions. Past those, nobody is there to ask."""
        self._console.answers.extend(answers)
        self._console.can_ask = True

    def drop_in(self, name: str, source: str) -> Path:
        """Saves a plugin in the plugins directory. It is loaded by the next line."""
        path = _plugins_dir() / f"{name}.py"
        path.unlink(missing_ok=True)  # never write through a link that `plug_in` made
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        return path

    def plug_in(self, path: str | Path) -> None:
        """Loads the plugin in this file or package folder, installed or not. Fails if it does not load.

        `aia_NAME` goes by the name NAME, and takes the place of an installed plugin of that name.
        """
        __tracebackhide__ = True
        path = Path(path).resolve(strict=True)
        link = _plugins_dir() / path.name.removeprefix("aia_")
        if link.stem.replace("_", "-") in (name for name, *_ in entry_points()):
            link = link.with_stem(link.stem.replace("_", "-"))
        link.symlink_to(path)
        if self._session:
            self.run(self._session.host.refresh())
        found = [status for status in self.session.host.plugins if status.source.path == str(link)]
        if not found or found[0].error:
            pytest.fail(found[0].error if found else f"{path} is not a .py file or a package.")

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs a coroutine on the session's loop."""
        return self._runner.run(work)

    def end(self) -> None:
        """Closes the session, as `exit` does."""
        session, self._session = self._session, None
        if session:
            self.run(session.close())

    def close(self) -> None:
        self.end()
        self._runner.close()

    async def _until_done_or_hanging(self, work: Coroutine[Any, Any, None]) -> None:
        self.model.hanging.clear()
        task, hanging = asyncio.create_task(work), asyncio.create_task(self.model.hanging.wait())
        await asyncio.wait([task, hanging], return_when=asyncio.FIRST_COMPLETED)
        hanging.cancel()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def _plugins_dir() -> Path:
    directory = config_dir() / "plugins"
    directory.mkdir(parents=True, exist_ok=True)
    return directory


@pytest.fixture
def scratch_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty home and working directory, no keys or settings in the environment, and no network."""
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir()
    work.mkdir()
    for name in list(os.environ):
        if name.startswith(("AIA_", "XDG_", "TF_", "ANTHROPIC_", "OPENAI_", "OLLAMA_")) or name.endswith(
            ("_API_KEY", "_API_BASE", "_BASE_URL")
        ):
            monkeypatch.delenv(name)
    if shutil.which("ollama"):
        monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:0")  # no address, or its models would be the default
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    monkeypatch.setattr(socket, "getaddrinfo", _loopback_only(socket.getaddrinfo, lambda host, *_: host))
    monkeypatch.setattr(
        socket.socket,
        "connect",
        _loopback_only(socket.socket.connect, lambda _, to: to[0] if isinstance(to, tuple) else None),
    )
    return home


def _loopback_only(function: Callable[..., T], host_in: Callable[..., Any]) -> Callable[..., T]:
    def checked(*args: Any, **options: Any) -> T:
        host = os.fsdecode(host_in(*args) or "localhost")
        if not is_this_machine(host):
            raise OSError(f"aia.testing blocks the connection to {host}")
        return function(*args, **options)

    return checked


@pytest.fixture
def chat(scratch_home: Path) -> Iterator[Chat]:
    """A `Chat` in a scratch home. Your own providers are asked first; the scripted model takes the rest."""
    chat = Chat()
    yield chat
    chat.close()


@pytest.fixture
def event_server() -> Iterator[EventServer]:
    """A server for a provider to talk to. `reply(*events)` adds a reply, and `bodies` has the requests."""
    with EventServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
