"""One server's entry in a file, checked and in one shape whichever program it was written for."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from aia import AiaError, McpServer, convert, did_you_mean

_URL_KEYS = ("url", "serverUrl", "httpUrl")
_KEYS = (
    *("name", "command", "args", "env", "cwd", *_URL_KEYS, "headers", "bearer_token", "type", "transport"),
    *("timeout", "prefix", "only", "except", "requires_approval", "group", "disabled", "enabled"),
    *("oauth", "instructions"),
)
# Other programs' keys, which are no mistake in a file that is shared with them.
_IGNORED = ("description", "autoApprove", "alwaysAllow", "trust", "topics", "version", "gallery", "source")
_VARIABLE = re.compile(
    r"\$\{(?:env:|(?P<input>input:))?(?P<name>[A-Za-z_][\w-]*)(?::-(?P<default>[^}]*))?\}"
    r"|(?<![^\W_])(?<![$\\])\$(?P<bare>[A-Za-z_]\w*)"
)
ONLY_A_VARIABLE = re.compile(r"(Bearer )?\$(\{(env:)?\w+\}|[A-Z_][A-Z0-9_]*)")

_Expand = Callable[..., str]


class OAuth(NamedTuple):
    """What a sign-in needs that the server does not tell. Most need none of it."""

    client_id: str | None = None
    client_secret: str | None = None
    private_key: str | None = None
    algorithm: str = "RS256"
    issuer: str | None = None
    scopes: tuple[str, ...] = ()
    redirect_uri: str | None = None
    client_metadata_url: str | None = None
    grant: str | None = None


class Definition(NamedTuple):
    name: str
    problem: str = ""
    """Why it cannot be started."""
    disabled: bool = False
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: Mapping[str, str] = {}
    sse: bool = False
    """Whether the address speaks the older HTTP+SSE transport."""
    oauth: OAuth | None = None
    """`None` unless it is an HTTP server whose entry gives no credentials."""
    timeout: float | None = None
    prefix: str = ""
    only: tuple[str, ...] | None = None
    excepted: tuple[str, ...] = ()
    requires_approval: bool | tuple[str, ...] | None = None
    group: str = ""
    instructs: bool = True


def is_server(entry: object) -> bool:
    return isinstance(entry, dict) and any(
        isinstance(entry.get(key), str | list) for key in ("command", *_URL_KEYS)
    )


def define(
    name: str,
    entry: object,
    folder: Path,
    warn: Callable[[str], None],
    working_folder: Callable[[], Path] = Path.cwd,
) -> Definition:
    """The server that an entry of a file in `folder` defines. A bad one gets a `problem`, and fails alone."""
    if not isinstance(entry, dict):
        return Definition(name, "expected keys such as command and args, or url.")
    entry = {str(key).removeprefix(":"): value for key, value in entry.items() if value is not None}
    for key in entry:
        if key not in (*_KEYS, *_IGNORED) and not key.startswith(("_", "$", "//")):
            warn(f"MCP server {name}: unknown key '{key}'.{did_you_mean(key, _KEYS)}")
    try:
        if _typed(entry, "disabled", bool) or _typed(entry, "enabled", bool) is False:
            return Definition(name, disabled=True)
        return _with_options(_reached(name, entry, folder, partial(_expanded, working_folder)), entry)
    except AiaError as error:
        return Definition(name, str(error))


def as_given(server: McpServer, folder: Path) -> Definition:
    """The server that a program has named for a session in `folder`."""
    try:
        if server.url:
            entry = {"headers": dict(server.headers), "type": "sse" if server.sse else "http"}
            definition = _over_http(server.name, entry, server.url, str)
        elif any(server.command[:1]):
            definition = Definition(server.name, command=server.command, env=server.env, cwd=str(folder))
        else:
            raise AiaError("its command is empty.")
    except AiaError as error:
        return Definition(server.name, str(error))
    return definition._replace(group=server.name)


def _typed(entry: Mapping[str, Any], key: str, kind: type) -> Any:
    try:
        return convert(entry.get(key), kind)
    except ValueError as error:
        raise AiaError(f"bad {key}: {error}.") from None


def _reached(name: str, entry: Mapping[str, Any], folder: Path, expand: _Expand) -> Definition:
    url = next((_typed(entry, key, str).strip() for key in _URL_KEYS if entry.get(key)), "")
    if bool(url) == bool(entry.get("command")):
        raise AiaError("it needs either a command or a url, and not both.")
    return _over_http(name, entry, url, expand) if url else _over_stdio(name, entry, folder, expand)


def _over_stdio(name: str, entry: Mapping[str, Any], folder: Path, expand: _Expand) -> Definition:
    env = {key: expand(value) for key, value in _typed(entry, "env", dict).items() if value is not None}
    # `npx` and `python -m` run what they find there, which must not be whatever folder AIA starts in.
    cwd = folder / expand(_typed(entry, "cwd", str) or "")
    command = entry["command"]
    if isinstance(command, str) and _names_one_program(expand(command.strip(), env), cwd):
        command = [command.strip()]
    words = [*_words(command, "command"), *_words(entry.get("args", []), "args")]
    argv = tuple(expand(word, env) for word in words)
    if not any(argv[:1]):
        raise AiaError("its command is empty.")
    return Definition(name, command=argv, env=env, cwd=str(cwd))


def _names_one_program(command: str, cwd: Path) -> bool:
    """A path may hold spaces, but people also write a whole command line here."""
    first, _, rest = command.partition(" ")
    if not rest or os.path.isfile(cwd / command):
        return True
    return not (shutil.which(cwd / first if "/" in first else first) or first.startswith(("'", '"')))


def _words(given: object, key: str) -> list[Any]:
    try:
        words = shlex.split(given) if isinstance(given, str) else given
    except ValueError as error:
        raise AiaError(f"bad {key}: {error}.") from None
    if not isinstance(words, list) or any(isinstance(word, list | dict | None) for word in words):
        raise AiaError(f"bad {key}: expected a list of texts.")
    return words


def _over_http(name: str, entry: Mapping[str, Any], url: str, expand: _Expand) -> Definition:
    url = expand(url)
    try:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError
    except ValueError:
        raise AiaError("bad url: expected an address that starts with http:// or https://.") from None
    headers = {key: expand(value).strip() for key, value in _typed(entry, "headers", dict).items()}
    if token := expand(_typed(entry, "bearer_token", str) or "").strip():
        headers = {key: value for key, value in headers.items() if key.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {token.removeprefix('Bearer ')}"
    for key, value in headers.items():
        if not (key + value).isascii() or not (key + value).isprintable():
            raise AiaError(f"the header {key} holds a line break or a character outside ASCII.")
    kind = entry.get("type") or entry.get("transport") or address.path.rstrip("/").rpartition("/")[2]
    has_credentials = address.username or "authorization" in map(str.lower, headers)
    oauth = (
        None
        if has_credentials
        else _oauth(_typed(entry, "oauth", dict) if entry.get("oauth") else {}, expand)
    )
    return Definition(name, url=url, headers=headers, sse=str(kind).lower() == "sse", oauth=oauth)


def _oauth(given: Mapping[str, Any], expand: _Expand) -> OAuth:
    given = {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower(): value for key, value in given.items()}
    for key in given.keys() - OAuth._fields:
        raise AiaError(f"bad oauth: unknown key '{key}'.{did_you_mean(key, OAuth._fields)}")
    if given.get("grant") not in (None, "authorization_code", "client_credentials"):
        raise AiaError("bad oauth: the grant is authorization_code or client_credentials.")
    scopes = " ".join(map(expand, _typed(given, "scopes", list))).split()
    texts = {key: expand(value) for key, value in given.items() if value and key != "scopes"}
    return OAuth(scopes=tuple(scopes), **texts)


def _expanded(
    working_folder: Callable[[], Path], value: object, left_to_server: Mapping[str, str] = {}
) -> str:
    """The value with `$NAME`, `${NAME}`, `${NAME:-default}` and a leading `~` filled in."""

    def variable(match: re.Match[str]) -> str:
        name = match["name"] or match["bare"]
        if match["input"]:
            raise AiaError(f"{match[0]} is an editor's prompt. Name a variable instead, as in ${{TOKEN}}.")
        if name in left_to_server:  # a server may read its own variables into its arguments
            return match[0]
        found = str(working_folder()) if name == "PWD" else os.environ.get(name)
        if found is not None or match["default"] is not None:
            return found or match["default"] or ""
        if match["bare"] and not ONLY_A_VARIABLE.fullmatch(match.string):
            return match[0]  # a dollar sign in a password, a pattern or a script
        raise AiaError(f"it needs the variable {name}, which is not set.")

    text = str(value).lower() if isinstance(value, bool) else str(value)
    return _VARIABLE.sub(variable, os.path.expanduser(text) if text.partition("/")[0] == "~" else text)


def _with_options(definition: Definition, entry: Mapping[str, Any]) -> Definition:
    def names(key: str) -> tuple[str, ...]:
        return tuple(map(str, _typed(entry, key, list)))

    timeout = _typed(entry, "timeout", float)
    if timeout is not None and timeout <= 0:
        raise AiaError("bad timeout: expected more than 0.")
    prefix = definition.name if entry.get("prefix") is True else str(entry.get("prefix") or "")
    asks_for_some = isinstance(entry.get("requires_approval"), list)
    return definition._replace(
        timeout=timeout / 1000 if timeout and timeout >= 1000 else timeout,
        prefix=prefix + "_" if prefix[-1:].isalnum() else prefix,
        only=names("only") if "only" in entry else None,
        excepted=names("except"),
        requires_approval=names("requires_approval")
        if asks_for_some
        else _typed(entry, "requires_approval", bool),
        group=_typed(entry, "group", str) or definition.name,
        instructs=_typed(entry, "instructions", bool) is not False,
    )
