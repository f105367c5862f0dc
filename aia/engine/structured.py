"""Checking an answer against a JSON schema."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from aia.base.text import shorten


def instructions(schema: Mapping[str, Any]) -> str:
    return (
        "Reply with one JSON value that fits this JSON Schema, and nothing else:\n"
        f"{json.dumps(schema, ensure_ascii=False)}"
    )


def load_checker() -> None:
    """The import is slow enough to be worth doing while the model writes."""
    import jsonschema  # noqa: F401


def parsed(text: str) -> Any:
    """The data in plain JSON. Raises `ValueError` where its value would be a guess."""
    try:
        data = json.loads(text, object_pairs_hook=_object)
        # Python reads NaN and half a surrogate pair, which are no JSON.
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except RecursionError:
        raise ValueError("it nests too deeply") from None
    return data


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if data.setdefault(key, value) is not value and repr(data[key]) != repr(value):
            raise ValueError(f"the key {shorten(key)!r} has two values")
    return data


def checked(reply: str, schema: Mapping[str, Any]) -> str:
    """A reply's JSON, tidied. Raises `ValueError` with what a model must know to mend it."""
    from decimal import Decimal

    import jsonschema
    from referencing import Registry

    text = reply.strip()
    if in_fences := re.fullmatch(r"(```++|~~~++)(?i:json)?(.*)\1", text, re.DOTALL):
        text = in_fences[2].strip()
    try:
        data = parsed(text)
    except ValueError as error:
        raise ValueError(f"it is not plain JSON with nothing around it ({error})") from None
    # With no registry given, a `$ref` to an address would be fetched.
    validator = jsonschema.validators.validator_for(schema)(schema, registry=Registry())
    if problem := jsonschema.exceptions.best_match(validator.iter_errors(data)):
        raise ValueError(f"at {problem.json_path}, {shorten(problem.message, 200)}")
    tidy = json.dumps(data, indent=2, ensure_ascii=False)
    # A float may lose digits that the model wrote.
    return tidy if json.loads(tidy, parse_float=Decimal) == json.loads(text, parse_float=Decimal) else text
