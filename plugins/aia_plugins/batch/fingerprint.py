"""What the answers of a run depend on, so that no stale answer passes for a new one."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from aia import Library, Mode, Model, Session, Setting

_NAMED_FILE = re.compile(
    r"""\b(?:include|insert|attach|schema:)[ (]+['"]?([^'"\0\n]{1,255})"""  # in a prompt
    r"""|\$ref['"]?\s*:\s*['"]?([^'"\0\n#}]{1,255})"""  # in a schema
)
_SEARCHED_CHARACTERS = 1_000_000


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    """A hash of the content, or '' for a file that cannot be read. Whoever reads it will say why."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


async def what_shapes_answers(session: Session, models: Sequence[Model]) -> dict[str, Any]:
    """All of a session that does, by names that the user knows."""
    parts = dict(_chosen_settings(session))
    parts["models"] = [
        {**entry, "name": [model.vendor, model.id]}
        for entry, model in zip(session.settings["models"], models, strict=False)
    ]
    if library := session.service(Library):
        parts["roles and skills"] = [await library.instructions(session, each) for each in session.crew]
    return parts | dict(_code_of_modes(session))


def files_named_by(paths: Iterable[Path]) -> list[Path]:
    """The files that these prompts or schemas include or refer to, and those that they name in turn."""
    found: list[Path] = []
    pending = list(paths)
    while pending:
        path = pending.pop()
        for name in _names_in(path):
            named = Path(os.path.realpath(path.parent / os.path.expanduser(name.strip())))
            if named not in found and os.path.isfile(named):
                found.append(named)
                pending.append(named)
    return found


def _names_in(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            text = file.read(_SEARCHED_CHARACTERS)
    except OSError:
        return []
    return [included or unquote(reference) for included, reference in _NAMED_FILE.findall(text)]


def _chosen_settings(session: Session) -> Iterator[tuple[str, Any]]:
    """Each setting that is off its default, unless it is incidental. A file stands for its content."""
    for setting in session.settings.declared.values():
        value = session.settings[setting.key]
        if setting.incidental or setting.key == "models" or value == _default(setting):
            continue
        if isinstance(value, Path) and value.is_file():
            value = list(map(file_digest, [value, *files_named_by([value])]))
        yield setting.flags[-1] if setting.flags else setting.key, value


def _default(setting: Setting) -> Any:
    return setting.convert(setting.default() if callable(setting.default) else setting.default)


def _code_of_modes(session: Session) -> Iterator[tuple[str, Any]]:
    """That of each plugin whose mode may answer. Built-ins aside, so that an upgrade of AIA stops no run."""
    chosen = (session.settings["mode"] or "").strip().removeprefix("/").partition(" ")[0].lower()
    for plugin in session.registry.plugins:
        modes = [each for each in plugin.adds if isinstance(each, Mode)]
        may_answer = any(mode.claims or chosen in (mode.name, *mode.aliases) for mode in modes)
        if may_answer and plugin.source.origin != "built-in":
            yield f"the plugin {plugin.name}", sorted(plugin.source.files.values())
