"""Checking an answer against a JSON schema."""

from __future__ import annotations

import json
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


def checked(text: str, schema: Mapping[str, Any]) -> Any:
    """The data in the text. Raises `ValueError` with what a model must know to mend it."""
    import jsonschema
    from referencing import Registry

    try:
        data = json.loads(text)
    except ValueError:
        import json_repair

        data = json_repair.loads(text)
        if not isinstance(data, dict | list) or not data:
            raise ValueError("it is not JSON") from None
    # With no registry given, a `$ref` to an address would be fetched.
    validator = jsonschema.validators.validator_for(schema)(schema, registry=Registry())
    if problem := jsonschema.exceptions.best_match(validator.iter_errors(data)):
        raise ValueError(f"at {problem.json_path}, {shorten(problem.message, 200)}")
    return data
