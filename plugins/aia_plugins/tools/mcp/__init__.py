"""MCP servers: their tools, resources and prompts.

Nothing else of this package loads until a server is defined or asked about. The `mcp` library
comes in only with `connection`, which is imported in a thread.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from aia import (
    Action,
    BannerWanted,
    Directive,
    Directives,
    Instructor,
    Listener,
    McpServer,
    McpServers,
    Robot,
    Service,
    Session,
    SessionStarted,
    Setting,
    Tool,
    ToolSource,
    TurnStarted,
    hookimpl,
    tagged,
)

if TYPE_CHECKING:
    from .servers import Servers


def _servers(session: Session) -> Servers:
    from .servers import servers_of

    return servers_of(session)


def given_to(session: Session) -> dict[str, McpServer]:
    """The servers that a program has added to this session, by name."""
    return session.state("mcp.given", dict)


def _in_use(session: Session) -> bool:
    return bool(session.settings["mcp_servers"] or session.settings["mcp_files"] or given_to(session))


async def _start(session: Session, _: SessionStarted) -> None:
    if _in_use(session):
        _servers(session).follow_settings(strict=True)
        if session.root is session and not session.interactive:  # a script may open with their prompts
            await _servers(session).ready(session)


def _revive(session: Session, _: TurnStarted) -> None:
    if _in_use(session):
        _servers(session).revive()


def _banner(session: Session, event: BannerWanted) -> None:
    event.add("MCP", _servers(session).summary() if _in_use(session) else "(none configured)")


async def _tools(session: Session) -> list[Tool]:
    servers = await _servers(session).ready(session) if _in_use(session) else []
    return [tool for server in servers for tool in server.tools]


async def _mcp(session: Session, args: str) -> None:
    from .status import mcp

    await mcp(session, _servers(session), args)


async def _list(session: Session, _: str) -> str:
    from .status import report

    _servers(session).follow_settings(strict=True)
    await _servers(session).ready(session)
    return report(session, _servers(session))


async def _log_in(session: Session, name: str) -> str:
    from .status import log_in

    if name and not session.settings["mcp_use"]:
        session.settings.set("mcp_use", [name], "command line")  # the others need not start
    await log_in(session, _servers(session), name)
    return f"Signed in to {name}."


async def _resource(session: Session, args: str) -> str | None:
    from .resources import resource

    return await resource(session, await _servers(session).ready(session), args)


def _without_secrets(entries: list[Any]) -> Any:
    from .secrets import without_secrets

    return without_secrets(entries)


class _Additions:
    def add(self, session: Session, servers: Iterable[McpServer]) -> None:
        given_to(session).update({server.name: server for server in servers})


class _Prompts:
    def directives(self, session: Session) -> Iterable[Directive]:
        if not _in_use(session):
            return ()
        from .prompts import directives

        return directives(session, _servers(session).connected)


class _Instructions:
    async def instructions(self, robot: Robot) -> str:
        """What each server says of its tools, for a robot that has some of them."""
        session = robot.session
        if robot.tools == () or not _in_use(session):
            return ""
        servers = await _servers(session).ready(session)
        if not (servers := [each for each in servers if each.instructions and each.definition.instructs]):
            return ""
        sources = {getattr(tool, "source", "") for tool in robot.tools or await session.tools()}
        texts = (
            tagged("mcp_server_instructions", server.instructions, server=server.name)
            for server in servers
            if server.name in sources
        )
        return session.secrets.hide_from_model("\n\n".join(texts))


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("mcp", _tools, waits=True)]


@hookimpl
def aia_services() -> list[Service]:
    return [
        Service(Directives, _Prompts()),
        Service(Instructor, _Instructions()),
        Service(McpServers, _Additions()),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(SessionStarted, _start), Listener(TurnStarted, _revive), Listener(BannerWanted, _banner)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "mcp",
            "Show each MCP server with its tools or its error, restart servers, or sign in",
            _mcp,
            usage="[restart [NAME] | login NAME | logout NAME]",
            complete=lambda session: ["restart", "login", "logout", *_servers(session).named],
        ),
        Directive(
            "resource",
            "List the MCP servers' resources, or add one to the conversation",
            _resource,
            ("resources",),
            "[[SERVER] URI]",
            lambda session: [uri for server in _servers(session).connected for uri in server.uris],
        ),
    ]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "mcp_servers",
            list,
            [],
            "MCP servers, each with a name and a command or a url",
            without_secrets=_without_secrets,
        ),
        Setting(
            "mcp_files",
            list,
            [],
            "Add the MCP servers of a Claude Desktop file, or of a file with one server",
            ("--mcp",),
            metavar="FILE",
        ),
        Setting("mcp_use", list, [], "Start only these MCP servers", ("--mcp-use",), metavar="NAMES"),
        Setting("mcp_skip", list, [], "Leave out these MCP servers", ("--mcp-skip",), metavar="NAMES"),
        Setting("flags.no_mcp", bool, False, "Start no MCP server", ("--no-mcp",)),
        Setting(
            "concurrency.mcp_timeout",
            float,
            30.0,
            "Seconds that an MCP server gets to connect, unless it sets its own timeout",
            minimum=0.01,
        ),
        Action(
            ("--mcp-list",), "Connect to the MCP servers, and list each with its tools or its error", _list
        ),
        Action(("--mcp-login",), "Sign in to an MCP server with your browser", _log_in, "NAME"),
    ]
