"""What the answers of a run depend on, so that no stale answer passes for a new one."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from aia import (
    Document,
    Endpoints,
    Library,
    Mode,
    Model,
    Session,
    Setting,
    document_suffixes,
    in_thread,
    list_files,
)

_NAMED_FILE = re.compile(
    r"""\b(?:include|insert|attach|schema:)[ (]+['"]?([^'"\0\n]{1,255})"""  # in a prompt
    r"""|\$ref['"]?\s*:\s*['"]?([^'"\0\n#}]{1,255})"""  # in a schema
)
_SEARCHED_CHARACTERS = 1_000_000
# An answer that was cut, or whose call was declined, has failed. So no answer that is kept rests on these.
ONLY_IN_FAILURES = ("--max-tokens", "--tool-approval", "--allow")


class Fingerprint(NamedTuple):
    """A hash of each thing that shapes a task's answers, by a name that the user knows."""

    parts: dict[str, str]
    max_tokens: list[int | None]
    """Each model's. It stands apart, since an answer that was whole is the same under a higher one."""
    first_form: dict[str, str]
    """The parts as version 0.2.0 had them: with `max_tokens`, and with no server, tool or document."""

    def differences(self, parts: Mapping[str, str] | None, max_tokens: list[int | None] | None) -> list[str]:
        """The names of what has changed since an earlier run."""
        changed = {name for name, _ in (parts or {}).items() ^ self.parts.items()}
        if any(
            old and new and new < old for old, new in zip(max_tokens or (), self.max_tokens, strict=False)
        ):
            changed.add("--max-tokens")
        if "models" in changed:
            changed.discard("the server")
        return sorted(changed)

    def has_room_for(self, max_tokens: list[int | None], output_tokens: int | None) -> bool:
        """Whether an answer that came under those limits would also be whole under these."""
        pairs = zip(max_tokens, self.max_tokens, strict=False)
        return all(not new or min(old or new + 1, output_tokens or new + 1) <= new for old, new in pairs)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    """A hash of the content, or '' for a file that cannot be read. Whoever reads it will say why."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


async def fingerprint_of(
    session: Session,
    models: Sequence[Model],
    message: tuple[str, Mapping[str, Any], Sequence[Document], object],
    own_files: Collection[str],
) -> Fingerprint:
    """`message` has the written words, the parameters, the prompt's files and what goes with every row.

    `own_files` are the real paths of the run's rows and output, which may lie in a folder that it searches.
    """
    written, given, documents, files = message
    included = list(map(file_digest, files_named_by(each.path for each in documents)))
    first = await _what_shapes_answers(session, models)
    first["the prompt"] = [written, given, [(each.meta, each.body) for each in documents], *included]
    first["the files"] = files
    parts = {name: value for name, value in first.items() if name not in ONLY_IN_FAILURES}
    parts["models"] = list(map(_without_max_tokens, first["models"]))
    steps = [(_without_max_tokens(each.meta), each.body) for each in documents]
    parts["the prompt"] = [written, given, steps, *included]
    if endpoints := session.service(Endpoints):
        custom = [model for model in models if endpoints.is_custom(session, model)]
        parts["the server"] = [endpoints.address(session, model.vendor) for model in custom]
    for setting in session.settings.declared.values():
        if setting.reads and session.settings[setting.key]:
            content = await in_thread(_files_read, session, setting, own_files)
            parts[f"the files of {_name_of(setting)}"] = content
    usual = session.settings["llm.max_tokens"]
    max_tokens = [entry.get("max_tokens", usual) for entry in session.settings["models"]]
    return Fingerprint(_digests(parts), max_tokens, _digests(first))


def _digests(parts: Mapping[str, Any]) -> dict[str, str]:
    return {name: digest(value) for name, value in parts.items()}


def _without_max_tokens(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_max_tokens(value) if isinstance(value, Mapping) else value
        for name, value in values.items()
        if str(name).rpartition(".")[2] != "max_tokens"
    }


def _files_read(session: Session, setting: Setting, own_files: Collection[str]) -> list[str]:
    """A hash of each file that the setting's files, folders and globs stand for."""
    paths = []
    for word in session.settings[setting.key]:
        path = session.settings.path(setting.key, word)
        if path.is_file():
            paths.append(path)
        elif path.is_dir() or set(word) & set("*?["):
            folder, pattern = (path, setting.reads) if path.is_dir() else (Path(), str(path))
            listing = list_files(folder, pattern, documents=document_suffixes(session))
            paths += [folder / name for name in listing.files]
    return [file_digest(path) for path in paths if os.path.realpath(path) not in own_files]


async def _what_shapes_answers(session: Session, models: Sequence[Model]) -> dict[str, Any]:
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
        yield _name_of(setting), value


def _name_of(setting: Setting) -> str:
    return setting.flags[-1] if setting.flags else setting.key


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
