"""A typed function with a docstring, as a tool."""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Annotated, Any

from aia import (
    AiaError,
    Attachment,
    Material,
    Session,
    Tool,
    ToolResult,
    ToolUse,
    describe,
    in_thread,
    paused,
    resolve,
)


async def function_tool(function: Callable[..., Any]) -> Tool:
    """The function as a tool that checks its arguments. A plain one runs in a thread."""
    # Kept on the function, so that it goes when a reload drops the function.
    notes = vars(function)
    if "aia_arguments" not in notes:
        notes["aia_arguments"] = await _arguments_of(function)
    arguments: _Arguments = notes["aia_arguments"]

    async def run(use: ToolUse) -> Any:
        call = arguments.bind(function, use)
        with _keeping_the_directory():
            if inspect.iscoroutinefunction(function):
                result = call()
            else:
                async with _in_its_turn(use):
                    result = await _in_stoppable_thread(call)
            return _as_data(await resolve(result))

    description = inspect.getdoc(function) or ""
    return Tool(function.__name__, description, arguments.schema, run, notes.get("aia_read_only", False))


_being_read: dict[object, asyncio.Task[_Arguments]] = {}


async def _arguments_of(function: Callable[..., Any]) -> _Arguments:
    """In a thread, as pydantic is slow to import. Robots that ask at once share it, and stay in order."""
    key = (asyncio.get_running_loop(), id(function))
    if key not in _being_read:
        _being_read[key] = asyncio.create_task(in_thread(_Arguments, function))
        _being_read[key].add_done_callback(lambda _: _being_read.pop(key))
    return await asyncio.shield(_being_read[key])


_directories: list[str] = []
"""The working directory from before the first of the calls that are running, once for each."""


@contextmanager
def _keeping_the_directory() -> Iterator[None]:
    """Undoes a tool's `os.chdir`, which would move every relative path of the user's."""
    try:
        _directories.append(_directories[0] if _directories else os.getcwd())
    except OSError:  # it was deleted
        _directories.append("")
    try:
        yield
    finally:
        with suppress(OSError):
            os.chdir(_directories.pop())


@asynccontextmanager
async def _in_its_turn(use: ToolUse) -> AsyncIterator[None]:
    """Functions that change something run one at a time, or two robots' edits of a file would race."""
    async with AsyncExitStack() as held:
        if not use.tool.read_only:
            with paused(use.clock):
                await held.enter_async_context(use.session.state("functions.changing", asyncio.Lock))
        yield


class _Arguments:
    """What the model has to give. A parameter of type `Session` gets the session instead."""

    def __init__(self, function: Callable[..., Any]) -> None:
        import pydantic
        from pydantic.json_schema import GenerateJsonSchema

        class WithoutTitles(GenerateJsonSchema):
            def field_title_should_be_set(self, schema: object) -> bool:
                return False

        parameters = inspect.signature(function, eval_str=True).parameters.values()
        self._parameters = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # The fields go by alias, since pydantic keeps names such as `json` and `schema` for itself.
        fields: dict[str, Any] = {
            f"given_{p.name}": (
                Annotated[Any if p.annotation is p.empty else p.annotation, pydantic.Field(alias=p.name)],
                ... if p.default is p.empty else p.default,
            )
            for p in self._parameters
            if p.annotation is not Session
        }
        config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        try:
            self._model = pydantic.create_model(function.__name__, __config__=config, **fields)
            self.schema = self._model.model_json_schema(schema_generator=WithoutTitles)
        except pydantic.PydanticUserError as error:
            cause = error.message.partition(". ")[0]
            raise AiaError(f"each parameter needs a type that JSON can carry. {cause}.") from None
        self.schema.pop("title", None)

    def bind(self, function: Callable[..., Any], use: ToolUse) -> Callable[[], Any]:
        import pydantic

        try:
            given = self._model.model_validate(use.arguments)
        except pydantic.ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise AiaError(f"Bad arguments. {'; '.join(problems)}") from None
        values = {p.name: getattr(given, f"given_{p.name}", use.session) for p in self._parameters}
        positional = [values.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
        return partial(function, *positional, **values)


def _as_data(result: object) -> Any:
    from pydantic_core import to_jsonable_python

    if isinstance(result, Attachment | Material | ToolResult):
        return result
    if isinstance(result, bytes | bytearray):
        try:
            return result.decode()
        except UnicodeDecodeError:
            return f"[{len(result):,} bytes of binary data, left out]"
    try:
        return to_jsonable_python(result, fallback=str)
    except ValueError as error:
        raise AiaError(f"The tool ran, but its result cannot be written as JSON: {describe(error)}") from None


async def _in_stoppable_thread(call: Callable[[], Any]) -> Any:
    """A cancel or a time-out ends the function at its next line, as Ctrl+C would in a script."""
    lock = threading.Lock()
    running: set[int] = set()
    wanted = True

    def work() -> Any:
        with lock:
            if not wanted:
                return None
            running.add(threading.get_ident())
        try:
            return call()
        finally:
            with lock:
                running.clear()

    try:
        return await in_thread(work)
    finally:
        with lock:
            wanted = False
            for thread in running:
                import ctypes

                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(SystemExit)
                )
