"""Asking for an answer that fits a JSON schema."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from aia.base.errors import AiaError
from aia.spec.services import JsonChecker

if TYPE_CHECKING:
    from aia.engine.session import Session


def instructions(schema: Mapping[str, Any]) -> str:
    return (
        "Reply with one JSON value that fits this JSON Schema, and nothing else:\n"
        f"{json.dumps(schema, ensure_ascii=False)}"
    )


def checker(session: Session) -> JsonChecker:
    if found := session.service(JsonChecker):
        return found
    raise AiaError("An answer cannot be held to a schema: the plugin that checks them is not loaded.")
