"""Who is in the conversation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from aia.errors import AiaError, describe
from aia.provider import Provider
from aia.requests import route
from aia.services import Catalogue

if TYPE_CHECKING:
    from aia.session import Session

_NO_MODEL = (
    "No model is set. Export a provider's key (--list-providers names the variables), pass -m MODEL, "
    "set AIA_MODEL, or list `models:` in {file}.\n"
    "To chat with no key, install AIA with its `local` extra and run `aia --chat`."
)


class Member(NamedTuple):
    """Who a robot is. `session.robot(member)` puts one to work."""

    name: str
    model: str
    role: str = ""
    instructions: str = ""
    """Its own part of the system prompt."""
    position: int | None = None
    """Its place among the `models`. Recruits and a mode's helpers have none."""

    @property
    def about(self) -> str:
        """Who it is, in its own instructions. Skills come first there, and this comes last."""
        return self.instructions.rpartition("\n\n")[2]

    @property
    def seat(self) -> str:
        """Marks its messages in the transcript, and outlasts a new name or model."""
        return self.name.lower() if self.position is None else f"#{self.position}"


def seated_members(session: Session) -> tuple[Member, ...]:
    """A member for each of the `models`, named by the plugins that are loaded now."""
    # An empty list must not send the conversation to a hosted default in place of the user's own choice.
    while not session.settings["models"]:
        source = session.settings.source("models")
        if source == "command line":
            raise AiaError("The list of models is empty. Name a model, or leave -m out.")
        if source == "default":
            session.settings.set("models", [_default_model(session)], source)
        else:
            session.settings.unset("models", source)
    members: list[Member] = []
    taken = {recruit.name.lower() for recruit in session.recruits}
    for position, entry in enumerate(session.settings["models"]):
        model = route(session, entry["name"]).name
        name = free_name(session, model, position, taken)
        members.append(Member(name, model, entry.get("role", ""), entry.get("instructions", ""), position))
    return tuple(members)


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
    for plugin in session.registry.plugins:
        try:
            name = plugin.name_robot(model, position)
        except (Exception, SystemExit) as error:
            session.warn_once(f"Plugin {plugin.name} could not name a robot: {describe(error)}")
        else:
            if name:
                return "".join(str(name).split())  # one word, so that it can be mentioned
    return "Robot"


def _default_model(session: Session) -> str:
    catalogue = session.service(Catalogue)
    if catalogue and (model := catalogue.default_model(session)):
        return model
    for provider in session.registry.all(Provider):
        if provider.default_model and (model := provider.default_model(session)):
            return model
    raise AiaError(_NO_MODEL.format(file=session.settings.file))
