"""Who answers in a chat, and under what instructions. Permissions are not saved: each run grants its own."""

from __future__ import annotations

import os
from typing import Any

from aia import Member, Session

_SETTINGS = (
    "models",
    "provider",
    "flags.consensus",
    "prompts.system_prompt",
    "prompts.role",
    "prompts.skills",
)
_FOLDERS = ("prompts.dir", "skills.dir")


def settings_to_save(session: Session, *, answered: bool) -> dict[str, Any]:
    """After an answer, those that it was given under. After a directive, only those that the user has set."""
    settings, values = session.settings, {}
    for key in (*_SETTINGS, *_FOLDERS):
        source = settings.source(key) if key in settings.declared else None
        if not source or not (answered or source == "chat"):
            continue
        if key in _SETTINGS:
            values[key] = _anchored(key, settings[key])
        elif source in ("command line", "chat") and settings[key]:  # one in the config file may be moved
            values[key] = os.path.abspath(settings[key])
    return values


def _anchored(key: str, value: Any) -> Any:
    """A role's path must lead to the same file from any directory."""
    if key == "models":
        return [{name: _anchored(name, part) for name, part in entry.items()} for entry in value]
    is_path = key in ("role", "prompts.role") and value and value.startswith(("./", "../"))
    return os.path.abspath(value) if is_path else value


def recruits_to_save(session: Session) -> list[dict[str, str]]:
    fields = ("name", "model", "role", "instructions")
    return [{name: _anchored(name, getattr(each, name)) for name in fields} for each in session.recruits]


def restore(session: Session, values: dict[str, Any], recruits: list[dict[str, Any]]) -> None:
    """Other models on the command line make a new crew, as /model does: without the provider or recruits."""
    settings = session.settings
    given = settings.source("models") == "command line"
    replaced = given and _anchored("models", settings["models"]) != values.get("models")
    for key, value in values.items():
        if key in settings.declared and not (replaced and key == "provider"):
            settings.set(key, value, "saved chat")
    if not replaced:
        session.recruits = tuple(Member(**recruit) for recruit in recruits)
    elif recruits:
        session.notice(f"With other models, the crew drops {', '.join(each['name'] for each in recruits)}.")
