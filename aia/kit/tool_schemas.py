"""Puts a tool's schema in a form that providers take. One bad schema makes them refuse the whole request."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

_COMBINERS = ("allOf", "anyOf", "oneOf")
_DEFINITIONS = ("$defs", "definitions")
_NAMED_SCHEMAS = ("properties", "patternProperties", *_DEFINITIONS)
_SCHEMAS = ("items", "prefixItems", "additionalProperties", "not", "if", "then", "else", *_COMBINERS)
_MOST_PARTS = 20_000


def plain_schema(schema: Mapping[str, Any], *, inline: bool = False) -> Json:
    """A tool's schema as providers take it: a plain object at the top, and items for every array.

    Raises `ValueError` if there is no such form. `inline` puts each definition in place of its `$ref`.
    """
    walk = _Walk(schema, inline)
    try:
        top = _as_object(walk.copy(schema), walk)
    except (RecursionError, TypeError, AttributeError):
        raise ValueError("its schema is malformed") from None
    for keyword in ("$schema", "enum", "const", "not"):
        top.pop(keyword, None)
    return top


def plain_names(schema: Json) -> tuple[Json, dict[str, str]]:
    """The schema with only such names of arguments as Claude takes, and the real name for each new one."""
    real: dict[str, str] = {}
    plain = {}
    for name in schema["properties"]:
        new = re.sub(r"[^a-zA-Z0-9_.-]", "_", name)[:64] or "_"
        if new != name:
            numbered = (f"{new[:56]}_{number}" for number in itertools.count(2))
            choices = itertools.chain([new], numbered)
            new = next(each for each in choices if each not in schema["properties"] and each not in real)
            real[new] = name
        plain[name] = new
    if not real:
        return schema, real
    properties = {plain[name]: part for name, part in schema["properties"].items()}
    required = [plain.get(name, name) for name in schema.get("required", ())]
    return schema | {"properties": properties, "required": required}, real


class _Walk:
    """Copies a schema, and mends each part on the way."""

    def __init__(self, root: Mapping[str, Any], inline: bool) -> None:
        self._root = root
        self._inline = inline
        self._parts = 0

    def copy(self, part: Any, within: tuple[str, ...] = ()) -> Any:
        if isinstance(part, list):
            return [self.copy(each, within) for each in part]
        if not isinstance(part, Mapping):
            return part
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise ValueError("its schema is too large")
        if "$ref" in part:
            followed = self.follow(part)
            if self._inline and part["$ref"] in within:  # it holds itself, so only its kind can be said
                return {"type": followed.get("type", "object")}
            if self._inline:
                return self.copy(followed, (*within, part["$ref"]))
        mended = {}
        for keyword, value in _in_current_draft(part).items():
            if keyword in _DEFINITIONS and self._inline:
                continue
            if keyword in _NAMED_SCHEMAS:
                value = {name: self.copy(each, within) for name, each in (value or {}).items()}
            elif keyword in _SCHEMAS:
                value = self.copy(value, within)
            elif keyword == "required" and not isinstance(value, list | tuple):
                continue  # null, or the true and false of an old draft
            mended[keyword] = value
        kind = mended.get("type")
        if kind == "array" or (isinstance(kind, list) and "array" in kind):
            mended.setdefault("items", {})
        return mended

    def follow(self, part: Mapping[str, Any]) -> Json:
        """The part with what its `$ref` points to in place of that."""
        start, *steps = unquote(part["$ref"]).split("/")
        target: Any = self._root if start == "#" else None
        try:
            for step in steps:
                key = step.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
            return {**target, **{keyword: value for keyword, value in part.items() if keyword != "$ref"}}
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"its schema refers to {part['$ref']}, which it does not hold") from None


def _in_current_draft(part: Mapping[str, Any]) -> Json:
    """Claude takes only draft 2020-12, which writes tuples and exclusive bounds in another way."""
    current = dict(part)
    if isinstance(part.get("items"), list):
        current["prefixItems"] = current.pop("items")
        if "additionalItems" in part:
            current["items"] = current.pop("additionalItems")
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(part.get(flag), bool) and current.pop(flag) and bound in part:
            current[flag] = current.pop(bound)
    return current


def _as_object(schema: Json, walk: _Walk) -> Json:
    """A single object schema with the arguments of all the schema's alternatives."""
    if "$ref" in schema:
        return _as_object(walk.copy(walk.follow(schema)), walk)
    kind = schema.get("type") or "object"
    if "object" not in kind:
        raise ValueError(f"its arguments are of the type {kind}, and not an object")
    given = schema.get("properties", {})
    properties = {name: part if isinstance(part, dict) else {} for name, part in given.items()}
    top: Json = schema | {"type": "object", "properties": properties}
    for combiner in _COMBINERS:
        branches = [_as_object(each, walk) for each in top.pop(combiner, ()) if each.get("type") != "null"]
        for branch in branches:
            _add_properties(top["properties"], branch["properties"], combiner)
        demands = [branch.get("required", ()) for branch in branches]
        holds = any if combiner == "allOf" else all
        required = [name for name in top["properties"] if holds(name in demand for demand in demands)]
        if branches and required:
            top["required"] = list(dict.fromkeys([*top.get("required", ()), *required]))
    return top


def _add_properties(properties: Json, more: Json, combiner: str) -> None:
    for name, part in more.items():
        if properties.setdefault(name, part) != part:
            properties[name] = {"allOf" if combiner == "allOf" else "anyOf": [properties[name], part]}
