"""Lets a typed function with a docstring stand wherever a tool is wanted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aia import Service, Tool, ToolMaker, hookimpl


class FunctionTools:
    async def tool(self, function: Callable[..., Any]) -> Tool:
        from .wrapping import function_tool

        return await function_tool(function)


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ToolMaker, FunctionTools())]
