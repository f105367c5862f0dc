"""Gathering a session's tools from their sources, and choosing those that a robot is offered."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from aia.base.concurrency import beside_others, resolve
from aia.base.errors import AiaError, describe
from aia.spec.messages import Transcript
from aia.spec.services import ToolFilter, ToolMaker
from aia.spec.tools import Tool, ToolSource

if TYPE_CHECKING:
    from aia.engine.robot import Robot
    from aia.engine.session import Session


async def gather(session: Session) -> tuple[Tool, ...]:
    """Every allowed tool, each under a name that is unique and that providers accept."""
    named: dict[str, Tool] = {}
    for source in session.registry.all(ToolSource) if session.has_tools else ():
        if source.on_request:
            continue
        for tool in await _tools_of(session, source):
            name = accepted_name(tool.name)
            origin = tool.source or source.name
            if name in named:
                name = _numbered(accepted_name(f"{origin}_{tool.name}"), named)
            unchanged = name == tool.name and tool.source
            named[name] = tool if unchanged else tool._replace(name=name, source=origin)
    for tool_filter in session.services(ToolFilter):
        named = {name: tool for name, tool in named.items() if tool_filter.allows(session, tool)}
    return tuple(named.values())


async def available_to(robot: Robot) -> tuple[Tool, ...]:
    """The tools that this robot may call."""
    if robot.tools is None:
        tools = await gather(robot.session)
    else:
        tools = tuple([await _as_tool(robot.session, each) for each in robot.tools])
    if robot.member.position != 0:
        tools = tuple(tool for tool in tools if not tool.chief_only)
    if beside_others.get():
        tools = tuple(tool for tool in tools if not tool.exclusive)
    return tools


async def offered_to(robot: Robot, transcript: Transcript) -> tuple[Tool, ...]:
    """Those of its tools that the filters choose for the last question."""
    tools = await available_to(robot)
    from_user = (each for each in reversed(transcript) if each.role == "user")
    question = next((each.text for each in from_user if not (each.aside or each.resumes)), "")
    for tool_filter in robot.session.services(ToolFilter):
        tools = tuple(tool_filter.select(robot.session, tools, question))
    return tools


async def _as_tool(session: Session, given: Tool | Callable[..., Any]) -> Tool:
    if isinstance(given, Tool):
        return given
    if maker := session.service(ToolMaker):
        return await maker.tool(given)
    raise AiaError("no plugin makes tools of functions.")


async def _tools_of(session: Session, source: ToolSource) -> list[Tool]:
    try:
        given = list(await resolve(source.tools(session)) if callable(source.tools) else source.tools)
    except (Exception, SystemExit) as error:
        session.warn_once(f"The tools of {source.name} are left out: {describe(error)}", error)
        return []
    tools = []
    for each in given:
        try:
            tools.append(await _as_tool(session, each))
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
    stem = name[:58]
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
