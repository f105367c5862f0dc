"""MCP allows schemas that providers refuse, and one such tool would fail every request.

The server still checks the arguments against its own schema.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

_ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_LEFT_OUT = (*_ALTERNATIVES, "$schema", "not", "enum", "required")
_LONGEST_NAME = 64


def accepted_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema as a plain object with its properties at the top, and with items for each array."""
    properties: dict[str, Any] = {}
    for part in (*(part for key in _ALTERNATIVES for part in schema.get(key) or ()), schema):
        if isinstance(part, Mapping) and isinstance(part.get("properties"), dict):
            properties |= part["properties"]
    properties = {name: each if isinstance(each, dict) else {} for name, each in properties.items()}
    kept = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
    if isinstance(schema.get("required"), list):
        kept["required"] = list(map(str, schema["required"]))
    accepted: dict[str, Any] = _with_items({**kept, "type": "object", "properties": properties})
    return accepted


def with_accepted_names(schema: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """An accepted schema with no argument such as `$limit`, and the server's own name for each new one."""
    properties = schema["properties"]
    new_names: dict[str, str] = {}
    for name in properties:
        plain = re.sub(r"[^a-zA-Z0-9_.-]", "_", name)[:_LONGEST_NAME] or "_"
        if plain != name:
            new_names[name] = _unused(plain, {*properties, *new_names.values()})
    renamed = {**schema, "properties": {new_names.get(name, name): each for name, each in properties.items()}}
    if "required" in schema:
        renamed["required"] = [new_names.get(name, name) for name in schema["required"]]
    return renamed, {new: own for own, new in new_names.items()}


def _unused(name: str, taken: set[str]) -> str:
    stem = name[: _LONGEST_NAME - 5]
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _with_items(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_items(each) for each in node]
    if not isinstance(node, dict):
        return node
    kind = node.get("type")
    missing: dict[str, Any] = {"items": {}} if "array" in (kind if isinstance(kind, list) else [kind]) else {}
    return missing | {key: _with_items(value) for key, value in node.items()}
