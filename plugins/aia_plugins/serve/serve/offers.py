"""What a client may ask for by name, and the conversation that it gets for it."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, NamedTuple

from aia import (
    AiaError,
    Event,
    Mode,
    Model,
    Screen,
    Session,
    Workspaces,
    did_you_mean,
    forget_requests,
    shorten,
)
from aia_plugins.serve._shared import listed_modes, mode_in

from . import keep_sign_ins_private, server_state
from .refusals import Refusal

Tell = Callable[[str, bool], None]
"""Takes what AIA says during a request, and whether it is a warning."""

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

    mode: str | None = None
    models: Sequence[str] = ()
    """The models that answer. If there are none, the server's own do."""
    combination: Mapping[str, Any] = {}
    """The settings under a name in `serve.models`."""


class ClientScreen(Screen):
    """Logs a request's warnings on the server, and passes them on toward the client."""

    def __init__(self, server: Session, tell: Tell | None = None) -> None:
        self._server = server
        self._tell = tell

    def say(self, text: str, style: str = "plain") -> None:
        is_warning = style in ("warning", "error")
        if is_warning:
            self._server.warn(text)
        if self._tell and style != "plain":  # a mode's progress comes as events
            self._tell(text, is_warning)


def served_modes(server: Session) -> dict[str, Mode]:
    named = server.settings["serve.modes"]
    return {
        name: mode for name, mode in listed_modes(server).items() if name in named or not mode.changes_files
    }


def names(server: Session) -> list[str]:
    """The names that `/v1/models` lists. Many more work."""
    models = [server.route(entry["name"]).name for entry in server.settings["models"]]
    return list(dict.fromkeys([OWN_CREW, *server.settings["serve.models"], *models, *served_modes(server)]))


def offer_for(server: Session, name: str) -> Offer:
    """Reads `[MODE:]MODELS`, a mode alone, or a name from the config file."""
    if name in server.settings["serve.models"]:
        combination = server.settings["serve.models"][name]
        return Offer(combination.get("mode"), combination=combination)
    if name == OWN_CREW:
        return mode_offer(server, server.settings["mode"], name)
    first, _, rest = name.partition(":")
    if first.lower() in server.registry.modes:
        return mode_offer(server, first.lower(), rest)
    return mode_offer(server, None, name)


def mode_offer(server: Session, mode: str | None, models: str) -> Offer:
    """The offer of a mode, or of none, on models or a combination. With neither, the server's own crew."""
    if mode:
        _check_served(server, mode)
    if models in server.settings["serve.models"]:
        return Offer(mode, combination={**server.settings["serve.models"][models], "mode": None})
    if models in ("", OWN_CREW):
        return Offer(mode)
    return Offer(mode, _checked_models(server, models))


def _check_served(server: Session, words: str) -> None:
    mode, _ = mode_in(server, words)
    served = served_modes(server)
    if not (mode and mode.name in served):
        why = " It changes files, so serve.modes must name it." if mode else did_you_mean(words, served)
        raise Refusal(404, f"The mode {words} is not served.{why}", "model_not_found")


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


def has_workspace(session: Session) -> bool:
    workspaces = session.service(Workspaces)
    return workspaces is not None and workspaces(session).holds(session.folder)


async def can_change_things(server: Session) -> bool:
    """Whether any name that a client may ask for leads to a mode or a tool that changes something."""
    if server.settings["serve.modes"]:
        return True
    combinations = [offer_for(server, name) for name in server.settings["serve.models"]]
    for offer in (Offer(server.settings["mode"]), *combinations):
        child = server.child(screen=ClientScreen(server))
        server_state(server).inspections.add(child)
        with _set_up(child, offer, {}):
            async with child:
                if await _can_change_things(child, offer.mode):
                    return True
    return False


async def _can_change_things(session: Session, words: str | None) -> bool:
    mode, arguments = mode_in(session, words)
    if mode and mode.changes_files:
        return True
    if arguments and has_workspace(session):  # they may be a command to run there
        return True
    return not all(tool.read_only for tool in await session.tools())


async def check_config(server: Session) -> None:
    """Raises for a mistake in the server's own models now, and not at some client's request."""
    server.host.check_required()
    for model in _note_own_models(server):
        keep_sign_ins_private(server, model)
    for name in server.settings["serve.models"]:
        try:
            async with conversation(server, offer_for(server, name), {}):
                pass
        except AiaError as error:
            raise AiaError(f"serve.models: {name}: {error}") from error


def _note_own_models(session: Session) -> list[Model]:
    """The session's models, which are noted as the server's own choice and not a client's."""
    models = [session.route(entry["name"]) for entry in session.settings["models"]]
    server_state(session).own_models.update(model.name for model in models)
    return models


@asynccontextmanager
async def conversation(
    server: Session, offer: Offer, settings: Mapping[str, Any], tell: Tell | None = None
) -> AsyncIterator[Session]:
    """A session for one request. It is saved nowhere, and its crew is checked."""
    await server.emit(Event("server.asked"))
    child = server.child(screen=ClientScreen(server, tell))
    with _set_up(child, offer, settings):
        try:
            if not offer.models:
                _note_own_models(child)
            await _start(child)
            yield child
        finally:
            await child.close()
            forget_requests(server)


async def _start(child: Session) -> None:
    try:
        await child.start()
        await child.check_crew()
    except AiaError as error:
        if type(error) is AiaError:  # a missing model, role or key. The others have a status of their own.
            raise Refusal(404, str(error), "model_not_found") from None
        raise


@contextmanager
def _set_up(child: Session, offer: Offer, of_client: Mapping[str, Any]) -> Iterator[None]:
    """Applies the settings. A combination is front matter, whose paths start beside the config file."""
    settings = child.settings
    with settings.front_matter({}, settings.path("serve.models", "")):
        for key, value in {"mode": None, **offer.combination}.items():
            settings.unset(key, "command line")  # the server's own flag would win
            settings.set(key, value, "front matter")
        chosen = {"models": list(offer.models)} if offer.models else {}
        try:
            for key, value in {**chosen, **of_client, "flags.save": False}.items():
                settings.set(key, value, "command line")
        except AiaError as error:
            raise Refusal(400, str(error)) from None
        child.has_tools = bool(settings["serve.tools"]) or has_workspace(child)
        yield
