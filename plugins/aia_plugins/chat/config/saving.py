"""Writing one setting into the config file. Only its own lines change, so comments and layout stay."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from aia import AiaError, Session, Setting, decode, parse_yaml, write_whole

_INDENT = 2


class _Entry(NamedTuple):
    """A key and its value, as they stand in the file."""

    path: tuple[str, ...]
    key: Any
    value: Any


def save(session: Session, setting: Setting) -> None:
    """Writes one setting to the config file. Raises, and writes nothing, if anything else would change."""
    file = Path(os.path.realpath(session.settings.file))  # a link into a folder of dotfiles stays a link
    try:
        old = file.read_bytes() if file.exists() else b""
        new = _edited(session, decode(old, str(file)), setting, _value(session, setting))
        if old.count(b"\r\n") == old.count(b"\n") > 0:
            new = new.replace("\n", "\r\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, new.encode(), stat.S_IMODE(file.stat().st_mode) if old else None)
    except OSError as error:
        raise AiaError(f"Cannot write {file}: {error.strerror}.") from None


def _value(session: Session, setting: Setting) -> Any:
    """The value in force, with paths that lead to the same place from the config file's folder."""
    value = session.settings[setting.key]
    if setting.kind is Path:
        if value is None:
            return False  # an empty value would bring back the default
        return str(value if setting.in_working_folder else value.absolute())
    if value and setting.in_folder:
        value = setting.in_folder(value, Path())
    return json.loads(json.dumps(value, default=str))


def _edited(session: Session, text: str, setting: Setting, value: Any) -> str:
    name = str(session.settings.file)
    expected = parse_yaml(text, name) or {}
    if text and not text.endswith("\n"):
        text += "\n"
    root = yaml.compose(text)
    written = _inline(value)
    entries = [each for each in _entries(root, ()) if _is_entry_of(session, each, setting)]
    if entries:
        path = entries[-1].path
        text = _replaced(text, entries[-1], written)
    else:
        path, text = _added(text, root, setting.key, written)
    try:
        fits = parse_yaml(text, name) == _with(expected, path, value)
    except (AiaError, TypeError):
        fits = False
    if not fits:  # as where an anchor shares the old value
        raise AiaError(
            f"{setting.key} is set for this chat, but cannot be put into {name}. Edit that by hand."
        )
    return text


def _inline(value: Any) -> str:
    if isinstance(value, str) and not value.isprintable():
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()
    in_list = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**30
    )
    return in_list.strip()[1:-1]


def _entries(node: Any, path: tuple[str, ...]) -> Iterator[_Entry]:
    """The file's entries: those of the top level, and of each section."""
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        yield _Entry((*path, str(key.value)), key, value)
        if not path:
            yield from _entries(value, (str(key.value),))


def _plain(path: tuple[str, ...]) -> str:
    return ".".join(part.removeprefix(":") for part in path).lower()  # Ruby writes a symbol as :name


def _is_entry_of(session: Session, entry: _Entry, setting: Setting) -> bool:
    key = _plain(entry.path)
    if isinstance(entry.value, yaml.MappingNode) and setting.kind is not dict:
        return False
    try:
        return session.settings.find(key).key == setting.key
    except AiaError:
        return False


def _end(text: str, node: Any) -> int:
    """Where the node's own text ends. A block's end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _replaced(text: str, entry: _Entry, written: str) -> str:
    """The text with an entry's value replaced. Comments within the old value move above the key."""
    start = entry.key.end_mark.index
    end = max(_end(text, entry.value), text.index(":", start) + 1)
    line = text.rfind("\n", 0, start) + 1
    indent = " " * entry.key.start_mark.column
    comments = "".join(f"{indent}{comment}\n" for comment in _comments(text, start, end))
    return f"{text[:line]}{comments}{text[line:start]}: {written}{text[end:]}"


def _comments(text: str, start: int, end: int) -> list[str]:
    gaps = []
    tokens: Iterator[Any] = yaml.scan(text)
    for token in tokens:
        if token.id == "<scalar>" and start <= token.start_mark.index < end:
            header = text[token.start_mark.index :].partition("\n")[0] if token.style in ("|", ">") else ""
            gaps.append(text[start : token.start_mark.index] + header)
            start = token.end_mark.index
    return re.findall(r"#.*", "\n".join([*gaps, text[start:end]]))


def _added(text: str, root: Any, key: str, written: str) -> tuple[tuple[str, ...], str]:
    """The path of the new entry, and the text with it."""
    section, _, name = key.rpartition(".")
    if not section:
        return (name,), f"{text}{name}: {written}\n"
    entry = next((each for each in _entries(root, ()) if _plain(each.path) == section), None)
    if entry is None:
        return (section, name), f"{text}{section}:\n{' ' * _INDENT}{name}: {written}\n"
    path = (*entry.path, name)
    has_entries = isinstance(entry.value, yaml.MappingNode)
    if has_entries and entry.value.flow_style:
        at = entry.value.start_mark.index + 1
        return path, f"{text[:at]}{name}: {written}{', ' * bool(entry.value.value)}{text[at:]}"
    column = entry.value.value[0][0].start_mark.column if has_entries else _INDENT
    at = text.index("\n", _end(text, entry.value)) + 1
    return path, f"{text[:at]}{' ' * column}{name}: {written}\n{text[at:]}"


def _with(tree: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    tree = tree or {}
    return {**tree, path[0]: _with(tree.get(path[0]), path[1:], value)}
