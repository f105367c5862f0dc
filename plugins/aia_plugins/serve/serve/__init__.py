"""--serve and --serve-mcp: models, crews and modes for other programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from aia import (
    Action,
    Guard,
    Model,
    Refused,
    Request,
    Service,
    Session,
    Setting,
    Tool,
    ToolFilter,
    hookimpl,
    is_personal,
)


async def serve_http(session: Session, address: str) -> None:
    from .listening import serve

    server_state(session).is_serving = True
    server_state(session).over_http = True
    await serve(session, address)


async def serve_mcp(session: Session, _: str) -> None:
    from .mcp_server import serve

    server_state(session).is_serving = True
    await serve(session)


class ServerState:
    def __init__(self) -> None:
        self.is_serving = False
        self.over_http = False
        self.own_models: set[str] = set()
        """The models that the server's own flags and config name."""
        self.promised_read_only = False
        """Whether a client has been told that no call changes anything."""
        self.inspections: WeakSet[Session] = WeakSet()
        """Sessions that only find out whether that is still true."""


def server_state(session: Session) -> ServerState:
    return session.shared("serve", ServerState)


def required_parts(session: Session) -> set[str]:
    """The settings that a client has asked for. A warning that one was left out would not reach it."""
    return session.state("serve.required", set)


def _with_required_parts(session: Session, request: Request) -> Request | None:
    parts = required_parts(session)
    return request._replace(required=frozenset(parts)) if parts else None


class ToolsOfServedRobots:
    """A server's robots get the tools that the user has named, and with -w those that read the workspace."""

    def allows(self, session: Session, tool: Tool) -> bool:
        state = server_state(session)
        if not state.is_serving:
            return True
        if state.promised_read_only and not tool.read_only and session not in state.inspections:
            return False  # it has come since the promise, as by a reload
        named = session.settings["serve.tools"]
        return tool.name in named or tool.source in named or (tool.source == "workspace" and tool.read_only)

    def select(self, session: Session, tools: Sequence[Tool], message: str) -> Sequence[Tool]:
        return tools


def keep_sign_ins_private(session: Session, model: Model) -> None:
    """A model on the user's own sign-in is never an API, and an MCP client gets only one that is named."""
    state = server_state(session)
    if not (state.is_serving and is_personal(session, model)):
        return
    if state.over_http:
        raise Refused(f"--serve does not offer {model.name}, which runs on its user's own sign-in.")
    if model.name not in state.own_models:
        raise Refused(f"{model.name} is offered only if the server's own -m or serve.models names it.")


def _combinations(given: dict[str, Any]) -> dict[str, Any]:
    for name, settings in given.items():
        if not isinstance(settings, dict):
            raise ValueError(f"expected settings under '{name}', such as `model: gpt`")
    return given


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ToolFilter, ToolsOfServedRobots())]


@hookimpl
def aia_guards() -> list[Guard]:
    return [
        Guard(
            before_model=keep_sign_ins_private,
            before_request=lambda session, request: keep_sign_ins_private(session, request.model),
        ),
        Guard(before_request=_with_required_parts),
    ]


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
        Setting("serve.ignore", list, [], "Fields of a request that --serve drops instead of refusing"),
        Setting("serve.queue", int, 512, "Most requests that a server has under way at once", minimum=1),
    ]
