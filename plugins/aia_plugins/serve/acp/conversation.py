"""One of the editor's sessions: a child of the server's, with its own folder, crew and saved chat."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, TypeVar

from acp import schema

from aia import (
    AiaError,
    CallEnded,
    Material,
    McpServer,
    McpServers,
    SavedChats,
    Session,
    TurnEvent,
    describe,
    joined,
    stop,
)
from aia_plugins.serve._shared import limit_in

from . import content, in_editor, menus
from .buffers import Buffers
from .calls import Calls
from .editor import Editor
from .plans import Plans
from .replay import replay
from .screen import EditorScreen
from .speech import Speech

T = TypeVar("T")
StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "cancelled"]

_STOP_REASONS: dict[str, StopReason] = {"tokens": "max_tokens", "rounds": "max_turn_requests"}
"""A filter's stop is an error. The protocol's `refusal` would say that the chat has lost the prompt."""


class Conversation:
    def __init__(self, server: Session, editor: Editor, files: schema.FileSystemCapabilities | None) -> None:
        self.editor = editor
        self.calls = Calls(editor)
        self.plans = Plans(editor)
        self.buffers = Buffers(editor, files)
        self._speech = Speech(editor)
        self._screen = EditorScreen(server, self._speech.message, self.calls)
        self._work: set[asyncio.Task[Any]] = set()
        self._told: dict[type, object] = {}
        """The last update of each kind about the menus."""
        self.session = server.child(screen=self._screen, folder=editor.folder)
        self.session.interactive = True
        self.session.subscribe(self._hear)
        in_editor(self.session).conversation = self

    # Opening and closing

    async def open(self, servers: Sequence[McpServer], saved_chat: str = "") -> None:
        session = self.session
        chats = session.service(SavedChats)
        try:
            if servers and (mcp := session.service(McpServers)):
                mcp.add(session, servers)
            elif servers:
                session.warn("The editor's MCP servers are left out: the plugin mcp is not loaded.")
            if chats and saved_chat:
                chats.resume_at_start(session, saved_chat)
            await session.start()
        except BaseException:
            await session.close()
            raise
        self.editor.session_id = saved_chat or (chats.id_of(session) if chats else os.urandom(5).hex())
        self._told = {type(each): each for each in self._choices()}  # the reply has these

    async def replay(self) -> None:
        has_calls = any(message.tool_calls for message in self.session.transcript)
        replay(self.session, self.editor, await self.session.tools() if has_calls else ())

    async def close(self) -> None:
        await self.cancel()
        await self.session.close()

    # The editor's requests

    async def cancel(self) -> None:
        await stop(list(self._work))

    async def prompt(self, blocks: Sequence[Any]) -> StopReason:
        return await self._in_its_turn(lambda: self._answer(blocks)) or "cancelled"

    async def choose_mode(self, name: str) -> None:
        """It waits for no prompt, and holds from the next."""
        await self.session.host.refresh(thorough=False)
        await menus.choose_mode(self.session, name)
        self.tell_of_menus()

    async def choose_models(self, names: str) -> None:
        await self._in_its_turn(lambda: menus.choose_models(self.session, names))

    async def _in_its_turn(self, work: Callable[[], Awaitable[T]]) -> T | None:
        """Does one thing at a time, as a task that `cancel` can stop. It then gives `None`."""

        async def run() -> T:
            try:
                async with self.session.working():
                    return await work()
            finally:
                self.tell_of_menus()

        task = asyncio.create_task(run())
        self._work.add(task)
        try:
            await asyncio.wait([task])
        finally:
            await stop([task])
            self._work.discard(task)
        if task.cancelling():  # the protocol wants no error then, whatever the cancel has caused
            return None
        return task.result()

    async def _answer(self, blocks: Sequence[Any]) -> StopReason:
        session = self.session
        earlier = session.last_turn
        failure = ""
        self._speech.start_anew()
        self._screen.open()
        try:
            await self._enter(await content.prompt_from(session, blocks))
            turn = session.last_turn
            if not (turn and turn is not earlier and turn.error):
                return "end_turn"
            if reason := _STOP_REASONS.get(limit_in(turn.failure)):
                return reason
            raise AiaError(turn.error) from turn.failure
        except Exception as error:
            failure = session.secrets.redact(describe(error))
            raise
        finally:
            self._screen.close(failure)

    async def _enter(self, prompt: content.Prompt) -> None:
        session = self.session
        if not menus.is_command(session, prompt.words):
            await session.check_crew()
            message = joined([Material(prompt.words), prompt.files])
            await session.send(*message, written=_mentioning_only_robots(session, prompt.words))
            return
        session.attach(prompt.files)
        try:
            await session.enter(prompt.words)
        finally:
            if not session.armed:  # the files were for this command, and not for the next message
                text, files = prompt.files
                session.waiting_text = tuple(each for each in session.waiting_text if each != text)
                session.attachments = tuple(each for each in session.attachments if each not in files)

    # Telling the editor

    def _hear(self, event: TurnEvent) -> None:
        self._speech.hear(self.session, event)
        self.calls.hear(self.session, event)
        if isinstance(event, CallEnded):
            self._screen.release(but=event.result.text)

    def tell_of_menus(self) -> None:
        """Sends those that have changed since the editor last heard of them."""
        commands = schema.AvailableCommandsUpdate(available_commands=menus.commands(self.session))
        for update in (commands, *self._choices()):
            if self._told.get(type(update)) != update:
                self._told[type(update)] = update
                self.editor.update(update)

    def _choices(self) -> tuple[schema.CurrentModeUpdate, schema.ConfigOptionUpdate]:
        return (
            schema.CurrentModeUpdate(current_mode_id=menus.current_mode(self.session)),
            schema.ConfigOptionUpdate(config_options=menus.options(self.session)),
        )


def _mentioning_only_robots(session: Session, words: str) -> str:
    """An editor also marks a file with @, which must not be taken for an unknown robot."""
    names = {"crew", *(member.name.lower() for member in session.crew)}
    return re.sub(r"@([\w.-]*\w)", lambda found: found[0 if found[1].lower() in names else 1], words)
