"""A typed function with a docstring, as a tool."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from aia.concurrency import in_thread
from aia.errors import AiaError
from aia.tools import Tool, ToolUse


def function_tool(function: Callable[..., Any]) -> Tool:
    """Its arguments are checked against its annotations. A plain function runs in a thread."""
    # Kept on the function, so that it goes when a reload drops the function.
    if "aia_tool" not in function.__dict__:
        function.__dict__["aia_tool"] = _describe(function)
    tool: Tool = function.__dict__["aia_tool"]
    return tool


def _describe(function: Callable[..., Any]) -> Tool:
    import pydantic

    fields: dict[str, Any] = {
        name: (Any if p.annotation is p.empty else p.annotation, ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(function, eval_str=True).parameters.items()
    }
    arguments = pydantic.create_model(function.__name__, __config__={"extra": "forbid"}, **fields)

    async def run(use: ToolUse) -> Any:
        try:
            call = partial(function, **dict(arguments.model_validate(use.arguments)))
        except pydantic.ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise AiaError(f"Bad arguments. {'; '.join(problems)}") from None
        return await (call() if inspect.iscoroutinefunction(function) else in_thread(call))

    read_only = function.__dict__.get("aia_read_only", False)
    return Tool(
        function.__name__, inspect.getdoc(function) or "", arguments.model_json_schema(), run, read_only
    )
