"""Reads the JSON that models write, in tool calls and in answers to a schema, and guesses at nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from aia import JsonChecker, Service, hookimpl


class StrictJson:
    def parsed(self, text: str) -> Any:
        from .parsing import parsed

        return parsed(text)

    def prepare(self) -> None:
        from . import schemas  # noqa: F401

    def checked(self, reply: str, schema: Mapping[str, Any]) -> str:
        from .schemas import checked

        return checked(reply, schema)


@hookimpl
def aia_services() -> list[Service]:
    return [Service(JsonChecker, StrictJson())]
