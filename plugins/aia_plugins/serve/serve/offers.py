"""What a client may ask for by name, and the conversation that it gets for it."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from aia import AiaError, Mode, Screen, Session, did_you_mean, shorten

from .refusals import Refusal

OWN_CREW = "aia"
"""The name for the server's own crew, under its own flags."""

_MOST_MODELS = 16
# No part starts with a dot, and none is empty, so neither a path nor an address fits.
_MODEL = re.compile(r"[\w@][\w.:@+-]*(/[\w@][\w.:@+-]*)*")
_ROLE = re.compile(r"[\w-]*")
_RUN_HERE = ("local", "vllm", "petals")
"""Vendors whose models are downloaded to this machine."""


class Offer(NamedTuple):
    """What a name stands for."""

    settings: dict[str, Any]
    mode: str | None


class ClientScreen(Screen):
    """Logs a request's warnings on the server, and passes them on toward the client."""

    def __init__(self, server: Session, tell: Callable[[str], None]) -> None:
        self._server = server
        self._tell = tell

    def say(self, text: str, style: str = "plain") -> None:
        if style in ("warning", "error"):
            self._server.warn(text)
        if style != "plain":  # a mode's progress comes as pieces
            self._tell(text)


def served_modes(server: Session) -> dict[str, Mode]:
    named = server.settings["serve.modes"]
    modes = server.registry.modes.items()
    return {name: mode for name, mode in modes if mode.listed and (name in named or not mode.changes_files)}


def names(server: Session) -> list[str]:
    """Those to list. Many more work."""
    models = [server.route(entry["name"]).name for entry in server.settings["models"]]
    return list(dict.fromkeys([OWN_CREW, *server.settings["serve.models"], *models, *served_modes(server)]))


def offer_for(server: Session, name: str) -> Offer:
    """Reads `[MODE:]MODELS`, a mode alone, or a name from the config file."""
    if name in server.settings["serve.models"]:
        settings = {"mode": None, **_from_config_folder(server, server.settings["serve.models"][name])}
        return Offer(settings, settings["mode"])
    if name == OWN_CREW:
        return mode_offer(server, server.settings["mode"], "")
    first, _, rest = name.partition(":")
    if first in server.registry.modes:
        return mode_offer(server, first, rest)
    return mode_offer(server, None, name)


def _from_config_folder(server: Session, given: dict[str, Any]) -> dict[str, Any]:
    """The settings, with their paths starting where those of any config file do."""
    folder = server.settings.path("serve.models", "")
    settings = {}
    for key, raw in given.items():
        setting = server.settings.find(key)
        try:
            value = setting.convert(raw)
        except ValueError as error:
            raise AiaError(f"Bad value for {key}: {error}.") from None
        if isinstance(value, Path) and not setting.in_working_folder:
            value = folder / value
        settings[setting.key] = setting.in_folder(value, folder) if value and setting.in_folder else value
    return settings


def mode_offer(server: Session, mode: str | None, models: str) -> Offer:
    """The offer of a mode, or of none, on a client's choice of models. With no models, the server's own."""
    if mode and (name := mode.split()[0]) not in served_modes(server):
        why = "It changes files, so serve.modes must name it." if _changes_files(server, name) else ""
        near = did_you_mean(name, served_modes(server))
        raise Refusal(404, f"The mode {name} is not served. {why or near}".strip(), "model_not_found")
    settings: dict[str, Any] = {"mode": None}
    if models:
        settings["models"] = _checked_models(server, models)
    return Offer(settings, mode)


def _changes_files(server: Session, name: str) -> bool:
    return name in server.registry.modes and server.registry.modes[name].changes_files


def _checked_models(server: Session, models: str) -> list[str]:
    entries = [entry.strip() for entry in models.split(",")]
    if len(entries) > _MOST_MODELS:
        raise Refusal(400, f"A crew has at most {_MOST_MODELS} models here.")
    own = [entry["name"] for entry in server.settings["models"]]
    for entry in entries:
        name, _, role = entry.partition("=")
        if not _ROLE.fullmatch(role):
            raise Refusal(400, f"A client names a role by its id, and '{shorten(role)}' is none.")
        if name in own:
            continue
        if len(name) > 200 or not _MODEL.fullmatch(name):
            raise Refusal(404, f"'{shorten(name)}' is no model's name.", "model_not_found")
        if server.route(name).vendor in _RUN_HERE:
            raise Refusal(
                403, f"{name} would run on the server. Only its own -m or serve.models can name it."
            )
    return entries


async def check_config(server: Session) -> None:
    """Raises for a mistake in `serve.models` now, and not at some client's request."""
    server.host.check_required()
    for name in server.settings["serve.models"]:
        try:
            async with conversation(server, offer_for(server, name), {}, lambda text: None):
                pass
        except AiaError as error:
            raise AiaError(f"serve.models: {name}: {error}") from error


@asynccontextmanager
async def conversation(
    server: Session, offer: Offer, settings: dict[str, Any], tell: Callable[[str], None]
) -> AsyncIterator[Session]:
    """A session for one request. It is saved nowhere, and its crew is checked."""
    try:
        child = server.child(
            settings={**offer.settings, **settings, "flags.save": False}, screen=ClientScreen(server, tell)
        )
    except AiaError as error:
        raise Refusal(400, str(error)) from None
    child.has_tools = bool(child.settings["serve.tools"])
    async with child:
        try:
            await child.check_crew()
        except AiaError as error:
            if type(error) is AiaError:
                raise Refusal(404, str(error), "model_not_found") from None
            raise
        yield child
