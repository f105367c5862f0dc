"""The workspace's tools, as models see them. Plain schemas spare every run the import of pydantic."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Literal, NamedTuple

from aia import AiaError, Preview, Tool, ToolResult, ToolUse, git_root, in_thread

from . import briefing, house_rules, skills
from .folder import Workspace

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_SECONDS = 3700  # past the longest command
_MOST_WORDS = 50


class _Definition(NamedTuple):
    name: str
    kind: Literal["read", "search", "edit", "execute"]
    function: str
    """`module.function`, which is imported at the first call."""
    description: str
    required: dict[str, type]
    optional: dict[str, type]

    @property
    def read_only(self) -> bool:
        return self.kind in ("read", "search")


_DEFINITIONS = (
    _Definition(
        "read",
        "read",
        "reading.read",
        "Read a file's numbered lines, a document or an image, or list a folder. "
        "`offset` is the first line, from 1, and `limit` at most 2000.",
        {"path": str},
        {"offset": int, "limit": int, "column": int},
    ),
    _Definition(
        "search",
        "search",
        "searching.search",
        "Find the lines that match a Perl-style regex, or with no `pattern` the files. "
        "`glob` narrows them, as in *.py or src/**/*.{ts,tsx}. Ignored and key files only if it names them.",
        {},
        {"pattern": str, "glob": str},
    ),
    _Definition(
        "git",
        "read",
        "history.history",
        "`command` is status, log, show (one commit with its diff) or diff (changes since the last commit). "
        "`revision` is such as HEAD~2 or main...HEAD.",
        {"command": str},
        {"revision": str, "path": str},
    ),
    _Definition(
        "edit",
        "edit",
        "editing.edit",
        "Replace `old` with `new` in a file. `old` must be there exactly once, unless `replace_all`: "
        "copy it with its white space, and without line numbers.",
        {"path": str, "old": str, "new": str},
        {"replace_all": bool},
    ),
    _Definition(
        "write",
        "edit",
        "editing.write",
        "Create a file with its folders, or replace one that you have read. To change a part, use edit.",
        {"path": str, "content": str},
        {},
    ),
    _Definition(
        "run",
        "execute",
        "running.run",
        "Run a shell command in the workspace, with no input. "
        "`timeout` is in seconds, 120 by default. Whatever it leaves in the background is ended.",
        {"command": str},
        {"timeout": float},
    ),
    _Definition(
        "skill",
        "read",
        "skills.load",
        "Load one of the listed skills, before a task that it describes.",
        {"name": str},
        {},
    ),
)
_IN_THE_SANDBOX = " It has no network, and can write only in /tmp and the workspace, but not in .git."


class _Call:
    """What runs one tool in one workspace."""

    def __init__(self, definition: _Definition, workspace: Workspace) -> None:
        self.definition = definition
        self.workspace = workspace

    async def __call__(self, use: ToolUse) -> ToolResult:
        arguments = self.checked(use.arguments)
        module, _, name = self.definition.function.partition(".")
        function = getattr(import_module(f".{module}", __package__), name)
        if name == "run":
            arguments["use"] = use
        result = await _called(function, self.workspace, arguments)
        return await self._with_new_rules(use, ToolResult(result) if isinstance(result, str) else result)

    async def preview(self, use: ToolUse) -> Preview | None:
        from . import previews

        name = self.definition.name
        arguments = self.checked(use.arguments)
        if name in ("git", "skill"):
            return None
        if name == "read" and skills.lets_read(self.workspace, arguments["path"], use.conversation):
            return Preview()
        shown: Preview = await _called(getattr(previews, name), self.workspace, arguments)
        if name == "run" and shown.needs_approval:
            from .record import record_of

            await record_of(use.session).name_the_unkept(self.workspace)
        return shown

    async def _with_new_rules(self, use: ToolUse, result: ToolResult) -> ToolResult:
        """They come first, where the limit on a result's length cannot cut them."""
        touched = self._touched(use.arguments)
        rules = await in_thread(house_rules.for_paths, self.workspace, touched) if touched else []
        if not (new := briefing.unheard(self.workspace, use, rules)):
            return result
        pinned = "\n".join(["[Rules for these files, which you must follow too]", *new])
        summary = result.summary or result.text.strip().partition("\n")[0]
        return result._replace(text=f"{pinned}\n\n{result.text}", pinned=pinned, summary=summary)

    def _touched(self, arguments: dict[str, Any]) -> list[str]:
        """The paths that a call names. A command names those of its words that exist."""
        if self.definition.name == "run":
            words = re.findall(r"[\w./@+-]+", arguments["command"])[:_MOST_WORDS]
            return [word for word in words if os.path.exists(self.workspace.folder / word)]
        return [arguments["path"]] if self.definition.name in ("read", "edit", "write") else []

    def checked(self, given: dict[str, Any]) -> dict[str, Any]:
        name, _, _, _, required, optional = self.definition
        types = required | optional
        arguments = {key: value for key, value in given.items() if value is not None}
        if not required.keys() <= arguments.keys() <= types.keys():
            wants = {"needs": required, "may take": optional}
            told = ", and ".join(f"{verb} {', '.join(keys)}" for verb, keys in wants.items() if keys)
            raise AiaError(f"Bad arguments. {name} {told}.")
        return {key: _as_type(key, value, types[key]) for key, value in arguments.items()}


async def _called(function: Callable[..., Any], workspace: Workspace, arguments: dict[str, Any]) -> Any:
    call = partial(function, workspace, **arguments)
    return await (call() if inspect.iscoroutinefunction(function) else in_thread(call))


def _as_type(name: str, value: Any, wanted: type) -> Any:
    try:
        if wanted is str and not isinstance(value, str):
            raise TypeError
        return {"true": True, "false": False}[str(value).lower()] if wanted is bool else wanted(value)
    except (TypeError, ValueError, KeyError, OverflowError):
        raise AiaError(f"Bad arguments. {name} must be of type {_TYPES[wanted]}.") from None


def tools_of(workspace: Workspace) -> list[Tool]:
    is_of_use = {
        "git": not workspace.is_copy and git_root(workspace.folder),
        "skill": skills.known(workspace),
    }
    return [_tool(each, workspace) for each in _DEFINITIONS if is_of_use.get(each.name, True)]


def _tool(definition: _Definition, workspace: Workspace) -> Tool:
    types = definition.required | definition.optional
    properties = {name: {"type": _TYPES[each]} for name, each in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(definition.required)}
    is_enclosed = definition.name == "run" and workspace.sandboxed
    return Tool(
        definition.name,
        definition.description + _IN_THE_SANDBOX * is_enclosed,
        schema,
        _Call(definition, workspace),
        read_only=definition.read_only,
        source="workspace",
        requires_approval=not (definition.read_only or workspace.sandboxed),
        timeout=_SECONDS,
        exclusive=not (definition.read_only or workspace.is_copy),
        kind=definition.kind,
    )
