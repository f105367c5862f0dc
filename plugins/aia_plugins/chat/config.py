"""Seeing and changing settings: /config, /temperature, /top_p and --dump."""

from __future__ import annotations

import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from aia import Action, AiaError, Directive, Session, Setting, columns, hookimpl, unquoted

_OFF = ("none", "null", "nil", "~")


def _listed(session: Session) -> list[Setting]:
    return sorted((s for s in session.settings.declared.values() if not s.for_this_run), key=lambda s: s.key)


def _public_value(session: Session, setting: Setting) -> Any:
    value = session.settings[setting.key]
    value = value.absolute() if isinstance(value, Path) and not setting.in_working_folder else value
    value = setting.without_secrets(value) if setting.without_secrets and value else value
    return json.loads(session.secrets.redact(json.dumps(value, default=str)))


def _shown(session: Session, setting: Setting) -> str:
    value = _public_value(session, setting)
    if value is None:
        return "(not set)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def show_or_set(session: Session, args: str) -> None:
    if not args:
        return session.show(columns([(f"{s.key}:", _shown(session, s)) for s in _listed(session)]))
    key, *value = re.split(r"\s*[=:]\s*|\s+", args, maxsplit=1)
    _setting(key, session, "".join(value))


def _setting(key: str, session: Session, value: str) -> None:
    setting = session.settings.find(key)
    if not value:
        source = session.settings.source(setting.key)
        return session.show(f"{setting.key}: {_shown(session, setting)}\n  {setting.help} (from: {source})")
    if unquoted(value) != value:
        session.settings.set(setting.key, unquoted(value))
    elif value.lower() in _OFF:
        # A limit cannot be without a value, so it goes back to its default.
        session.settings.set(setting.key, setting.default if setting.kind in (int, float) else None)
    else:
        session.settings.set(setting.key, value)
    session.show(f"{setting.key}: {_shown(session, setting)}")


async def dump(session: Session, file: str) -> str | None:
    import yaml

    tree: dict[str, Any] = {}
    for setting in _listed(session):
        section, _, name = setting.key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = _public_value(session, setting)
    text = yaml.safe_dump(tree, allow_unicode=True, sort_keys=False)
    if file == "-":
        return text
    path = Path(os.path.expanduser(file))
    if os.path.exists(path) and session.settings.file.exists() and path.samefile(session.settings.file):
        raise AiaError(
            f"{file} is the config file in use, and a dump would drop its secrets. Name another file."
        )
    taken = os.path.isfile(path) and path.stat().st_size
    if taken and await session.choose(f"{file} exists. Replace it?", "yn", "n") != "y":
        raise AiaError(f"{file} exists, and is left as it was. Name another file, or redirect `--dump -`.")
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise AiaError(f"Cannot write {file}: {error.strerror}.") from None
    session.show(f"Settings written to {file}.")
    return None


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "config",
            "Show all settings, show one, or change one",
            show_or_set,
            ("cfg",),
            "[KEY [VALUE]]",
            lambda session: [setting.key for setting in _listed(session)],
        ),
        Directive(
            "temperature",
            "Show or set the temperature",
            partial(_setting, "llm.temperature"),
            ("temp",),
            "[N]",
        ),
        Directive("top_p", "Show or set top_p", partial(_setting, "llm.top_p"), ("topp",), "[N]"),
    ]


@hookimpl
def aia_options() -> list[Action]:
    return [Action(("--dump",), "Write the settings in force to FILE (or -), without secrets", dump, "FILE")]
