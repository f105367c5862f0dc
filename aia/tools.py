"""Tools that robots can call, and gathering them from their sources."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from aia.concurrency import resolve
from aia.errors import describe
from aia.services import ToolFilter

if TYPE_CHECKING:
    from aia.session import Session

Function = TypeVar("Function", bound=Callable[..., Any])


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema of the arguments."""
    run: Callable[[ToolUse], Awaitable[Any]]
    """Returns text, or data that can be written as JSON. The model reads any error that it raises."""
    read_only: bool = False
    source: str = ""
    """Its server or plugin. By default, the name of its `ToolSource`."""
    group: str = ""
    """Its group of servers, for modes that share tools out."""
    requires_approval: bool | None = None
    """Overrides what `read_only` implies."""
    timeout: float | None = None
    chief_only: bool = False

    @property
    def needs_approval(self) -> bool:
        return not self.read_only if self.requires_approval is None else self.requires_approval


class ToolUse(NamedTuple):
    """One call, with its arguments parsed."""

    session: Session
    robot: str
    tool: Tool
    arguments: dict[str, Any]


Tools = Sequence[Tool | Callable[..., Any]]


class ToolSource(NamedTuple):
    name: str
    tools: Tools | Callable[[Session], Awaitable[Tools] | Tools]
    """Tools, typed functions with docstrings, or a function that gives them before each answer."""


def read_only(function: Function) -> Function:
    """Marks a function as a tool that changes nothing, so that it runs without approval."""
    function.__dict__["aia_read_only"] = True
    return function


async def gather(session: Session) -> tuple[Tool, ...]:
    """Every allowed tool, each under a name that is unique and that providers accept."""
    found: list[Tool] = []
    for source in session.registry.all(ToolSource):
        try:
            given = await resolve(source.tools(session)) if callable(source.tools) else source.tools
            tools = [_as_tool(tool) for tool in given]
        except Exception as error:
            session.warn_once(f"The tools of {source.name} are left out: {describe(error)}")
        else:
            found += [tool._replace(source=tool.source or source.name) for tool in tools]
    filters = session.services(ToolFilter)
    named: dict[str, Tool] = {}
    for tool in found:
        if all(each.allows(session, tool) for each in filters):
            name = _free_name(tool, named)
            named[name] = tool._replace(name=name)
    return tuple(named.values())


def _as_tool(tool: Tool | Callable[..., Any]) -> Tool:
    from aia.function_tools import function_tool

    return tool if isinstance(tool, Tool) else function_tool(tool)


def _free_name(tool: Tool, taken: Mapping[str, Tool]) -> str:
    def accepted(name: str) -> str:
        name = "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in name)
        return (name if name[:1].isalpha() else f"tool_{name}")[:64]

    name = accepted(tool.name)
    if name in taken:
        name = accepted(f"{tool.source}_{tool.name}")
    stem, number = name[:58], 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
