"""A reply's JSON. No value is ever guessed, so only a code fence may stand around it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from jsonschema import FormatChecker
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from aia import shorten

from .parsing import parsed

_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


# The library checks these two only with a further package.
@_FORMATS.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or (":" in value and bool(datetime.fromisoformat(value.upper())))


@_FORMATS.checks("time", raises=ValueError)
def _is_time(value: object) -> bool:
    return not isinstance(value, str) or (":" in value and bool(time.fromisoformat(value.upper())))


def checked(reply: str, schema: Mapping[str, Any]) -> str:
    text = _without_fence(reply.strip())
    try:
        data = parsed(text)
    except ValueError as error:
        raise ValueError(f"it is not plain JSON with nothing around it ({error})") from None
    # With no registry given, a `$ref` to an address would be fetched.
    validator = validator_for(schema)(schema, registry=Registry(), format_checker=_FORMATS)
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
