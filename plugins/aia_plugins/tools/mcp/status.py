"""/mcp and --mcp-list."""

from __future__ import annotations

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from aia import AiaError, Session

from .prompts import named_prompts
from .server import Server
from .servers import Servers

if TYPE_CHECKING:
    from .sign_in import Account


async def mcp(session: Session, servers: Servers, args: str) -> None:
    verb, _, name = args.partition(" ")
    name = name.strip()
    if verb == "restart":
        await _restart(session, servers, name)
    elif verb == "login" and name:
        await log_in(session, servers, name)
    elif verb == "logout" and name:
        await log_out(session, servers, name)
    elif verb:
        raise AiaError("Usage: /mcp, /mcp restart [NAME], /mcp login NAME or /mcp logout NAME")
    servers.follow_settings()
    session.show(report(session, servers))


async def log_in(session: Session, servers: Servers, name: str) -> None:
    server, account = await _account(session, servers, name)
    await account.sign_in(session)
    server.start()
    await server.settled.wait()
    if server.error:
        raise AiaError(f"You signed in, but {name} does not connect.")


async def log_out(session: Session, servers: Servers, name: str) -> None:
    server, account = await _account(session, servers, name)
    await account.sign_out()
    server.stop()
    session.notice(f"Signed out of {name}.")


async def _account(session: Session, servers: Servers, name: str) -> tuple[Server, Account]:
    """A server's sign-in, known once its first answer has said where to sign in."""
    servers.follow_settings(strict=True)
    server = servers.find(name)
    if server.definition.disabled:
        raise AiaError(f"MCP server {name} is turned off.")
    if not (server.definition.oauth or server.definition.problem):
        raise AiaError(f"{name} has no sign-in, which is for a server with a url and no token of its own.")
    server.signing_in = True
    await server.settled.wait()
    server.signing_in = False
    if server.account is None:
        raise AiaError(f"MCP server {name}: {server.error}")
    return server, server.account


async def _restart(session: Session, servers: Servers, name: str) -> None:
    """Restarts servers. The --mcp files are read again, so that a mended definition takes effect."""
    before = list(servers.named.values())
    servers.follow_settings(strict=True, reread=True)
    wanted = [servers.find(name)] if name else list(servers.named.values())
    for server in wanted:
        if server in before and not server.definition.disabled:
            server.start()
    await servers.ready(session)


def report(session: Session, servers: Servers) -> str:
    states = Counter(server.state for server in servers.named.values())
    counts = [
        f"Defined: {len(servers.named)}",
        f"Connected: {states['connected']}",
        f"Failed: {states['failed']}",
    ]
    counts += [f"{state.title()}: {states[state]}" for state in ("connecting", "off") if states[state]]
    lines = ["  ".join(counts)]
    prompts = named_prompts(session, servers.connected)
    for server in servers.named.values():
        lines += ["", _heading(server)]
        lines += _listed("Tools", (tool.name for tool in server.tools))
        lines += _listed("Prompts", (f"/{name}" for name, (owner, _) in prompts.items() if owner is server))
    if states["failed"] and session.interactive:
        lines += ["", "/mcp restart NAME tries again."]
    if not servers.named:
        lines.append("Add servers with --mcp FILE, or under mcp_servers in the config file.")
    return session.secrets.redact("\n".join(lines))


def _heading(server: Server) -> str:
    group = f", group {server.definition.group}" if server.definition.group not in ("", server.name) else ""
    return f"{server.name} ({server.state}{group})" + (f"\n  Error: {server.error}" if server.error else "")


def _listed(label: str, names: Iterable[str]) -> list[str]:
    if not (names := list(names)):
        return []
    text = f"  {label} ({len(names)}): {', '.join(names)}"
    width = shutil.get_terminal_size().columns - 1
    return textwrap.wrap(
        text, width, subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
    )
