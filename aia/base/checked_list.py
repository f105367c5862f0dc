"""A list for plugins to add to, which names a wrong item at the line that adds it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self, TypeVar

T = TypeVar("T")


class CheckedList(list[T]):
    def __init__(self, name: str, kind: type[T]) -> None:
        self._name = name
        self._kind = kind

    def append(self, item: T) -> None:
        if not isinstance(item, self._kind):
            raise TypeError(f"{self._name} takes {self._kind.__name__}, not {type(item).__name__}")
        super().append(item)

    def extend(self, items: Iterable[T]) -> None:
        if isinstance(items, str):
            raise TypeError(f"{self._name} would get this text letter by letter. Use append")
        for item in items:
            self.append(item)

    def __iadd__(self, items: Iterable[T]) -> Self:  # type: ignore[override, misc]
        self.extend(items)
        return self
