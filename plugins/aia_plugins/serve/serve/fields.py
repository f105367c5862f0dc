"""The JSON objects of a client's request, read so that no field can be dropped unnoticed."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeVar

from aia import shorten

from .refusals import Refusal, unsupported

T = TypeVar("T")
Json = dict[str, Any]

_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false", int: "an integer"}


class Fields:
    """One object. It notes which fields were read, so that `refuse_unread` can name any other."""

    def __init__(self, data: object, ignored: Collection[str], path: str = "") -> None:
        self.path = path
        self._data = checked(data, dict, path)
        self._ignored = ignored
        self._unread = dict.fromkeys(self._data)
        self._inner: list[Fields] = []

    def value(self, name: str) -> Any:
        """A field of any type, or `None`."""
        self._unread.pop(name, None)
        return None if name in self._ignored else self._data.get(name)

    def get(self, name: str, kind: type[T]) -> T:
        """A field of this type. If it is missing, the type's empty value."""
        value = self.value(name)
        return kind() if value is None else checked(value, kind, self.path_of(name))

    def required(self, name: str) -> str:
        if not (text := self.get(name, str)):
            raise Refusal(400, f"`{self.path_of(name)}` is missing.", param=self.path_of(name))
        return text

    def object(self, name: str) -> Fields:
        return self._open(self.get(name, dict), self.path_of(name))

    def objects(self, name: str) -> list[Fields]:
        path = self.path_of(name)
        return [self._open(each, f"{path}[{at}]") for at, each in enumerate(self.get(name, list))]

    def only(self, name: str, *values: Any) -> None:
        """Refuses the field unless it is missing, or has one of the values that AIA honours."""
        if self.value(name) not in (None, *values):
            raise unsupported(self.path_of(name))

    def accept(self, *names: str) -> None:
        """Lets fields pass that ask nothing of the answer."""
        for name in names:
            self.value(name)

    def refuse_unread(self) -> None:
        for name in list(self._unread):
            self.only(name, "", [])
        for inner in self._inner:
            inner.refuse_unread()

    def path_of(self, name: str) -> str:
        return f"{self.path}.{shorten(name)}".removeprefix(".")

    def _open(self, data: Any, path: str) -> Fields:
        self._inner.append(Fields(data, self._ignored, path))
        return self._inner[-1]


def checked(value: object, kind: type[T], path: str) -> T:
    if type(value) is not kind:
        name = f"`{path}`" if path else "The body"
        raise Refusal(400, f"{name} must be {_KINDS[kind]}.", param=path or None)
    return value
