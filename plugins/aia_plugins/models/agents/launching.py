"""An agent's process, and the variables that it gets."""

from __future__ import annotations

import asyncio
import json
import os
import re
import signal
import tomllib
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from aia import Model, ProviderError, Session, process_group

from .installed import program_of, recipe_of, search_path
from .recipes import Recipe

# Only what is listed goes through, so no provider's key or address can, whatever its name.
_INHERITED = re.compile(
    r"HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\w+|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    r"|(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|NVM_DIR|VOLTA_HOME|(ASDF|MISE)_DATA_DIR"
)

_SECONDS_TO_END = 0.5


class Launch(NamedTuple):
    """All that decides how an agent's process starts. One process can serve equal launches."""

    name: str
    recipe: Recipe
    command: tuple[str, ...]
    env: Mapping[str, str]


def launch_of(session: Session, model: Model) -> Launch:
    recipe = recipe_of(session, model)
    name = f"agent/{model.id.partition('/')[0]}"
    command = (program_of(recipe, name), *recipe.command[1:], *recipe.arguments)
    env = {key: value for key, value in os.environ.items() if _INHERITED.fullmatch(key)}
    env |= {key: os.environ[key] for key in recipe.inherits if key in os.environ}
    env["PATH"] = search_path()
    for key, value in recipe.user_env.items():
        env[key] = _filled_in(value, name)
        session.secrets.consider(key, env[key])
    env |= recipe.env
    _spare_loopback(env)
    if recipe.codex_config:
        own_servers = {server: {"enabled": False} for server in _codex_servers(env)}
        env["CODEX_CONFIG"] = json.dumps({**recipe.codex_config, "mcp_servers": own_servers})
    return Launch(name, recipe, command, env)


def _filled_in(value: str, name: str) -> str:
    try:
        return re.sub(r"\$\{(\w+)\}", lambda mention: os.environ[mention[1]], value)
    except KeyError as error:
        raise ProviderError(f"{name} needs the variable {error.args[0]}, which is not set.") from None


def _spare_loopback(env: dict[str, str]) -> None:
    """Keeps the lent tools' traffic away from a proxy."""
    exempt = env.get("no_proxy") or env.get("NO_PROXY")
    if exempt != "*":
        env["no_proxy"] = env["NO_PROXY"] = f"{exempt},127.0.0.1" if exempt else "127.0.0.1"


def _codex_servers(env: Mapping[str, str]) -> list[str]:
    """The names of the user's own MCP servers. Codex has no switch for all of them."""
    names = []
    home = Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
    for file in (Path("/etc/codex/config.toml"), home / "config.toml"):
        try:
            names += tomllib.loads(file.read_text(encoding="utf-8-sig")).get("mcp_servers", {})
        except FileNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise ProviderError(f"Cannot read {file}, to turn off its MCP servers: {error}") from None
    return names


@asynccontextmanager
async def watched_process(
    launch: Launch, arguments: Sequence[str], folder: Path, log: IO[bytes]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """The agent's process. Nothing that it starts outlasts the block, or AIA."""
    async with process_group(
        [*launch.command, *arguments],
        launch.name,
        always_end=True,
        cwd=folder,
        env=launch.env,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=log,
    ) as process:
        yield process
        assert process.stdin
        process.stdin.close()
        with suppress(ProcessLookupError, PermissionError, TimeoutError):
            os.killpg(process.pid, signal.SIGTERM)
            await asyncio.wait_for(process.wait(), _SECONDS_TO_END)
