"""Tools from the Python files and the plugins' sets that `--tools` names. A changed file is loaded again."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from aia import (
    AiaError,
    Listener,
    Session,
    SessionStarted,
    Setting,
    Tool,
    ToolSource,
    describe,
    did_you_mean,
    hookimpl,
    in_thread,
    resolve,
)

Found = Tool | Callable[..., Any]


class _Files:
    """The source that each file last had, and the tools of its last good version."""

    def __init__(self) -> None:
        self.sources: dict[Path, str] = {}
        self.tools: dict[Path, list[Found]] = {}
        self.failures: dict[Path, AiaError] = {}
        self.checked: list[object] = []
        """The paths that a session last started with."""
        self.loading = asyncio.Lock()
        self.modules: set[str] = set()
        self.reported: set[str] = set()

    async def refresh(self, session: Session, path: Path) -> None:
        """Loads the file if it has changed. Raises for as long as it is broken."""
        source = session.inputs.text(path)
        if source != self.sources.get(path):
            await self._load(session, path, source)
            self.sources[path] = source
        if path in self.failures:
            raise self.failures[path]

    async def _load(self, session: Session, path: Path, source: str) -> None:
        name = f"_aia_tools_{id(self)}_{abs(hash(path))}.{path.stem}"
        self.modules.add(name)
        try:
            tools = await in_thread(_load, name, path, source)
        except Exception as error:
            kept = " Its last good version stays." if path in self.tools else ""
            failure = AiaError(f"Cannot load the tools in {path}: {describe(error).rstrip('.')}.{kept}")
            failure.__cause__ = error
            self.failures[path] = failure
            return
        self.failures.pop(path, None)
        if path in self.tools:
            session.notice(f"Tools reloaded: {path.stem}")
        if not tools:
            session.warn(f"{path} has no tools. A tool is a public function with a docstring.")
        self.tools[path] = tools

    def close(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)


def _load(name: str, path: Path, source: str) -> list[Found]:
    module = sys.modules[name] = ModuleType(name)  # dataclasses and pydantic look a class's module up
    module.__file__ = str(path)
    module.__package__ = ""
    sys.path.append(str(path.parent))  # last, so that its neighbours can be imported and shadow nothing
    try:
        with chdir("."):  # a file that moves to its own folder must not move the user's paths
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except SystemExit as error:
        raise AiaError(f"it exits as it loads, with {error.code!r}") from None
    finally:
        sys.path.remove(str(path.parent))
    if "__all__" in vars(module):
        return [getattr(module, each) for each in module.__all__]
    return [value for key, value in vars(module).items() if key[0] != "_" and _is_tool(value, name)]


def _is_tool(value: object, module: str) -> bool:
    function = getattr(value, "__wrapped__", value)  # under a decorator such as functools.cache
    if isinstance(function, FunctionType):
        return function.__module__ == module and bool(function.__doc__)
    return isinstance(value, Tool)


def _files(session: Session, word: str) -> list[Path]:
    sources = [source.name for source in session.registry.all(ToolSource)]
    if word in sources:
        return []
    path = session.settings.path("tools.paths", word).absolute()
    if os.path.isdir(path):
        if files := sorted(file for file in path.glob("*.py") if file.name[0] not in "_."):
            return files
        raise AiaError(f"There are no Python files in {word} (tools.paths).")
    if not os.path.exists(path):
        raise AiaError(f"There is no file or folder {path} (tools.paths).{did_you_mean(word, sources)}")
    if path.suffix == ".rb":
        raise AiaError(f"{word} is Ruby. Write its tools as Python functions, or serve them over MCP.")
    return [path]


async def _tools(session: Session, *, strict: bool = False) -> list[Found]:
    """Unless `strict`, trouble with one path is reported once, and leaves the others alone."""
    if not session.settings["tools.paths"]:
        return []
    files = session.shared("python_tools", _Files)
    paths: list[Path] = []
    troubles: dict[str, AiaError] = {}
    async with files.loading:
        for word in session.settings["tools.paths"]:
            with _noting(troubles):
                paths += _files(session, str(word))
        for path in paths:
            with _noting(troubles):
                await files.refresh(session, path)
    for text, error in troubles.items():
        if strict:
            raise error
        if text not in files.reported:
            session.report(error)
    files.reported = set(troubles)
    return [tool for path in dict.fromkeys(paths) for tool in files.tools.get(path, ())]


async def _named_sets(session: Session) -> list[Found]:
    tools: list[Found] = []
    for source in session.registry.all(ToolSource):
        if source.on_request and source.name in session.settings["tools.paths"]:
            given = await resolve(source.tools(session)) if callable(source.tools) else source.tools
            tools += [_from_set(each, source.name) for each in given]
    return tools


def _from_set(tool: Found, name: str) -> Found:
    return tool._replace(source=tool.source or name) if isinstance(tool, Tool) else tool


@contextmanager
def _noting(troubles: dict[str, AiaError]) -> Iterator[None]:
    try:
        yield
    except AiaError as error:
        troubles[str(error)] = error


async def _load_at_start(session: Session, _: SessionStarted) -> None:
    files = session.shared("python_tools", _Files)
    if session.settings["tools.paths"] != files.checked:
        await _tools(session, strict=True)
        files.checked = session.settings["tools.paths"]


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("python", _tools), ToolSource("named", _named_sets)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(SessionStarted, _load_at_start)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "tools.paths",
            list,
            [],
            "Python files or folders of tools, and named sets such as task_board and crew",
            ("--tools",),
            metavar="FILES",
            reads="*.py",
        )
    ]
