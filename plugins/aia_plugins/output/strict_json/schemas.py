"""A reply's JSON. No value is ever guessed, so only a code fence may stand around it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from aia import shorten

from .parsing import parsed


def checked(reply: str, schema: Mapping[str, Any]) -> str:
    text = _without_fence(reply.strip())
    try:
        data = parsed(text)
    except ValueError as error:
        raise ValueError(f"it is not plain JSON with nothing around it ({error})") from None
    # With no registry given, a `$ref` to an address would be fetched.
    validator = validator_for(schema)(schema, registry=Registry())
    if problem := best_match(validator.iter_errors(data)):
        raise ValueError(f"at {problem.json_path}, {shorten(problem.message, 200)}")
    tidy = json.dumps(data, indent=2, ensure_ascii=False)
    lost_digits = json.loads(tidy, parse_float=Decimal) != json.loads(text, parse_float=Decimal)
    return text if lost_digits else tidy


def _without_fence(text: str) -> str:
    """Unlike Markdown, this also takes fences on the same line as the JSON, where small models put them."""
    for mark in "`~":
        if text.startswith(mark * 3) and text.endswith(mark * 3):
            inside = text.strip(mark)
            return inside[4 if inside[:4].lower() == "json" else 0 :].strip()
    return text
