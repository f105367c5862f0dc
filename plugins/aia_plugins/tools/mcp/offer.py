"""What a server lists, as AIA offers it: chosen, named and marked as its definition says."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from aia import Material, Session, Tool, ToolUse, did_you_mean, plain_names, plain_schema, shorten

from .definitions import Definition

Call = Callable[[str, ToolUse], Awaitable[Material]]


class Argument(NamedTuple):
    name: str
    about: str
    required: bool


class Prompt(NamedTuple):
    name: str
    about: str
    arguments: tuple[Argument, ...]


def offered_prompts(listed: Iterable[Mapping[str, Any]]) -> list[Prompt]:
    def argument(entry: Mapping[str, Any]) -> Argument:
        return Argument(str(entry["name"]), _about(entry), bool(entry.get("required")))

    return [
        Prompt(str(entry["name"]), _about(entry), tuple(map(argument, entry.get("arguments") or ())))
        for entry in listed
    ]


def _about(entry: Mapping[str, Any]) -> str:
    return str(entry.get("description") or entry.get("title") or "")


def mended_tools(session: Session, definition: Definition, listed: Iterable[Any]) -> list[dict[str, Any]]:
    """The listed tools as valid entries. One that cannot be mended is named, and costs the others nothing."""
    tools = []
    for entry in listed:
        try:
            # Those that run only as tasks need a part of the protocol that this client does not declare.
            if (entry.get("execution") or {}).get("taskSupport") != "required":
                tools.append(_mended(entry))
        except (AttributeError, KeyError, TypeError, ValueError):
            name = entry.get("name") if isinstance(entry, dict) else None
            session.warn_once(
                f"MCP server {definition.name}: the tool {shorten(str(name or entry), 60)} is left out, "
                "since its definition is not valid."
            )
    return tools


def _mended(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "name": str(entry["name"]),
        "description": _about(entry),
        "inputSchema": plain_schema(entry.get("inputSchema") or {}),
        "annotations": {"readOnlyHint": (entry.get("annotations") or {}).get("readOnlyHint") is True},
    }


def offered_tools(
    session: Session, definition: Definition, mended: Sequence[Mapping[str, Any]], call: Call
) -> list[Tool]:
    only = definition.only
    asks = definition.requires_approval
    by_name = {entry["name"]: entry for entry in mended}
    for pattern in (*(only or ()), *definition.excepted, *(asks if isinstance(asks, tuple) else ())):
        if not any(_among(name, [pattern]) for name in by_name):
            session.warn_once(
                f"MCP server {definition.name} has no tool '{pattern}'.{did_you_mean(pattern, by_name)}"
            )
    return [
        _tool(definition, entry, call)
        for name, entry in by_name.items()
        if (only is None or _among(name, only)) and not _among(name, definition.excepted)
    ]


def _tool(definition: Definition, entry: Mapping[str, Any], call: Call) -> Tool:
    name = entry["name"]
    asks = definition.requires_approval
    if isinstance(asks, tuple):
        asks = _among(name, asks) or None
    schema, own_names = plain_names(entry["inputSchema"])
    return Tool(
        definition.prefix + name,
        entry["description"] or name,
        schema,
        partial(_run, call, name, own_names),
        read_only=entry["annotations"]["readOnlyHint"],
        source=definition.name,
        group=definition.group,
        requires_approval=asks,
        timeout=definition.timeout,
    )


async def _run(call: Call, name: str, own_names: Mapping[str, str], use: ToolUse) -> Material:
    arguments = {own_names.get(key, key): value for key, value in use.arguments.items()}
    return await call(name, use._replace(arguments=arguments))


def _among(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
