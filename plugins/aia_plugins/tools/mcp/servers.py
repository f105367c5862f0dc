"""The session's servers, kept in step with the settings."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from aia import AiaError, Session, did_you_mean, parallel, start_of_paths

from . import given_to
from .definitions import Definition, as_given, define
from .files import entries
from .secrets import hide_secrets
from .server import Server

_SETTINGS = ("flags.no_mcp", "mcp_servers", "mcp_files", "mcp_use", "mcp_skip")
_CLOSING_SECONDS = 4.0


def servers_of(session: Session) -> Servers:
    """The root session's servers. Only a child with other servers or another folder has its own."""
    owner = session.root if _wanted(session) == _wanted(session.root) else session
    return owner.state("mcp", lambda: Servers(owner))


def _wanted(session: Session) -> list[object]:
    return [*(session.settings[key] for key in _SETTINGS), dict(given_to(session)), start_of_paths(session)]


class Servers:
    def __init__(self, session: Session) -> None:
        self.named: dict[str, Server] = {}
        self._session = session
        self._followed: list[object] = []
        self._leaving: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> list[Server]:
        return [server for server in self.named.values() if server.state == "connected"]

    def summary(self) -> str:
        """The servers' names by state, for the banner."""
        states: dict[str, list[str]] = {}
        for server in self.named.values():
            states.setdefault(server.state, []).append(server.name)
        listed = [f"{', '.join(names)} ({state})" for state, names in states.items()]
        return "; ".join(listed) or "(none configured)"

    def follow_settings(self, *, strict: bool = False, reread: bool = False) -> None:
        """Starts and stops servers. Unless `strict`, a bad file is reported and changes nothing."""
        settings = _wanted(self._session)
        if settings == self._followed and not reread:
            return
        try:
            definitions = self._definitions()
        except AiaError as error:
            if strict:
                raise
            self._session.report(error)
        else:
            self._bring_in(definitions)
        self._followed = settings

    def _bring_in(self, definitions: list[Definition]) -> None:
        before = self.named
        self.named = {}
        for definition in definitions:
            if (server := before.get(definition.name)) and server.definition == definition:
                self.named[definition.name] = before.pop(definition.name)
            else:
                server = self.named[definition.name] = Server(self._session, definition)
                if not definition.disabled:
                    server.start()
        for server in before.values():
            self._stop(server)

    def find(self, name: str) -> Server:
        if name not in self.named:
            raise AiaError(f"There is no MCP server '{name}'.{did_you_mean(name, self.named)}")
        return self.named[name]

    def revive(self) -> None:
        for server in self.named.values():
            if server.state == "failed" and server.died:
                server.start()

    async def ready(self, asking: Session) -> list[Server]:
        """Waits for the servers that are connecting, until Ctrl+C. Returns those that are connected."""
        self.follow_settings()
        if awaited := [s for s in self.named.values() if s.state == "connecting" and s.awaited]:
            await self._wait_for(asking, awaited)
        await parallel(server.refresh() for server in self.connected if server.stale)
        return self.connected

    async def aclose(self) -> None:
        for server in self.named.values():
            self._stop(server)
        # At the time-out they are cancelled again, which cuts their goodbyes short.
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._leaving, return_exceptions=True), _CLOSING_SECONDS)

    async def _wait_for(self, asking: Session, awaited: list[Server]) -> None:
        with asking.screen.activity("MCP") as activity:
            try:
                while awaited := [server for server in awaited if server.state == "connecting"]:
                    activity.show(f"waiting for {', '.join(server.name for server in awaited)}")
                    with suppress(TimeoutError):
                        async with asyncio.timeout(0.2):
                            await awaited[0].settled.wait()
            except asyncio.CancelledError:
                if asking is self._session:  # one child's cancel must not cost the others their tools
                    for server in awaited:
                        server.awaited = False
                raise

    def _stop(self, server: Server) -> None:
        if (task := server.stop()) and not task.done():
            self._leaving.add(task)
            task.add_done_callback(self._leaving.discard)

    def _definitions(self) -> list[Definition]:
        session = self._session
        settings = session.settings
        found = {
            name: define(name, entry, folder, session.warn_once, lambda: session.folder)
            for name, (entry, folder) in entries(session).items()
        }
        found |= {name: as_given(server, session.folder) for name, server in given_to(session).items()}
        use = self._chosen("mcp_use", list(found))
        skip = self._chosen("mcp_skip", list(found))
        definitions = []
        for name, definition in found.items():
            hide_secrets(session, definition)
            left_out = settings["flags.no_mcp"] or name.lower() in skip or (use and name.lower() not in use)
            definitions.append(Definition(name, disabled=True) if left_out else definition)
        return definitions

    def _chosen(self, key: str, defined: list[str]) -> list[str]:
        settings = self._session.settings
        names = [str(name).lower() for name in settings[key]]
        for name in names:
            if name not in map(str.lower, defined):
                problem = f"no MCP server '{name}'.{did_you_mean(name, defined)}"
                if settings.source(key) == "command line":
                    raise AiaError(f"There is {problem}")
                self._session.warn_once(f"{key}: there is {problem}")
        return names
