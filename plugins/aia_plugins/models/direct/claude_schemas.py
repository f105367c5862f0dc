"""The subset of JSON Schema that Claude's structured output takes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]


def narrowed(schema: Any) -> Json | None:
    """The schema in the subset that structured output takes, or None if it has no such form.

    A bound that the subset lacks moves into the description. AIA checks the answer against the original.
    """
    if not isinstance(schema, Mapping) or not (schema.keys() & {"type", "enum"}):
        return None
    kept = {key: schema[key] for key in ("type", "title", "description", "enum", "required") if key in schema}
    bounds = {
        key: value
        for key, value in schema.items()
        if key.startswith(("min", "max")) or key in ("pattern", "format")
    }
    if bounds:
        kept["description"] = f"{schema.get('description', '')} {json.dumps(bounds)}".strip()
    if schema.get("type") == "array":
        kept["items"] = narrowed(schema.get("items"))
    elif schema.get("type") == "object":
        properties = {name: narrowed(part) for name, part in schema.get("properties", {}).items()}
        if not properties or None in properties.values() or schema.get("additionalProperties"):
            return None
        if not set(schema.get("required", ())) <= properties.keys():
            return None
        kept |= {"properties": properties, "additionalProperties": False}
    left_over = schema.keys() - kept.keys() - bounds.keys() - {"$schema", "default"}
    compound = isinstance(schema.get("type"), list) or any(
        isinstance(v, list | dict) for v in schema.get("enum", ())
    )
    return None if left_over or compound or None in kept.values() else kept
