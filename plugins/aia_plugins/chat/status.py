"""What the line under the input tells of the next message, and `/off`, which takes its mode away."""

from __future__ import annotations

from aia import Directive, Session, Status, counted, hookimpl

_MOST_MODELS = 3


def models(session: Session) -> str:
    names = list(dict.fromkeys(member.model for member in session.crew))
    if len(names) > _MOST_MODELS:
        return f"{names[0]} and {len(names) - 1} more"
    return ", ".join(names)


def mode(session: Session) -> str | None:
    if session.armed:
        return f"/{session.armed.name} armed"
    if words := session.settings["mode"]:
        return f"/{words.removeprefix('/')} for every message"
    return None


def waiting(session: Session) -> str | None:
    count = len(session.attachments) + len(session.waiting_text)
    return f"{counted(count, 'attachment')} waiting" if count else None


def off(session: Session, _: str) -> None:
    if session.armed:
        session.show(f"/{session.armed.name} is no longer armed.")
        session.armed = None
    elif words := session.settings["mode"]:
        session.settings.set("mode", None)
        session.show(f"/{words.removeprefix('/')} is off for the rest of this chat.")
    else:
        session.show("No mode is on.")


@hookimpl(tryfirst=True)
def aia_statuses() -> list[Status]:
    return [Status(models), Status(mode), Status(waiting)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("off", "Disarm the mode", off, bare=True)]
