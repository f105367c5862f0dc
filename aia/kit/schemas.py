"""Saying what data a model should send back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_TYPES: dict[type, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}


def schema_of(shape: str | type | list[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """A JSON schema from a sketch in which each text describes a string: `{"steps": [{"title": "..."}]}`.

    `str`, `int`, `float` and `bool` stand for a value of that type.
    Every field is required and no other is allowed, which is the form that all providers can enforce.
    """
    if isinstance(shape, str):
        return {"type": "string", "description": shape}
    if isinstance(shape, type) and shape in _TYPES:
        return {"type": _TYPES[shape]}
    if isinstance(shape, list) and len(shape) == 1:
        return {"type": "array", "items": schema_of(shape[0])}
    if not isinstance(shape, Mapping):
        raise TypeError(f"schema_of takes a text, str, int, float, bool, [ITEM] or a dict, not {shape!r}")
    fields = {name: schema_of(part) for name, part in shape.items()}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
