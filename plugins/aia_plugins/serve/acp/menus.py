"""What the editor lets the user pick: a mode, a model or crew, and commands."""

from __future__ import annotations

import os
from contextlib import suppress

from acp import schema

from aia import AiaError, Catalogue, Directive, Session, did_you_mean, resolve, shorten
from aia_plugins.serve._shared import listed_modes, mode_in

_NO_MODE = "default"
_NOT_FOR_EDITORS = {
    *("exit", "edit", "copy", "paste", "help", "robot", "say"),  # the terminal's own
    *("clear", "fork"),  # they go on in another saved chat, while a session keeps its id
    *("shell", "python", "ruby", "include"),  # they run what they are given
}


# Modes


def current_mode(session: Session) -> str:
    mode, _ = mode_in(session, session.settings["mode"])
    return mode.name if mode else _NO_MODE


def modes(session: Session) -> schema.SessionModeState:
    listed = [schema.SessionMode(id=_NO_MODE, name="No mode", description="Answer each message directly")]
    for name, mode in listed_modes(session).items():
        listed.append(schema.SessionMode(id=name, name=name.capitalize(), description=mode.help))
    return schema.SessionModeState(current_mode_id=current_mode(session), available_modes=listed)


async def choose_mode(session: Session, name: str) -> None:
    """A menu gives no arguments, so the server's own mode keeps those of its `--mode`."""
    known = listed_modes(session)
    if name == _NO_MODE:
        session.settings.set("mode", None)
    elif name not in known:
        raise AiaError(f"Unknown mode '{shorten(name)}'.{did_you_mean(name, known)}")
    elif name == current_mode(session.root):
        session.settings.set("mode", session.root.settings["mode"])
    else:
        mode = known[name]
        if mode.arm and mode.usage[:1] not in ("", "["):
            await resolve(mode.arm(session, ""))  # it says what it needs
        session.settings.set("mode", name)


# Models


def _crew_of(session: Session) -> str:
    """The models, as `-m` takes them. It is empty while there is no key for a default one."""
    entries = session.settings["models"]
    with suppress(AiaError):
        entries = entries or [{"name": session.crew[0].model}]
    return ",".join("=".join(filter(None, (each["name"], each.get("role")))) for each in entries)


def _models(session: Session) -> schema.SessionConfigOptionSelect:
    current = _crew_of(session)
    own = _crew_of(session.root)
    catalogue = session.service(Catalogue)
    aliases = catalogue.usable_aliases(session) if catalogue else {}
    options = [
        schema.SessionConfigSelectOption(value=name, name=name, description=aliases.get(name))
        for name in dict.fromkeys([current, own, *own.split(","), *aliases])
        if name
    ]
    return schema.SessionConfigOptionSelect(
        id="model", name="Model or crew", category="model", current_value=current, options=options
    )


async def choose_models(session: Session, names: str) -> None:
    """As `/model` does, for any list that it takes."""
    switch = session.directives.get("model")
    if switch is None:
        raise AiaError("The models cannot be changed: the plugin that does it is not loaded.")
    await resolve(switch.run(session, names))
    if names == _crew_of(session.root) and session.root.settings["models"]:
        session.settings.set("models", session.root.settings["models"])  # with each entry's own settings


def options(session: Session) -> list[schema.SessionConfigOptionSelect | schema.SessionConfigOptionBoolean]:
    state = modes(session)
    listed = [
        schema.SessionConfigSelectOption(value=each.id, name=each.name, description=each.description)
        for each in state.available_modes
    ]
    mode = schema.SessionConfigOptionSelect(
        id="mode", name="Mode", category="mode", current_value=state.current_mode_id, options=listed
    )
    models = _models(session)
    return [mode, models] if models.options else [mode]


# Commands


def commands(session: Session) -> list[schema.AvailableCommand]:
    offered = {each.name: each for each in session.directives.values() if each.name not in _NOT_FOR_EDITORS}
    return [_command(session, each) for _, each in sorted(offered.items())]


def _command(session: Session, directive: Directive) -> schema.AvailableCommand:
    hint = directive.usage or ("[MESSAGE]" if directive.name in session.registry.modes else "")
    takes = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None
    return schema.AvailableCommand(name=directive.name, description=directive.help, input=takes)


def is_command(session: Session, words: str) -> bool:
    """Raises for one that is unknown or not offered. A path at the start is no command."""
    first = "".join(words.split(maxsplit=1)[:1])
    name = first[1:].lower()
    if not first.startswith("/"):
        return False
    if directive := session.directives.get(name):
        if directive.name in _NOT_FOR_EDITORS:
            raise AiaError(f"/{name} works only in a terminal.")
        return True
    if not name.replace("-", "_").isidentifier() or os.path.exists(first):
        return False
    near = did_you_mean(first, (f"/{each.name}" for each in commands(session)))
    raise AiaError(f"Unknown command: {shorten(first)}.{near}")
