"""Who answers in a chat, and under what instructions. Permissions are not saved: each run grants its own."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from aia import Member, Session, Setting, anchored


def settings_to_save(session: Session, *, answered: bool) -> dict[str, Any]:
    """After an answer, those that it was given under. After a directive, only those that the user has set."""
    settings = session.settings
    return {
        key: _for_saving(setting, settings[key])
        for key, setting in settings.declared.items()
        if setting.saved and _lasts(setting, settings.source(key), answered=answered)
    }


def _lasts(setting: Setting, source: str, *, answered: bool) -> bool:
    if source == "front matter":  # it holds for its own prompt alone
        return False
    if setting.kind is Path and source not in ("command line", "chat"):  # the config's folder may move
        return False
    return answered or source == "chat"


def _for_saving(setting: Setting, value: Any) -> Any:
    if setting.for_saving:
        return setting.for_saving(value)
    return str(value.absolute()) if isinstance(value, Path) else value


def recruits_to_save(session: Session) -> list[dict[str, str]]:
    return [
        {
            "name": each.name,
            "model": each.model,
            "role": anchored(each.role),
            "instructions": each.instructions,
        }
        for each in session.recruits
    ]


def restore(session: Session, values: dict[str, Any], recruits: list[dict[str, Any]]) -> None:
    """Other models on the command line make a new crew: nothing saved reroutes them, and the recruits go."""
    settings = session.settings
    given = settings["models"] if settings.source("models") == "command line" else []
    replaced = given and _for_saving(settings.declared["models"], given) != values.get("models")
    routes = _routes(session) if replaced else None
    for key in values.keys() & settings.declared.keys():
        settings.set(key, values[key], "saved chat")
        if replaced and _routes(session) != routes:
            settings.unset(key, "saved chat")
    if not replaced:
        session.recruits = tuple(Member(**recruit) for recruit in recruits)
    elif recruits:
        session.notice(f"With other models, the crew drops {', '.join(each['name'] for each in recruits)}.")


def _routes(session: Session) -> list[object]:
    return [session.route(entry["name"]) for entry in session.settings["models"]]
