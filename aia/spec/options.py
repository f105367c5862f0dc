"""Settings and actions, as plugins declare them."""

from __future__ import annotations

import math
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from aia.base.documents import parse_yaml

if TYPE_CHECKING:
    from aia.engine.session import Session


class Setting(NamedTuple):
    """A value that the user can set: by a flag, a variable, the config file or `/config`."""

    key: str
    """`section.name`, or a bare name for the top level."""
    kind: type
    """One of str, int, float, bool, list, dict and Path. A flag of kind list or dict may be repeated."""
    default: Any
    """A value, or a function that gives one."""
    help: str
    flags: tuple[str, ...] = ()
    negation: str = ""
    """A flag that turns the setting off."""
    metavar: str = ""
    """The name of the flag's value. In square brackets, the flag may stand alone and gives `implied`."""
    env: tuple[str, ...] = ()
    """Variables besides `AIA_SECTION__NAME`."""
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    parse: Callable[[Any], Any] | None = None
    """Refines the value, and must accept its own result. Raises `ValueError` for a bad one."""
    without_secrets: Callable[[Any], Any] | None = None
    """The value as `/config` and `--dump` may show it."""
    complete: Callable[[Session], Iterable[str]] | None = None
    """Values to offer in the shell."""
    in_working_folder: bool = False
    """For a `Path` that may follow the current directory. See `Settings.path` for the others."""
    for_this_run: bool = False
    """Only a flag sets it: it is in no file, variable or listing."""
    implied: str = ""
    whole_values: bool = False
    """For a list: each use of the flag gives one item, whatever commas it holds."""
    saved: bool = False
    """It is saved with a chat, and holds again when that is resumed."""
    for_saving: Callable[[Any], Any] | None = None
    """The value in a form that means the same in any directory."""
    in_folder: Callable[[Any, Path], Any] | None = None
    """For a value that may name files: the value as it is meant by a config or prompt file in that folder."""
    instructs: bool = False
    """It adds to the system prompt, so `/clear --all` turns it off."""
    per_request: bool = False
    """It goes with each request, and `robot.but` or an entry of `models` may give another value."""
    inherited: bool = True
    """Off for one that a child session starts without, such as a file to write to."""
    incidental: bool = False
    """It changes no answer, as with a display or a budget, so the results of a batch outlast a change."""
    reads: str = ""
    """For a list of paths whose content shapes answers: a glob for the files that count in a folder."""

    @property
    def name(self) -> str:
        """The last part of its key."""
        return self.key.rpartition(".")[2]

    @property
    def variables(self) -> tuple[str, ...]:
        return () if self.for_this_run else ("AIA_" + self.key.upper().replace(".", "__"), *self.env)

    def convert(self, raw: Any) -> Any:
        """The typed value for one that was typed or read. Raises `ValueError` with what was expected."""
        value = convert(raw, self.kind)
        if raw is None:
            return value
        if self.choices:
            value = value.lower().removeprefix(":")  # Ruby writes a symbol as :name
            if value not in self.choices:
                raise ValueError(f"expected one of {', '.join(self.choices)}")
        if self.minimum is not None and value < self.minimum:
            raise ValueError(f"expected at least {self.minimum:g}")
        if self.maximum is not None and value > self.maximum:
            raise ValueError(f"expected at most {self.maximum:g}")
        return self.parse(value) if self.parse else value


class Action(NamedTuple):
    """A flag that does one thing and exits, such as a listing."""

    flags: tuple[str, ...]
    help: str
    run: Callable[..., Awaitable[str | int | None] | str | int | None]
    """Gets the session, and the flag's value or ''. It may return text to print, or an exit status."""
    metavar: str = ""
    """Empty if the flag takes no value. In square brackets, the value is optional and may be many words."""
    options: tuple[Setting, ...] = ()
    """Settings whose flags go only with this action. Beside it, they win over other flags of their name."""
    arguments: str = ""
    """Set it, as to `FILES...`, and `run` also gets the command line's other words, as a tuple."""
    takes_input: bool = False
    """Set it, and `run` lastly gets what was piped in, as `Material`."""


def convert(raw: Any, kind: type) -> Any:
    """The value as a setting of that kind would read it. Raises `ValueError` with what was expected."""
    if raw is None:
        return kind() if kind in (list, dict) else None
    return _CONVERTERS[kind](raw)


def _text(raw: Any) -> str:
    if isinstance(raw, list | dict):
        raise ValueError("expected text")
    return str(raw)


def _number(raw: Any) -> float:
    try:
        number = float(str(raw))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("expected a number, with a point for decimals")
    return number


def _whole_number(raw: Any) -> int:
    number = _number(raw)
    if not number.is_integer():
        raise ValueError("expected a whole number")
    return int(number)


def _switch(raw: Any) -> bool:
    word = str(raw).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("expected true or false")
    return word in ("true", "yes", "on", "1")


def _items(raw: Any) -> list[Any]:
    if isinstance(raw, str) and raw.lstrip().startswith("["):
        raw = parse_yaml(raw, "the list")
    if isinstance(raw, str):
        return [item.strip() for item in raw.split(",") if item.strip()]
    return [item for item in raw if item is not None] if isinstance(raw, list | tuple) else [raw]


def _pairs(raw: Any) -> dict[str, Any]:
    if isinstance(raw, str):
        raw = parse_yaml(raw, "the mapping") if raw.lstrip().startswith("{") else _items(raw)
    if isinstance(raw, Mapping):
        return {str(name): value for name, value in raw.items()}
    if not isinstance(raw, list | tuple) or not all(isinstance(pair, str) and "=" in pair for pair in raw):
        raise ValueError("expected name=value")
    return dict(pair.split("=", 1) for pair in raw)


def _path(raw: Any) -> Path | None:
    return None if raw in ("", False) else Path(os.path.expanduser(_text(raw)))


_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    str: _text,
    int: _whole_number,
    float: _number,
    bool: _switch,
    list: _items,
    dict: _pairs,
    Path: _path,
}
KINDS = tuple(_CONVERTERS)
