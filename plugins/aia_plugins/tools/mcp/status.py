"""/mcp and --mcp-list."""

from __future__ import annotations

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable

from aia import AiaError, Session, did_you_mean

from .prompts import named_prompts
from .server import Server
from .servers import Servers


async def mcp(session: Session, servers: Servers, args: str) -> None:
    verb, _, name = args.partition(" ")
    if verb not in ("", "restart"):
        raise AiaError("Usage: /mcp, or /mcp restart [NAME]")
    if verb:
        await _restart(session, servers, name.strip())
    servers.follow_settings()
    session.show(report(session, servers))


async def _restart(session: Session, servers: Servers, name: str) -> None:
    """The --mcp files are read again, so that a mended definition takes effect."""
    before = list(servers.named.values())
    servers.follow_settings(strict=True, reread=True)
    if name and name not in servers.named:
        raise AiaError(f"There is no MCP server '{name}'.{did_you_mean(name, servers.named)}")
    for server in before:
        if server is servers.named.get(name or server.name) and not server.definition.disabled:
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
