"""Putting a server's question to the user: a form to fill in, or a page to visit."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import jsonschema

from aia import Session, convert

from .browser import open_page

_KINDS: dict[str, type] = {"integer": int, "number": float, "boolean": bool, "array": list}
_HINTS = {"integer": "a whole number", "number": "a number", "boolean": "yes or no"}


class _Dismissed(Exception):
    """The user ended the input, and so gave no answer."""


async def respond(session: Session, server: str, request: Mapping[str, Any]) -> dict[str, Any]:
    opening = f"MCP server {server} asks: {request['message']}"
    async with session.state("mcp.form", asyncio.Lock):
        try:
            if request.get("mode") == "url":
                return await _visit(session, opening, request["url"])
            return await _fill(session, opening, request["requestedSchema"])
        except _Dismissed:
            return {"action": "cancel"}


async def _visit(session: Session, opening: str, url: str) -> dict[str, Any]:
    address = urlsplit(url)
    if address.scheme not in ("http", "https"):
        session.warn(f"{opening}\nIts address is not a web page, so it is declined: {url}")
        return {"action": "decline"}
    if not await _agrees(session, f"{opening}\n  {url}\nOpen this page of {address.hostname}?"):
        return {"action": "decline"}
    open_page(session, url)
    await _typed(session, "Press Enter when you have finished there. ")
    return {"action": "accept"}


async def _fill(session: Session, opening: str, form: Mapping[str, Any]) -> dict[str, Any]:
    fields = form.get("properties") or {}
    if not await _agrees(session, f"{opening}\n{'Answer it?' if fields else 'Agree?'}"):
        return {"action": "decline"}
    values = {}
    for name, field in fields.items():
        value = await _value(session, name, field, required=name in (form.get("required") or ()))
        if value is not None:
            values[name] = value
    return {"action": "accept", "content": values}


async def _value(session: Session, name: str, field: Mapping[str, Any], *, required: bool) -> Any:
    """Asks until the answer fits. An empty line takes the default, or skips a field that is optional."""
    options = _options(field)
    question = _question(name, field, options, required=required)
    problem = ""
    while True:
        typed = (await _typed(session, problem + question)).strip()
        if not typed and (field.get("default") is not None or not required):
            return field.get("default")
        try:
            return _read(typed, field, options)
        except ValueError as error:
            problem = f"That will not do: {error}.\n"


def _options(field: Mapping[str, Any]) -> dict[str, str]:
    """The values to choose from, each with its title."""
    choice = field.get("items") or field
    if titled := choice.get("oneOf") or choice.get("anyOf"):
        return {each["const"]: each.get("title", each["const"]) for each in titled if "const" in each}
    values = choice.get("enum") or ()
    return dict(zip(values, choice.get("enumNames") or values, strict=False))


def _question(name: str, field: Mapping[str, Any], options: Mapping[str, str], *, required: bool) -> str:
    lines = [field["description"]] if field.get("description") else []
    lines += [f"  {number}. {title}" for number, title in enumerate(options.values(), 1)]
    kind = str(field.get("type"))
    notes = [_HINTS.get(kind) or field.get("format"), "with commas between" if kind == "array" else ""]
    if field.get("default") is not None:
        notes.append(f"default {field['default']}")
    elif not required:
        notes.append("optional")
    hints = ", ".join(filter(None, notes))
    label = field.get("title") or name
    return "\n".join([*lines, f"{label} ({hints}): " if hints else f"{label}: "])


def _read(typed: str, field: Mapping[str, Any], options: Mapping[str, str]) -> Any:
    """Raises `ValueError` with what is wrong."""
    if not typed:
        raise ValueError("the server needs this")
    kind = _KINDS.get(str(field.get("type")), str)
    if kind is bool:
        typed = {"y": "yes", "n": "no"}.get(typed.lower(), typed)
    value = convert(typed, kind)
    if options and kind is list:
        value = [_chosen(str(each), options) for each in value]
    elif options and kind is str:
        value = _chosen(value, options)
    checker = jsonschema.Draft202012Validator(field, format_checker=jsonschema.FormatChecker())
    if error := next(checker.iter_errors(value), None):
        raise ValueError(error.message)
    return value


def _chosen(typed: str, options: Mapping[str, str]) -> str:
    """The option with this value or title, or else with this number."""
    by_word = {str(number): value for number, value in enumerate(options, 1)}
    by_word |= {str(word).lower(): value for value, title in options.items() for word in (title, value)}
    if typed in options:
        return typed
    if typed.lower() not in by_word:
        raise ValueError(f"'{typed}' is not one of the choices")
    return by_word[typed.lower()]


async def _agrees(session: Session, question: str) -> bool:
    if (answer := await session.choose(question, "yn", "n")) is None:
        raise _Dismissed
    return answer == "y"


async def _typed(session: Session, question: str) -> str:
    if (typed := await session.screen.ask(question)) is None:
        raise _Dismissed
    return typed
