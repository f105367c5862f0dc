"""The agent's side of the protocol: each method that an editor may call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.agent.connection import AgentSideConnection

from aia import VERSION, AiaError, McpServer, SavedChats, Session, describe, shorten
from aia_plugins.serve._shared import reloads

from . import menus
from .conversation import Conversation
from .editor import Editor
from .wire import Wire

_BAD_PARAMS = RequestError.invalid_params().code
_FAILED = RequestError.internal_error().code
_NOT_FOUND = RequestError.resource_not_found().code


async def serve(server: Session) -> None:
    """Serves one editor, until it closes standard input."""
    if (chats := server.service(SavedChats)) and chats.is_resuming(server):
        raise AiaError("With --acp the editor opens the saved chats, so leave out --continue and --resume.")
    agent = Agent(server)
    server.background(agent.follow_plugins())
    async with AsyncExitStack() as ending:
        ending.push_async_callback(agent.close_all)
        ending.push_async_callback(agent.connection.close)
        await agent.connection.listen()


class Agent:
    def __init__(self, server: Session) -> None:
        self._server = server
        self._wire = Wire(server)
        self._files: schema.FileSystemCapabilities | None = None
        self._conversations: dict[str, Conversation] = {}
        # The SDK's `Agent` lists every method, and answers "not found" for those that are missing here.
        self.connection = AgentSideConnection(cast(Any, self), self._wire, listening=False)

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        self._files = client_capabilities.fs if client_capabilities else None
        saves = self._server.service(SavedChats) is not None
        capabilities = schema.AgentCapabilities(
            load_session=saves,
            prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
            mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            session_capabilities=schema.SessionCapabilities(
                list=schema.SessionListCapabilities() if saves else None,
                close=schema.SessionCloseCapabilities(),
            ),
        )
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=capabilities,
            agent_info=schema.Implementation(name="aia", title="AIA", version=VERSION),
            auth_methods=[],
        )

    # Sessions

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        conversation = await self._open(cwd, mcp_servers)
        session = conversation.session
        session_id = conversation.editor.session_id
        self._wire.once_opened(session_id, conversation.tell_of_menus)
        return schema.NewSessionResponse(
            session_id=session_id, modes=menus.modes(session), config_options=menus.options(session)
        )

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        """A session that is open is read again, since a terminal may have gone on with its chat."""
        if earlier := self._conversations.get(session_id):
            await earlier.cancel()
        with self._as_error(_FAILED):
            chats = self._server.service(SavedChats)
            if not (chats and any(each.id == session_id for each in chats.all())):
                raise _error(_NOT_FOUND, f"There is no saved chat '{shorten(session_id)}'.")
            conversation = await self._open(cwd, mcp_servers, session_id)
            if earlier:
                await earlier.close()
            await conversation.replay()
        conversation.tell_of_menus()
        session = conversation.session
        return schema.LoadSessionResponse(modes=menus.modes(session), config_options=menus.options(session))

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        chats = self._server.service(SavedChats)
        folder = Path(cwd).resolve() if cwd else None
        with self._as_error(_FAILED):
            found = [each for each in (chats.all() if chats else ()) if folder in (None, each.folder)]
        listed = [
            schema.SessionInfo(
                session_id=chat.id,
                cwd=cwd or str(chat.folder),
                title=chat.title,
                updated_at=datetime.fromtimestamp(chat.updated, UTC).isoformat(timespec="seconds"),
            )
            for chat in found
            if not chat.is_run
        ]
        return schema.ListSessionsResponse(sessions=listed)

    async def close_session(self, session_id: str, **_: Any) -> None:
        conversation = self._find(session_id)
        del self._conversations[session_id]
        await conversation.close()

    async def close_all(self) -> None:
        async with AsyncExitStack() as closing:
            for conversation in self._conversations.values():
                closing.push_async_callback(conversation.close)
            self._conversations = {}

    async def _open(self, cwd: str, mcp_servers: Sequence[Any] | None, saved_chat: str = "") -> Conversation:
        with self._as_error(_BAD_PARAMS):
            folder = Path(cwd)
            if not (folder.is_absolute() and folder.is_dir()):
                raise AiaError(f"cwd must be the absolute path of a folder, not '{shorten(cwd, 200)}'.")
            servers = [_mcp_server(each) for each in mcp_servers or ()]
        with self._as_error(_FAILED):
            await self._server.host.refresh(thorough=False)
            editor = Editor(self.connection, self._wire, folder)
            conversation = Conversation(self._server, editor, self._files)
            await conversation.open(servers, saved_chat)
        self._conversations[editor.session_id] = conversation
        return conversation

    def _find(self, session_id: str) -> Conversation:
        if session_id not in self._conversations:
            raise _error(_NOT_FOUND, f"No session '{shorten(session_id)}' is open.")
        return self._conversations[session_id]

    # Within a session

    async def prompt(self, session_id: str, prompt: Sequence[Any], **_: Any) -> schema.PromptResponse:
        with self._as_error(_FAILED):
            reason = await self._find(session_id).prompt(prompt)
        return schema.PromptResponse(stop_reason=reason)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if conversation := self._conversations.get(session_id):
            await conversation.cancel()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        with self._as_error(_BAD_PARAMS):
            await self._find(session_id).choose_mode(mode_id)

    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        conversation = self._find(session_id)
        setters = {"mode": conversation.choose_mode, "model": conversation.choose_models}
        with self._as_error(_BAD_PARAMS):
            if config_id not in setters or not isinstance(value, str):
                raise AiaError("The options are mode and model, and each takes a name.")
            await setters[config_id](value)
        return schema.SetSessionConfigOptionResponse(config_options=menus.options(conversation.session))

    async def follow_plugins(self) -> None:
        """Tells each session of the modes and commands that a reload has brought."""
        async for _ in reloads(self._server):
            for conversation in self._conversations.values():
                conversation.tell_of_menus()

    @contextmanager
    def _as_error(self, code: int) -> Iterator[None]:
        """Makes any failure the error of this one request, in the words that a terminal would show."""
        try:
            yield
        except RequestError:
            raise
        except (Exception, SystemExit) as error:
            self._server.warn(describe(error), error)
            raise _error(code, describe(error)) from None


def _error(code: int, cause: str) -> RequestError:
    """Some clients show only the message, and others only the details."""
    return RequestError(code, cause, {"details": cause})


def _mcp_server(given: Any) -> McpServer:
    if isinstance(given, schema.McpServerStdio):
        env = {each.name: each.value for each in given.env}
        return McpServer(given.name, command=(given.command, *given.args), env=env)
    if isinstance(given, schema.HttpMcpServer | schema.SseMcpServer):
        headers = {each.name: each.value for each in given.headers}
        return McpServer(given.name, url=given.url, headers=headers, sse=given.type == "sse")
    raise AiaError(f"The MCP server {given.name} needs a command or an HTTP address.")
