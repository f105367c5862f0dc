"""/resource: listing the servers' resources, and reading one."""

from __future__ import annotations

from typing import NamedTuple

from aia import AiaError, Session, columns, describe, did_you_mean, settle, shorten

from .content import for_message
from .server import Server


class _Listed(NamedTuple):
    server: Server
    uri: str
    """With `{variables}` in it, for a template."""
    name: str
    about: str


async def resource(session: Session, servers: list[Server], args: str) -> str | None:
    if not servers:
        raise AiaError("No MCP server is connected. /mcp shows how they stand.")
    first, _, rest = args.partition(" ")
    if named := [server for server in servers if server.name.lower() == first.lower()]:
        servers = named
        args = rest.strip()
    if named and ":" in args:
        server = named[0]
        uri = args
    else:
        listed = await _list(session, servers)
        if not args:
            rows = [(each.server.name, each.uri, shorten(each.about, 60)) for each in listed]
            session.show(columns(rows) or "There are no resources.")
            return None
        server, uri = _find(listed, args)
    result = await server.ask(session, lambda connection: connection.client.read_resource(uri))
    return for_message(session, result.contents, f"The resource {uri}")


async def _list(session: Session, servers: list[Server]) -> list[_Listed]:
    outcomes = await settle(
        server.ask(session, lambda connection: connection.resources()) for server in servers
    )
    listed = []
    for server, outcome in zip(servers, outcomes, strict=True):
        if outcome.error:
            session.warn(describe(outcome.error), outcome.error)
        server.uris = []
        for each in outcome.value or ():
            server.uris.append(str(each.uri if hasattr(each, "uri") else each.uri_template))
            listed.append(_Listed(server, server.uris[-1], each.name, each.description or each.name))
    return listed


def _find(listed: list[_Listed], wanted: str) -> tuple[Server, str]:
    """An address goes only to a server that lists it, or a template that it fits."""
    fixed = [each for each in listed if "{" not in each.uri]
    found = {(each.server, each.uri) for each in fixed if wanted in (each.uri, each.name)} or {
        (each.server, wanted)
        for each in listed
        if "{" in each.uri and wanted.startswith(each.uri.split("{")[0])
    }
    if len(found) > 1:
        choices = " or ".join(sorted(f"/resource {server.name} {uri}" for server, uri in found))
        raise AiaError(f"More than one resource fits. Use {choices}")
    if not found:
        hint = did_you_mean(wanted, (each.uri for each in listed)) or " /resource SERVER URI asks one anyway."
        raise AiaError(f"No server lists the resource '{shorten(wanted)}'.{hint}")
    return found.pop()
