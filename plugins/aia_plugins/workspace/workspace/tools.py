"""The workspace's tools, as models see them. Plain schemas spare every run the import of pydantic."""

from __future__ import annotations

import inspect
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from aia import AiaError, Tool, ToolUse, git_root, in_thread

from .folder import Workspace

if TYPE_CHECKING:
    from .previews import Preview

_TYPES = {str: "string", int: "integer", float: "number"}
_SECONDS = 3700  # past the longest command


class _Kind(NamedTuple):
    name: str
    function: str
    """`module.function`, which is imported at the first call."""
    description: str
    required: dict[str, type]
    optional: dict[str, type]
    read_only: bool = False


_KINDS = (
    _Kind(
        "read",
        "reading.read",
        "Read a text file with its lines numbered, or list a folder. "
        "`offset` is the first line, from 1, and `limit` the number of lines, at most 2000.",
        {"path": str},
        {"offset": int, "limit": int},
        read_only=True,
    ),
    _Kind(
        "search",
        "searching.search",
        "Find the lines that match a Perl-style regular expression, as path:line:text. "
        "`glob` narrows the files, as in *.py or src/**/*.{ts,tsx}. "
        "Files that Git ignores or that hold keys are searched only if the glob names them.",
        {"pattern": str},
        {"glob": str},
        read_only=True,
    ),
    _Kind(
        "git",
        "history.history",
        "Look at the Git repository. `command` is status, log, show (one commit with its diff) or diff "
        "(changes since the last commit). `revision` is one such as HEAD~2, or a range such as main...HEAD.",
        {"command": str},
        {"revision": str, "path": str},
        read_only=True,
    ),
    _Kind(
        "edit",
        "editing.edit",
        "Replace `old` with `new` in a file. `old` must be there exactly once: "
        "copy it with its white space, and without line numbers.",
        {"path": str, "old": str, "new": str},
        {},
    ),
    _Kind(
        "write",
        "editing.write",
        "Create a file with its folders, or replace the whole of one. To change a part, use edit.",
        {"path": str, "content": str},
        {},
    ),
    _Kind(
        "run",
        "running.run",
        "Run a shell command in the workspace, with no input, and get its status and output. "
        "`timeout` is in seconds, 120 by default. Whatever it leaves in the background is ended.",
        {"command": str},
        {"timeout": float},
    ),
)


class _Call:
    """What runs one tool in one workspace."""

    def __init__(self, kind: _Kind, workspace: Workspace) -> None:
        self.kind = kind
        self.workspace = workspace

    async def __call__(self, use: ToolUse) -> Any:
        await self.workspace.ready()
        module, _, name = self.kind.function.partition(".")
        function = getattr(import_module(f".{module}", __package__), name)
        call = partial(function, self.workspace, **self.checked(use.arguments))
        return await (call() if inspect.iscoroutinefunction(function) else in_thread(call))

    async def preview(self, use: ToolUse) -> Preview | None:
        from . import previews

        if self.kind.name == "git":
            return None
        await self.workspace.ready()
        function = getattr(previews, self.kind.name)
        call = partial(function, self.workspace, **self.checked(use.arguments))
        shown: Preview = await (call() if inspect.iscoroutinefunction(function) else in_thread(call))
        return shown

    def checked(self, given: dict[str, Any]) -> dict[str, Any]:
        kinds = self.kind.required | self.kind.optional
        arguments = {name: value for name, value in given.items() if value is not None}
        if not self.kind.required.keys() <= arguments.keys() <= kinds.keys():
            others = f", and may take {', '.join(self.kind.optional)}" * bool(self.kind.optional)
            raise AiaError(f"Bad arguments. {self.kind.name} needs {', '.join(self.kind.required)}{others}.")
        return {name: _as_kind(name, value, kinds[name]) for name, value in arguments.items()}


def _as_kind(name: str, value: Any, kind: type) -> Any:
    try:
        if kind is str and not isinstance(value, str):
            raise TypeError
        return kind(value)
    except (TypeError, ValueError):
        raise AiaError(f"Bad arguments. {name} must be of type {_TYPES[kind]}.") from None


def tools_of(workspace: Workspace) -> list[Tool]:
    has_history = not workspace.is_copy and git_root(workspace.folder)
    return [_tool(kind, workspace) for kind in _KINDS if has_history or kind.name != "git"]


def _tool(kind: _Kind, workspace: Workspace) -> Tool:
    properties = {name: {"type": _TYPES[each]} for name, each in (kind.required | kind.optional).items()}
    schema = {"type": "object", "properties": properties, "required": list(kind.required)}
    description = kind.description
    if kind.name == "run" and workspace.sandboxed:
        description += " It has no network, and cannot write outside the workspace or in .git."
    return Tool(
        kind.name,
        description,
        schema,
        _Call(kind, workspace),
        read_only=kind.read_only,
        source="workspace",
        requires_approval=not (kind.read_only or workspace.sandboxed),
        timeout=_SECONDS,
        exclusive=not (kind.read_only or workspace.is_copy),
    )
