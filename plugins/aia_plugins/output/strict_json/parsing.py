"""Plain JSON, without the liberties that Python takes."""

from __future__ import annotations

import json
from typing import Any

from aia import shorten


def parsed(text: str) -> Any:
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
        if key in data and repr(data[key]) != repr(value):  # to Python, 1 and true are equal
            raise ValueError(f"the key {shorten(key)!r} has two values")
        data[key] = value
    return data
