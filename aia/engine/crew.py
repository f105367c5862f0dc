"""The members that the `models` stand for: their names, and the settings that each has of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from aia.base.errors import AiaError, describe, did_you_mean
from aia.settings.core import MODEL_FIELDS
from aia.spec.members import Member
from aia.spec.provider import Provider
from aia.spec.services import Router

if TYPE_CHECKING:
    from aia.engine.session import Session

_NO_MODEL = (
    "No model is set. Export a provider's key (--list-providers names the variables), pass -m MODEL, "
    "set AIA_MODEL, or list `models:` in {file}.\n"
    "To chat with no key, install AIA with its `local` extra and run `aia --chat`."
)


def seated_members(session: Session) -> tuple[Member, ...]:
    """A member for each of the `models`, named by the plugins that are loaded now."""
    members: list[Member] = []
    taken = {recruit.name.lower() for recruit in session.recruits}
    for position, entry in enumerate(session.settings["models"] or [{"name": _default_model(session)}]):
        model = session.route(entry["name"]).name
        name = free_name(session, model, position, taken)
        members.append(Member(name, model, entry.get("role", ""), entry.get("instructions", ""), position))
    return tuple(members)


def settle_default_model(session: Session) -> None:
    """Makes the default model the setting's value, so that it lasts and is shown and saved."""
    if not session.settings["models"]:
        session.settings.set("models", [_default_model(session)], "default")


def request_settings(session: Session, member: Member) -> dict[str, Any]:
    """The settings for a member's requests. Its entry in `models` beats all but a stronger layer."""
    settings = session.settings
    values = {name: settings[setting.key] for name, setting in settings.per_request.items()}
    for name, raw in _own_settings(session, member).items():
        setting = settings.per_request.get(name)
        if setting is None:
            if near := did_you_mean(name, settings.per_request):
                raise AiaError(f"models: {member.model} has no setting '{name}'.{near}")
            session.warn_once(f"models: '{name}' is no setting of a model, and is ignored.")
        elif not settings.outranks(setting.key, "models"):
            try:
                value = setting.convert(raw)
            except ValueError as error:
                raise AiaError(f"Bad value for the {name} of {member.model}: {error}.") from None
            values[name] = values[name] | value if setting.kind is dict else value
    return values


def _own_settings(session: Session, member: Member) -> dict[str, Any]:
    """The extra fields of its own entry, or for a helper those of the first entry on its model."""
    entries = session.settings["models"]
    if member.position is not None:
        entries = entries[member.position : member.position + 1]
    for entry in entries:
        own = {name: value for name, value in entry.items() if name not in MODEL_FIELDS}
        if own and session.route(entry["name"]).name == member.model:
            return own
    return {}


def free_name(session: Session, model: str, position: int, taken: set[str]) -> str:
    """The plugins' name for the model, numbered if it is among `taken`, to which it is then added."""
    name = stem = robot_name(session, model, position)
    number = 1
    while name.lower() in taken or name.lower() == "crew":
        number += 1
        name = f"{stem}{number}"
    taken.add(name.lower())
    return name


def robot_name(session: Session, model: str, position: int) -> str:
    for plugin in session.registry.namers:
        try:
            name = plugin.name_robot(model, position)
        except (Exception, SystemExit) as error:
            session.warn_once(f"Plugin {plugin.name} could not name a robot: {describe(error)}")
        else:
            if name:
                return "".join(str(name).split())  # one word, so that it can be mentioned
    return "Robot"


def _default_model(session: Session) -> str:
    if session.settings.source("models") == "command line":
        raise AiaError("The list of models is empty. Name a model, or leave -m out.")
    catalogue = session.service(Router)
    if catalogue and (model := catalogue.default_model(session)):
        return model
    for provider in session.registry.all(Provider):
        if provider.default_model and (model := provider.default_model(session)):
            return model
    raise AiaError(_NO_MODEL.format(file=session.settings.file))
