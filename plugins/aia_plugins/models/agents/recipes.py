"""How each agent is started with its own tools off, and how to read what it says. A recipe is data."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from aia import AiaError, Session, did_you_mean

SERVER = "lent"
"""The MCP server's name. Not `aia`, which is what users call `--serve-mcp` in an agent's own config."""

Sign = Mapping[str, str]
"""Marks a message: for each dotted path in it, a pattern that the value there matches."""


class Recipe(NamedTuple):
    """One kind of agent. The defaults are for one that AIA knows nothing of."""

    command: tuple[str, ...]
    arguments: tuple[str, ...] = ()
    """They follow the user's own command too."""
    package: str = ""
    """The npm package that has the command."""
    sign_in: str = "Sign in with the agent itself"
    keeps_chats: bool = True
    env: Mapping[str, str] = {}
    user_env: Mapping[str, str] = {}
    """From the config file. `${NAME}` stands for a variable of AIA's."""
    inherits: tuple[str, ...] = ()
    """Its own variables, which are neither keys nor addresses."""
    codex_config: Mapping[str, Any] = {}
    """Goes in `CODEX_CONFIG`, with each of the user's own MCP servers turned off."""
    policy: str = ""
    """The start of a file for `--policy`, which then has `policy_rule` for each lent tool."""
    policy_rule: str = ""
    session_meta: Mapping[str, Any] = {}
    wants_title: bool = False
    """Without one, it would spend a request on naming each session."""
    connects_at_once: bool = False
    """It lists the lent tools as a session opens, so one that has not is given no prompt."""
    reports_dollars: bool = False
    allowed_calls: tuple[Sign, ...] = (
        {"title": rf"(mcp[_.]+)?{SERVER}(_+|[./]|: )[\w-]+|[\w-]+ \({SERVER} MCP Server\)"},
    )
    """Calls of the lent tools, and of any own tool that can neither read nor act."""
    own_rounds: tuple[Sign, ...] = ({"update.status": "failed"},)
    """Comes with each round of calls that never reach AIA, such as those of a tool that was not lent."""
    retries: tuple[Sign, ...] = ()
    """It is trying a request again. The last value is the reason."""
    failures: tuple[Sign, ...] = ()
    """The text that follows is an error, and no answer."""


_CODEX_FEATURES = """
    apps browser_use computer_use goals hooks image_generation model_catalog_lookup multi_agent
    multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool tool_suggest unified_exec view_image
"""

BUILT_IN = {
    "claude": Recipe(
        command=("claude-agent-acp",),
        package="@agentclientprotocol/claude-agent-acp",
        sign_in="Run `claude`, and sign in with /login",
        keeps_chats=False,
        env={
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",  # it would add a second reply to a cut one
            "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
            "MAX_MCP_OUTPUT_TOKENS": "500000",  # AIA has a limit of its own
            "MCP_TOOL_TIMEOUT": "86400000",  # an approval may take any time
        },
        inherits=("CLAUDE_CONFIG_DIR",),
        session_meta={
            "claudeCode": {
                "options": {
                    "tools": [],
                    "allowedTools": [f"mcp__{SERVER}"],
                    "settingSources": ["user"],
                    "strictMcpConfig": True,
                    "verbatimPrompts": True,  # or it reads any @path in the text
                    "persistSession": False,
                    "title": "AIA",
                },
                "emitRawSDKMessages": [{"type": "system", "subtype": "api_retry"}, {"type": "assistant"}],
            }
        },
        connects_at_once=True,
        reports_dollars=True,
        allowed_calls=({"_meta.claudeCode.toolName": rf"mcp__{SERVER}__.+"},),
        retries=({"message.subtype": "api_retry", "message.error": ".*"},),
        failures=({"message.type": "assistant", "message.error": ".+"},),
    ),
    "codex": Recipe(
        command=("codex-acp",),
        package="@agentclientprotocol/codex-acp",
        sign_in="Run `codex login`",
        env={"INITIAL_AGENT_MODE": "read-only"},
        inherits=("CODEX_HOME",),
        codex_config={
            "web_search": "disabled",
            "agents": {"enabled": False},
            "features": dict.fromkeys(_CODEX_FEATURES.split(), False),
            "tool_output_token_limit": 500_000,
        },
        wants_title=True,
        connects_at_once=True,
        allowed_calls=(
            {"rawInput.server": SERVER},
            {"rawInput.server": "codex", "rawInput.tool": "list_mcp_resource(s|_templates)"},
        ),
        own_rounds=({"update.sessionUpdate": "usage_update"},),  # it tells nothing of a script that fails
        retries=(
            {
                "update._meta.codex.error.willRetry": "True",
                "update._meta.codex.error.additionalDetails": ".*",
            },
        ),
        failures=({"update._meta.codex.threadStatus.type": "systemError"},),
    ),
    "gemini": Recipe(
        command=("gemini",),
        arguments=("--acp", "--allowed-mcp-server-names", SERVER, "-e", "none", "--skip-trust"),
        package="@google/gemini-cli",
        sign_in="Run `gemini`, and sign in with /auth",
        inherits=("GEMINI_CLI_HOME", "GOOGLE_CLOUD_PROJECT"),
        policy='[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n',
        policy_rule=f'[[rule]]\ntoolName = "mcp_{SERVER}_{{tool}}"\ndecision = "allow"\npriority = 999\n',
        connects_at_once=True,
        allowed_calls=({"toolCallId": f"mcp_{SERVER}_.+"},),
        retries=(
            {"update.sessionUpdate": "agent_thought_chunk", "update.content.text": r"\[Retry \d+/\d+\] .*"},
            {"update._meta.reset": "True"},
        ),
    ),
}


