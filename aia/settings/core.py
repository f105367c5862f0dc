"""The settings that the kernel itself reads. Plugins declare all the others."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aia.base.errors import did_you_mean
from aia.base.paths import anchored, config_dir
from aia.spec.options import Setting
from aia.spec.services import Router

if TYPE_CHECKING:
    from aia.engine.session import Session

MODEL_FIELDS = ("name", "role", "instructions")
_BAD_ENTRY = "expected MODEL or MODEL=ROLE, with commas between several"


def _model_list(entries: list[Any]) -> list[dict[str, Any]]:
    return [_model_entry(entry) for entry in entries]


def _model_entry(given: Any) -> dict[str, Any]:
    """An entry of `models` as a mapping. Fields beyond `MODEL_FIELDS` are settings for that model alone."""
    if isinstance(given, list):
        raise ValueError(_BAD_ENTRY)
    if not isinstance(given, dict):
        name, sign, role = str(given).partition("=")
        if sign and not role.strip():
            raise ValueError(_BAD_ENTRY)
        given = {"name": name, "role": role}
    entry = {str(field): value for field, value in given.items() if value not in (None, "")}
    for field in entry.keys() - MODEL_FIELDS:
        if near := did_you_mean(field, MODEL_FIELDS):
            raise ValueError(f"there is no field '{field}'.{near.rstrip('?')}")
    for field in entry.keys() & MODEL_FIELDS:
        entry[field] = str(entry[field]).strip()
    name = entry.get("name", "")
    stem = name.partition("/")[0]  # what follows may be a folder's name
    if not name or " " in stem or "," in stem or not (name + entry.get("role", "")).isprintable():
        raise ValueError(_BAD_ENTRY)
    return entry


def _with_roles_anchored(entries: list[dict[str, Any]], folder: Path | None = None) -> list[dict[str, Any]]:
    return [each | {"role": anchored(each["role"], folder)} if "role" in each else each for each in entries]


def _mode_names(session: Session) -> list[str]:
    return [mode.name for mode in session.registry.modes.values() if mode.listed]


def _model_names(session: Session) -> Sequence[str]:
    catalogue = session.service(Router)
    return catalogue.names(session) if catalogue else ()


def _sampling(name: str, help: str, low: float, high: float | None, *short: str) -> Setting:
    flags = (*short, "--" + name.replace("_", "-"))
    setting = Setting(f"llm.{name}", type(low), None, help, flags, metavar="N", per_request=True)
    return setting._replace(minimum=low, maximum=high)


def _switch(key: str, default: bool, help: str, **traits: Any) -> Setting:
    name = key.rpartition(".")[2]
    return Setting(key, bool, default, help, (f"--{name}",), f"--no-{name}", **traits)


def _limit(name: str, default: float, help: str, minimum: float = 1) -> Setting:
    return Setting(f"limits.{name}", type(default), default, help, minimum=minimum, incidental=True)


SAMPLING = (
    _sampling("temperature", "Randomness of answers, 0 to 2", 0.0, 2.0, "-t"),
    _sampling("top_p", "Nucleus sampling, 0 to 1", 0.0, 1.0),
    _sampling("frequency_penalty", "Penalty on frequent tokens, -2 to 2", -2.0, 2.0),
    _sampling("presence_penalty", "Penalty on tokens already used, -2 to 2", -2.0, 2.0),
    _sampling("max_tokens", "Longest answer, in tokens", 1, None),
)

KERNEL_SETTINGS = (
    _switch("flags.chat", False, "Hold a conversation", inherited=False),
    Setting(
        "script",
        str,
        None,
        "Take each line of FILE (or -) as if typed in a chat",
        ("--script",),
        metavar="FILE",
        for_this_run=True,
    ),
    Setting(
        "models",
        list,
        [],
        "The models that answer: MODEL[=ROLE], with commas between several",
        ("-m", "--model"),
        metavar="LIST",
        env=("AIA_MODEL",),
        aliases=("model",),
        parse=_model_list,
        for_saving=_with_roles_anchored,
        in_folder=_with_roles_anchored,
        complete=_model_names,
        saved=True,
    ),
    Setting(
        "mode", str, None, "Apply a mode to every message", ("--mode",), metavar="NAME", complete=_mode_names
    ),
    Setting(
        "prompts.system_prompt",
        str,
        None,
        "Instructions for every robot",
        ("--system-prompt",),
        saved=True,
        instructs=True,
    ),
    *SAMPLING,
    _switch("flags.thinking", False, "Show the model's reasoning", per_request=True),
    _switch("output.markdown", True, "Render answers on a terminal", incidental=True),
    _switch("flags.save", True, "Save chats and the input history", incidental=True),
    _switch("flags.shell", True, "Expand $(command) and $VAR, and run shell lines; --shell does so unasked"),
    Setting("flags.debug", bool, False, "Show tracebacks and warnings", ("-d", "--debug"), incidental=True),
    Setting(
        "paths.plugins_dir",
        Path,
        lambda: config_dir() / "plugins",
        "The watched directory of drop-in plugins",
        env=("AIA_PLUGINS_DIR",),
    ),
    Setting("plugins.disabled", list, [], "Plugins that are not loaded"),
    Setting("plugins.required", list, [], "Plugins without which nothing is sent"),
    _limit("input_mb", 20.0, "Largest file, pipe, page or command output, in MB", 0.000001),
    _limit("command_seconds", 30.0, "Longest run of a command whose output is taken", 0.01),
    _limit("requests_in_flight", 32, "Requests at once; more wait their turn"),
    _limit("retries", 4, "Further tries after a passing failure", 0),
    _limit("retry_seconds", 120.0, "Longest wait for further tries, as under a rate limit", 0),
    _limit("first_word_seconds", 600.0, "Longest silence before an answer starts", 0.01),
    _limit("stall_seconds", 300.0, "Longest silence within an answer", 0.01),
    _limit("tool_rounds", 25, "Rounds of tool calls for one answer"),
    _limit("tool_seconds", 120.0, "Longest run of a tool that sets no time-out of its own", 0.01),
    _limit("tool_result_chars", 100_000, "Most characters of a tool's result that a model gets"),
)
