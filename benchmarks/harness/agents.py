"""AIA and three other coding agents: how each is set up, and how its model reads, edits and runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from . import peers

Call = tuple[str, dict[str, Any]]
MODEL = "scripted"


class Agent(NamedTuple):
    command: list[str]
    """It lets every call run unasked, and takes the task as one more argument."""
    config_file: str
    config: Callable[[str, int], str]
    """From the server's address and the model's window."""
    read: Callable[[Path], Call]
    edit: Callable[[Path, str, str], Call]
    run: Callable[[str], Call]
    asks_for_summary: str = ""
    """Words of that request, if it has tools like any other."""


def _aia_config(url: str, window: int) -> str:
    return json.dumps({"model_info": {f"openai/{MODEL}": {"context": window}}})


def _pi_config(url: str, window: int) -> str:
    models = [{"id": MODEL, "contextWindow": window, "maxTokens": 4096}]
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "dummy", "models": models}
    return json.dumps({"providers": {"standin": provider}})


def _codex_config(url: str, window: int) -> str:
    return f"""
model = "{MODEL}"
model_provider = "standin"
model_context_window = {window}
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.standin]
name = "standin"
base_url = "{url}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


def _opencode_config(url: str, window: int) -> str:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "dummy"},
        "models": {MODEL: {"limit": {"context": window, "output": 4096}}},
    }
    return json.dumps({"provider": {"standin": provider}, "autoupdate": False, "share": "disabled"})


def _codex_run(command: str) -> Call:
    return "exec_command", {"cmd": command}


def _codex_edit(path: Path, old: str, new: str) -> Call:
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
    return _codex_run(f"apply_patch <<'END'\n{patch}\nEND")


QUIET = {"PI_OFFLINE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}
"""Variables that keep them from looking for the internet."""

AGENTS = {
    "aia": Agent(
        [str(peers.aia()), "-w", "--tool-approval", "approve", "-m", f"openai/{MODEL}"],
        ".config/aia/aia.yml",
        _aia_config,
        lambda path: ("read", {"path": str(path)}),
        lambda path, old, new: ("edit", {"path": str(path), "old": old, "new": new}),
        lambda command: ("run", {"command": command}),
        "Reply with the notes alone",
    ),
    "pi": Agent(
        ["pi", "--provider", "standin", "--model", MODEL, "-p"],
        ".pi/agent/models.json",
        _pi_config,
        lambda path: ("read", {"path": str(path)}),
        lambda path, old, new: ("edit", {"path": str(path), "edits": [{"oldText": old, "newText": new}]}),
        lambda command: ("bash", {"command": command}),
    ),
    "codex": Agent(
        ["codex", "exec"],
        ".codex/config.toml",
        _codex_config,
        lambda path: _codex_run(f"cat {path}"),
        _codex_edit,
        _codex_run,
        "CONTEXT CHECKPOINT COMPACTION",
    ),
    "opencode": Agent(
        ["opencode", "run", "--model", f"standin/{MODEL}", "--title", "job"],
        ".config/opencode/opencode.json",
        _opencode_config,
        lambda path: ("read", {"filePath": str(path)}),
        lambda path, old, new: ("edit", {"filePath": str(path), "oldString": old, "newString": new}),
        lambda command: ("bash", {"command": command, "description": "Show the file"}),
    ),
}
