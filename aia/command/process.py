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
from functools import cache
from types import FrameType
from typing import Any, NoReturn, TextIO

from aia.base import concurrency
from aia.host import importing

_SLOW_SECONDS = 3


def prepare() -> None:
    """Comes before the plugins load."""
    gc.disable()  # starting makes many objects and no garbage
    wait_for_parent_packages()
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
    """Comes once the plugins are loaded."""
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
    # Python can crash if it is torn down under a thread that still works, above all in an import.
    if any(thread.name == concurrency.__name__ for thread in threading.enumerate()):
        atexit._run_exitfuncs()
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # or the interpreter's exit walks every object
    sys.exit(status)


@cache
def wait_for_parent_packages() -> None:
    """From now on, importing `a.b` waits for any other thread that is still running `a/__init__.py`.

    Python itself locks `a.b` and goes ahead. Each thread then needs the other's module, and one gets
    it half made: an `ImportError` now and then. It happens between libraries too, as when litellm
    and the prompt templates both load Jinja, so no order of our own imports can prevent it.
    """
    machinery: Any = sys.modules["_frozen_importlib"]
    find_and_load = machinery._find_and_load

    def parents_first(name: str, *rest: Any, **named: Any) -> Any:
        if name not in sys.modules and (parent := name.rpartition(".")[0]):
            __import__(parent)
        return find_and_load(name, *rest, **named)

    machinery._find_and_load = parents_first
