"""A server's tools as AIA offers them: chosen, named and marked as its definition says."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from aia import Session, Tool, ToolUse, did_you_mean

from .definitions import Definition

if TYPE_CHECKING:
    from mcp import types

_ALTERNATIVES = ("anyOf", "oneOf", "allOf")


def offered_tools(
    session: Session,
    definition: Definition,
    listed: Sequence[types.Tool],
    call: Callable[[str, ToolUse], Awaitable[str]],
) -> list[Tool]:
    only, asks = definition.only, definition.requires_approval
    by_name = {tool.name: tool for tool in listed}
    for pattern in (*(only or ()), *definition.excepted, *(asks if isinstance(asks, tuple) else ())):
        if not any(_among(name, [pattern]) for name in by_name):
            session.warn_once(
                f"MCP server {definition.name} has no tool '{pattern}'.{did_you_mean(pattern, by_name)}"
            )
    return [
        Tool(
            definition.prefix + name,
            tool.description or tool.title or name,
            accepted_schema(tool.input_schema),
            partial(call, name),
            read_only=bool(tool.annotations and tool.annotations.read_only_hint),
            source=definition.name,
            group=definition.group,
            requires_approval=(_among(name, asks) or None) if isinstance(asks, tuple) else asks,
            timeout=definition.timeout,
        )
        for name, tool in by_name.items()
        if (only is None or _among(name, only)) and not _among(name, definition.excepted)
    ]


def _among(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def accepted_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """MCP allows schemas that providers refuse, and one such tool would fail every request.

    They want a plain object with properties at the top, and items for each array. The server still
    checks the arguments against its own schema.
    """
    properties: dict[str, Any] = {}
    for part in (*(part for key in _ALTERNATIVES for part in schema.get(key) or ()), schema):
        if isinstance(part, Mapping) and isinstance(part.get("properties"), dict):
            properties |= part["properties"]
    kept = {
        key: value for key, value in schema.items() if key not in (*_ALTERNATIVES, "$schema", "not", "enum")
    }
    accepted: dict[str, Any] = _with_items({**kept, "type": "object", "properties": properties})
    return accepted


def _with_items(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_items(each) for each in node]
    if not isinstance(node, dict):
        return node
    kind = node.get("type")
    missing: dict[str, Any] = {"items": {}} if "array" in (kind if isinstance(kind, list) else [kind]) else {}
    return missing | {key: _with_items(value) for key, value in node.items()}
