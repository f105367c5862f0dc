"""Finds an author's slips in what a hook returns, so that they are named at load."""

from __future__ import annotations

import inspect
import re
from typing import Any

from aia.spec import events
from aia.spec.extensions import Directive, Listener, Mode, Reader
from aia.spec.options import KINDS, Action, Setting
from aia.spec.provider import Provider

_FLAG = re.compile(r"-\w$|--\w[\w-]*$")
_ARGUMENTS = {Directive: ("session", "args"), Mode: ("turn",), Listener: ("session", "event")}


def problem_with(result: Any, kinds: tuple[type, ...]) -> str:
    if type(result) not in (list, tuple) or not all(isinstance(item, kinds) for item in result):
        return f"must return a list of {' or '.join(kind.__name__ for kind in kinds)}"
    return next(filter(None, map(_problem_of_one, result)), "")


def _problem_of_one(item: Any) -> str:
    if isinstance(item, Directive | Mode):
        if isinstance(item.aliases, str):
            return f"gives aliases as text; write ({item.aliases!r},)"
        for name in (item.name, *item.aliases):
            if not isinstance(name, str) or name.split() != [name] or "/" in name:
                return f"gives the name {name!r}; it must be one word, with no slash"
    if isinstance(item, Setting | Action) and not all(map(_FLAG.match, item.flags)):
        return f"gives flags {item.flags!r}; write them like ('-x', '--example')"
    if isinstance(item, Setting) and item.kind not in KINDS:
        return f"gives {item.key} a kind that is not one of {', '.join(kind.__name__ for kind in KINDS)}"
    if isinstance(item, Action):
        return problem_with(item.options, (Setting,))
    if isinstance(item, Reader) and not all(
        each[:1] == "." and each == each.lower() for each in item.suffixes
    ):
        return f"gives the suffixes {item.suffixes!r}; write them like ('.docx',)"
    if isinstance(item, Listener) and isinstance(item.event, str) and hasattr(events, item.event):
        return f"gives the event {item.event} as text; import the class"
    if isinstance(item, Provider) and inspect.isgeneratorfunction(item.stream):
        return f"gives {item.name} a stream that must be written with `async def`"
    if type(item) in _ARGUMENTS and not _takes(item.run, len(_ARGUMENTS[type(item)])):
        kind = type(item)
        return f"gives a {kind.__name__} whose `run` is no function of ({', '.join(_ARGUMENTS[kind])})"
    return ""


def _takes(function: Any, count: int) -> bool:
    if not inspect.isfunction(function):
        return callable(function) and not isinstance(function, type)
    code = function.__code__
    least = code.co_argcount - len(function.__defaults__ or ())
    return least <= count and (count <= code.co_argcount or bool(code.co_flags & inspect.CO_VARARGS))
