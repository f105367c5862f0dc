"""Finding the servers' entries in the settings, and in files written for other MCP clients."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from aia import AiaError, Session, parse_yaml

from .definitions import is_server

_SECTIONS = ("mcpServers", "mcp_servers", "servers", "context_servers", "mcp")
_STRING = r'("(?:[^"\\\n]++|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])")


def entries(session: Session) -> dict[str, tuple[Any, Path]]:
    """Each server's entry and the folder of its file, by name. A later entry replaces an earlier one."""
    in_settings = _unique(_named(session.settings["mcp_servers"]), "mcp_servers")
    folder = session.settings.path("mcp_servers", ".").absolute()
    found = {name: (entry, folder) for name, entry in in_settings.items()}
    for word in session.settings["mcp_files"]:
        path = session.settings.path("mcp_files", str(word))
        text = session.inputs.text(path)
        data = parse_yaml(text, str(path)) if path.suffix.lower() in (".yml", ".yaml") else _json(text, path)
        if not (in_file := _unique(_named(data, path.stem), str(path))):
            session.warn_once(
                f'{path} defines no MCP server. Expected {{"mcpServers": {{"NAME": {{...}}}}}}.'
            )
        folder = path.absolute().parent if path.is_file() else session.folder  # a pipe has no folder
        found |= {name: (entry, folder) for name, entry in in_file.items()}
    return found


def _named(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """A list of servers, a mapping of them by name, one server, or any of these in a section."""
    if isinstance(data, list):
        for number, entry in enumerate(data, 1):
            yield from list(_named(entry)) or [(f"server_{number}", entry)]
    elif isinstance(data, dict):
        own_name = data.get("name") or data.get(":name")
        sections = [data[key] for key in _SECTIONS if key in data and not is_server(data[key])]
        if sections:
            for section in sections:
                by_name = isinstance(section, dict) and not any(key in section for key in _SECTIONS)
                yield from _by_name(section) if by_name else _named(section)
        elif is_server(data) or isinstance(own_name, str):
            program = Path(str(data.get("command", "server"))).name
            yield str(own_name or name or program), data
        elif any(map(is_server, data.values())):
            yield from _by_name(data)


def _by_name(servers: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, entry in servers.items():
        if isinstance(entry, dict) or not str(name).startswith(("_", "$", "//")):  # else it is a remark
            yield str(name), entry


def _unique(pairs: Iterable[tuple[str, Any]], place: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and not key.startswith(("_", "//")):
            raise AiaError(f"{place}: '{key}' is there twice. Rename or remove one.")
        found[key] = value
    return found


def _json(text: str, path: Path) -> Any:
    """Parses an editor's JSON. Comments and trailing commas become spaces, so that line numbers hold."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    try:
        return json.loads(text.rstrip() or "{}", object_pairs_hook=lambda pairs: _unique(pairs, str(path)))
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 1]
        place = f"at {found!r}" if found else "at the end"
        hint = " Use straight double quotes." if found in tuple("“”'") else ""
        problem = error.msg.removesuffix(" at")
        raise AiaError(f"{path}, line {error.lineno}: broken JSON: {problem} {place}.{hint}") from None
    except (RecursionError, ValueError) as error:
        raise AiaError(f"{path}: broken JSON: {error}.") from None
