"""--serve and --serve-mcp: models, crews and modes for other programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from aia import Action, Service, Session, Setting, Tool, ToolFilter, hookimpl


async def serve_http(session: Session, address: str) -> None:
    from .listening import serve

    _role(session).is_server = True
    await serve(session, address)


async def serve_mcp(session: Session, _: str) -> None:
    from .mcp_server import serve

    _role(session).is_server = True
    await serve(session)


class _Role:
    is_server = False


def _role(session: Session) -> _Role:
    return session.shared("serve", _Role)


class NamedTools:
    """A server offers only the tools that the user has named."""

    def allows(self, session: Session, tool: Tool) -> bool:
        if not _role(session).is_server:
            return True
        return tool.name in session.settings["serve.tools"] or tool.source in session.settings["serve.tools"]

    def select(self, session: Session, tools: Sequence[Tool], message: str) -> Sequence[Tool]:
        return tools


def _combinations(given: dict[str, Any]) -> dict[str, Any]:
    for name, settings in given.items():
        if not isinstance(settings, dict):
            raise ValueError(f"expected settings under '{name}', such as `model: gpt`")
    return given


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ToolFilter, NamedTools())]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Action(("--serve",), "Serve models, crews and modes over OpenAI's API", serve_http, "[[HOST:]PORT]"),
        Action(("--serve-mcp",), "Serve them as MCP tools on standard input and output", serve_mcp),
        Setting(
            "serve.token", str, None, "The bearer token that clients send", without_secrets=lambda _: None
        ),
        Setting("serve.models", dict, {}, "Names for combinations of settings", parse=_combinations),
        Setting("serve.tools", list, [], "Tools, or their sources, that a served robot may call"),
        Setting("serve.modes", list, [], "Modes that are served although they change files"),
        Setting("serve.prompts", list, [], "Prompts that --serve-mcp offers"),
        Setting("serve.hosts", list, [], "Host names by which clients may reach --serve"),
        Setting("serve.queue", int, 512, "Most requests that a server has in hand at once", minimum=1),
    ]