def found(signs: Iterable[Sign], message: Mapping[str, Any]) -> str | None:
    """The last value of the first sign that the message has, or `None` if it has none."""
    for sign in signs:
        values = [_text_at(path, message) for path in sign]
        pairs = zip(sign.values(), values, strict=True)
        if all(re.fullmatch(pattern, value, re.DOTALL) for pattern, value in pairs):
            return values[-1]
    return None


def _text_at(path: str, value: Any) -> str:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return "" if value is None else str(value)


def recipes(session: Session) -> dict[str, Recipe]:
    """The built-in agents, as the config file amends them, and those that it adds."""
    settings = session.settings
    if settings.source("agents") not in ("default", "file"):
        raise AiaError(
            f"`agents` names programs to run, so only {settings.file} can set it, "
            f"and not the {settings.source('agents')}."
        )
    known = dict(BUILT_IN)
    for name, entry in settings["agents"].items():
        recipe = known.get(name, Recipe(()))
        command = tuple(map(str, entry.get("command", recipe.command)))
        if "/" in command[0]:
            command = (str(settings.path("agents", command[0]).absolute()), *command[1:])
        known[name] = recipe._replace(
            command=command,
            user_env={key: str(value) for key, value in entry.get("env", {}).items()},
            keeps_chats=entry.get("keeps_chats", recipe.keeps_chats),
        )
    return known


_FIELDS = {
    "command": (list, "[PROGRAM, ARG...]"),
    "env": (dict, "`NAME: value` lines"),
    "keeps_chats": (bool, "true or false"),
}


def checked_entries(agents: Mapping[str, Any]) -> Mapping[str, Any]:
    """What is under `agents:` in the config file. Raises `ValueError` for a mistake in it."""
    for name, entry in agents.items():
        if not re.fullmatch(r"[\w.-]+", name):
            raise ValueError(f"expected one word as an agent's name, not '{name}'")
        if not isinstance(entry, dict):
            raise ValueError(f"expected `command: [PROGRAM, ARG...]` under '{name}'")
        for field, value in entry.items():
            if field not in _FIELDS:
                hint = did_you_mean(field, _FIELDS).rstrip("?") or f" It takes {', '.join(_FIELDS)}"
                raise ValueError(f"'{name}' has the unknown field '{field}'.{hint}")
            kind, form = _FIELDS[field]
            if not isinstance(value, kind):
                raise ValueError(f"expected {form} as the {field} of '{name}'")
        if not entry.get("command", name in BUILT_IN):
            raise ValueError(f"expected `command: [PROGRAM, ARG...]` under '{name}'")
        for value in (*entry.get("command", ()), *entry.get("env", {}).values()):
            if isinstance(value, bool) or not isinstance(value, str | int):
                raise ValueError(f"expected text in the command and env of '{name}'; put it in quotes")
    return agents
