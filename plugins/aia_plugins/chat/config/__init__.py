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
    args, save = _without_save_flag(args)
    key, *value = re.split(r"\s*[=:]\s*|\s+", args, maxsplit=1)
    _setting(key, session, "".join(value), save=save)


def _without_save_flag(args: str) -> tuple[str, bool]:
    rest = re.sub(r"^--save(\s+|$)|\s--save$", "", args).strip()
    if not rest:
        raise AiaError("--save needs a setting, as in /config temperature 0.2 --save.")
    return rest, rest != args


def _one_setting(key: str, session: Session, args: str) -> None:
    show_or_set(session, f"{key} {args}".strip())


def _setting(key: str, session: Session, value: str, *, save: bool) -> None:
    setting = session.settings.find(key)
    if save and setting.for_this_run:
        raise AiaError(f"{setting.key} holds for one run, and has no place in the config file.")
    if value:
        session.settings.set(setting.key, _typed(setting, value))
    session.show(f"{setting.key}: {_shown(session, setting)}")
    if save:
        _save(session, setting)
    elif not value:
        session.show(f"  {setting.help} (from: {session.settings.source(setting.key)})")


def _typed(setting: Setting, value: str) -> Any:
    if unquoted(value) != value:
        return unquoted(value)
    if value.lower() not in _OFF or value.lower() in setting.choices:
        return value
    # A limit cannot be without a value, so it goes back to its default.
    return setting.default if setting.kind in (int, float) else None


def _save(session: Session, setting: Setting) -> None:
    from .saving import save

    save(session, setting)
    session.show(f"Saved in {session.settings.file}.")
    for variable in filter(os.environ.get, setting.variables):
        session.notice(f"{variable} is set, and beats the config file.")


async def dump(session: Session, file: str) -> str | None:
    import yaml

    tree: dict[str, Any] = {}
    for setting in _listed(session):
        section, _, name = setting.key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = _public_value(session, setting)
    text = yaml.safe_dump(tree, allow_unicode=True, sort_keys=False)
    if file in ("-", "/dev/stdout"):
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
        path.parent.mkdir(parents=True, exist_ok=True)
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
            "Show all settings, show one, or change one; with --save, in the config file too",
            show_or_set,
            ("cfg",),
            "[KEY [VALUE] [--save]]",
            lambda session: [setting.key for setting in _listed(session)],
        ),
        Directive(
            "temperature",
            "Show or set the temperature",
            partial(_one_setting, "llm.temperature"),
            ("temp",),
            "[N]",
        ),
        Directive("top_p", "Show or set top_p", partial(_one_setting, "llm.top_p"), ("topp",), "[N]"),
    ]


@hookimpl
def aia_options() -> list[Action]:
    return [Action(("--dump",), "Write the settings in force to FILE (or -), without secrets", dump, "FILE")]
