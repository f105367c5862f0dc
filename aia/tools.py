"""Tools that robots can call, and gathering them from their sources."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from aia.concurrency import resolve
from aia.errors import describe
from aia.services import ToolFilter

if TYPE_CHECKING:
    from aia.session import Session

Function = TypeVar("Function", bound=Callable[..., Any])

_MATCHED_CHARS = 4000  # at each end of a long text, where its question is


class Tool(NamedTuple):
    """Something that a robot can call. A typed function with a docstring will do in its place."""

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
    """A named set of tools."""

    name: str
    tools: Tools | Callable[[Session], Awaitable[Tools] | Tools]
    """Tools, typed functions with docstrings, or a function that gives them before each answer."""
    waits: bool = False
    """Set it if that function may wait, as for a server. The banner then leaves it out."""


def read_only(function: Function) -> Function:
    """Marks a function as a tool that changes nothing, so that it runs without approval."""
    function.__dict__["aia_read_only"] = True
    return function


def keywords(text: str) -> frozenset[str]:
    """The stems of the words, for matching a message with tools: `listFiles` gives `list` and `fil`."""
    if len(text) > 2 * _MATCHED_CHARS:
        text = f"{text[:_MATCHED_CHARS]} {text[-_MATCHED_CHARS:]}"
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(re.sub(r"(?<=...)(ing|ies|ied|es|ed|e|y|(?<!s)s)$", "", word) for word in set(words))


async def gather(session: Session) -> tuple[Tool, ...]:
    """Every allowed tool, each under a name that is unique and that providers accept."""
    named: dict[str, Tool] = {}
    for source in session.registry.all(ToolSource):
        for tool in await _tools_of(session, source):
            name, origin = accepted_name(tool.name), tool.source or source.name
            if name in named:
                name = _numbered(accepted_name(f"{origin}_{tool.name}"), named)
            unchanged = name == tool.name and tool.source
            named[name] = tool if unchanged else tool._replace(name=name, source=origin)
    for tool_filter in session.services(ToolFilter):
        named = {name: tool for name, tool in named.items() if tool_filter.allows(session, tool)}
    return tuple(named.values())


async def _tools_of(session: Session, source: ToolSource) -> list[Tool]:
    try:
        given = list(await resolve(source.tools(session)) if callable(source.tools) else source.tools)
    except (Exception, SystemExit) as error:
        session.warn_once(f"The tools of {source.name} are left out: {describe(error)}", error)
        return []
    tools = []
    for each in given:
        if isinstance(each, Tool):
            tools.append(each)
            continue
        from aia.function_tools import function_tool

        try:
            tools.append(await function_tool(each))
        except Exception as error:
            name = getattr(each, "__name__", repr(each))
            session.warn_once(f"The tool {name} ({source.name}) is left out: {describe(error)}", error)
    return tools


@lru_cache(4096)
def accepted_name(name: str) -> str:
    """The nearest name that every provider takes."""
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    return (name if name[:1].isalpha() else f"tool_{name}")[:64]


def _numbered(name: str, taken: Container[str]) -> str:
    """The name, with a number if it is taken."""
    stem, number = name[:58], 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
