"""Numbers, switches and lists that print as they were written: `3.10`, `007`, `no`."""

from __future__ import annotations

from typing import Any


class Written:
    text: str

    def __str__(self) -> str:
        return self.text


class _Integer(Written, int):
    pass


class _Float(Written, float):
    pass


class _List(Written, list[Any]):
    pass


class _Hash(Written, dict[Any, Any]):
    pass


class Switch(Written, int):
    """Stands in for `bool`, which has no subclasses."""


_CLASSES: dict[type, type] = {bool: Switch, int: _Integer, float: _Float, list: _List, dict: _Hash}


def as_written(value: Any, text: str) -> Any:
    """The value, in a form that prints as `text`."""
    usual = str(value).lower() if isinstance(value, bool) else str(value)
    if text == usual:
        return value
    if type(value) not in _CLASSES:
        return text
    written = _CLASSES[type(value)](value)
    written.text = text
    return written


def plain(value: Any) -> Any:
    """The value without its spelling."""
    return next((kind(value) for kind, written in _CLASSES.items() if type(value) is written), value)
