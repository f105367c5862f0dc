"""What only the command may do to its process. A program that embeds AIA gets none of it."""

from __future__ import annotations

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any, NoReturn, TextIO

from aia.base import concurrency
from aia.host import importing

_SLOW_SECONDS = 3
_POOL_SECONDS = 0.3
_exit_early_with: list[int] = []
"""Holds the exit status, if threads were still at work when the command ended."""


def prepare() -> None:
    """Sets up the process, before the plugins load."""
    sys.addaudithook(import_parents_first)
    atexit.register(_skip_teardown)  # the first to be registered is the last to run
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        target = stream.fileno() if stream else os.devnull  # the caller may have closed it
        # Under PYTHONUNBUFFERED, Python's own stream drops the rest of a write that a signal cuts short.
        buffered = open(target, "w", buffering=1, encoding="utf-8", errors="replace", closefd=not stream)  # noqa: SIM115
        setattr(sys, name, buffered)


def take_standard_output() -> TextIO:
    """Standard output, for AIA alone. What a plugin, a tool or its child prints goes to standard error."""
    out = sys.stdout
    if not out.isatty():
        out = open(os.dup(out.fileno()), "w", encoding="utf-8", errors="replace")  # noqa: SIM115
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    return out


@contextmanager
def naming_a_slow_plugin(tell: Callable[[str], None]) -> Iterator[None]:
    """While the plugins load: if that takes long, says which file it waits in."""

    def name_it(number: int, frame: FrameType | None) -> None:
        place = ""
        while frame and frame.f_code.co_filename != importing.__file__:
            if frame.f_code.co_name == "<module>":
                place = f"{frame.f_code.co_filename}, line {frame.f_lineno}"
            frame = frame.f_back
        if frame and place:
            tell(f"A plugin is still loading ({place}). The setting plugins.disabled leaves one out.")

    before = signal.signal(signal.SIGALRM, name_it)
    signal.alarm(_SLOW_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def begin_work(*, debug: bool) -> None:
    """Turns garbage collection back on and quiets the libraries, once the plugins are loaded."""
    gc.freeze()
    gc.set_threshold(50_000)  # the libraries that are still to load make no garbage either
    gc.enable()
    if not debug:
        logging.getLogger().addHandler(logging.NullHandler())  # or libraries print their warnings


def leave(status: int, out: TextIO) -> NoReturn:
    """Exits as quickly as is safe."""
    for stream in (out, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and change the status to 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if _has_work_in_threads():
        _exit_early_with.append(status)
        # Python waits for the pools of threads that such work has made, before it runs any exit handler.
        impatience = threading.Timer(_POOL_SECONDS, os._exit, [status])
        impatience.daemon = True
        impatience.start()
        atexit.register(impatience.cancel)
    gc.freeze()  # or the interpreter's exit walks every object
    sys.exit(status)


def _has_work_in_threads() -> bool:
    return any(thread.name == concurrency.__name__ for thread in threading.enumerate())


def _skip_teardown() -> None:
    """The last exit handler. Python can crash if it is torn down under a thread that is in an import."""
    for status in _exit_early_with:
        logging.shutdown()  # its own handler is older, and so would come after this one
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(status)


def import_parents_first(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook: `import a.b` waits for any other thread that is still running `a/__init__.py`.

    Python itself locks `a.b` and goes ahead. Each thread then needs the other's module, and one gets
    it half made: an `ImportError` now and then. It happens between libraries too, as when litellm
    and the prompt templates both load Jinja, so no order of our own imports can prevent it.
    """
    if event != "import":
        return
    name, extension_file, *_ = arguments
    if not extension_file and (parent := name.rpartition(".")[0]):
        try:
            __import__(parent)
        except ModuleNotFoundError as error:  # the import itself names a missing package, at its own line
            if not name.startswith(f"{error.name}."):
                raise
