"""The tools of --serve-mcp: one to ask any model or crew, one for each mode, and those that plugins add."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from aia import AiaError, Material, Mode, ServedTool, Session, Tool, ToolUse, TurnEvent, did_you_mean, shorten

from . import offers

_ASK = "Ask another AI model, or several side by side, for an answer or a second opinion."
_PROMPT = {"type": "string", "description": "The question or task, with all the context that it needs"}
_TAKES_A_PROMPT = {"type": "object", "properties": {"prompt": _PROMPT}, "required": ["prompt"]}


def served_tools(server: Session) -> dict[str, Tool]:
    """Each tool by its name. All of them take `models`."""
    about = _what_the_models_have(server)
    tools = {"ask": Tool("ask", f"{_ASK} {about}", _TAKES_A_PROMPT, _ask, read_only=True)}
    for mode in offers.served_modes(server).values():
        name = "ask_mode" if mode.name == "ask" else re.sub(r"[^A-Za-z0-9_-]", "_", mode.name)
        description = f"{_what_a_mode_does(mode)} {about}"
        run = partial(_ask, mode=mode.name)
        tools[name] = Tool(name, description, _TAKES_A_PROMPT, run, read_only=not mode.changes_files)
    for added in server.services(ServedTool):
        tools.pop(added.name, None)
        if tool := added.tool(server):
            tools[tool.name] = tool
    models = _models_argument(server)
    return {name: _with_argument(tool, "models", models) for name, tool in tools.items()}


async def call(
    server: Session,
    name: str,
    arguments: dict[str, Any],
    hear: Callable[[TurnEvent], None],
    tell: offers.Tell,
) -> Any:
    """Runs a tool in a conversation of its own, with the crew that `models` names."""
    tools = served_tools(server)
    if name not in tools:
        raise AiaError(f"There is no tool '{shorten(name)}'.{did_you_mean(name, tools)}")
    tool = tools[name]
    server.inputs.check_size(len(json.dumps(arguments, ensure_ascii=False)), "The call")
    given = {key: value for key, value in arguments.items() if value is not None}
    if problem := best_match(validator_for(tool.parameters)(tool.parameters).iter_errors(given)):
        raise AiaError(f"Bad arguments at {problem.json_path}: {shorten(problem.message, 200)}.")
    models = given.pop("models", "")
    if tool.run is _ask:  # there the name may also choose a mode, as it does over HTTP
        offer = offers.offer_for(server, models or offers.OWN_CREW)
        tool = tool._replace(run=partial(_ask, mode=offer.mode))
    else:
        offer = offers.mode_offer(server, None, models)
    async with offers.conversation(server, offer, {}, tell) as session:
        with session.subscribe(hear):
            return await tool.run(ToolUse(session, "", tool, given))


async def _ask(use: ToolUse, mode: str | None = None) -> str:
    return await use.session.ask(Material(use.arguments["prompt"]), mode=mode)


def _what_a_mode_does(mode: Mode) -> str:
    what = f"Put a question to other AI models, and get the outcome of this method: {mode.help.rstrip('.')}."
    return f"{what} Here it runs without its arguments, {mode.usage}." if mode.usage else what


def _what_the_models_have(server: Session) -> str:
    sentences = ["The models know nothing of your conversation or of earlier calls."]
    if offers.has_workspace(server):
        sentences.append(f"They can read and search the files in {server.folder}, so paths will do.")
    elif not server.settings["serve.tools"]:
        sentences.append("They cannot read files, so put the text or code in the prompt.")
    if named := server.settings["serve.tools"]:
        sentences.append(f"They can use these tools: {', '.join(map(str, named))}.")
    return " ".join([*sentences, "A call costs tokens, and can take minutes."])


def _models_argument(server: Session) -> dict[str, str]:
    own = ",".join(entry["name"] for entry in server.settings["models"]) or "the user's default model"
    description = f"Models, with commas between them, as in `gpt,sonnet`. Leave it out to use {own}."
    if named := ", ".join(server.settings["serve.models"]):
        description += f" It can also be one of the user's own setups: {named}."
    return {"type": "string", "description": description}


def _with_argument(tool: Tool, name: str, schema: dict[str, str]) -> Tool:
    properties = {**tool.parameters.get("properties", {}), name: schema}
    parameters = {"type": "object", "additionalProperties": False, **tool.parameters}
    return tool._replace(parameters=parameters | {"properties": properties})
