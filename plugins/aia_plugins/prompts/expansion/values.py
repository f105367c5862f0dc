"""A template's values, and their methods under Ruby's names and with Ruby's results."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any

from aia import did_you_mean

from .blocks import Unsupported
from .budget import Budget
from .written import Switch, Written, plain


class Missing:
    """A name with no value. It may be tested, as in `tone || "neutral"`, but not used."""

    def __init__(self, name: str, known: Iterable[Any]) -> None:
        self.name, self.known = name, known

    def error(self) -> Unsupported:
        near = did_you_mean(self.name, map(str, self.known))
        return Unsupported(f"`{self.name}` has no value.{near}")


class Environment:
    """Ruby's `ENV`. It holds only the variable that is asked for, and cannot be listed."""

    def __init__(self, known: dict[str, str | None] | None = None) -> None:
        self.get = (known or {}).get

    def __repr__(self) -> str:
        return "ENV"


def truthy(value: Any) -> bool:
    if isinstance(value, Switch):
        return bool(value)
    return not (value is None or value is False or isinstance(value, Missing))


def to_text(value: Any) -> str:
    if isinstance(value, str | Written):
        return str(value)
    return "" if value is None else inspect(value)


def inspect(value: Any) -> str:
    match value:
        case Missing():
            raise value.error()
        case None:
            return "nil"
        case bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case list() | tuple():
            return f"[{', '.join(map(inspect, value))}]"
        case dict():
            return "{" + ", ".join(f"{inspect(key)} => {inspect(item)}" for key, item in value.items()) + "}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S %z}".strip()
        case int() | float() | date():
            return str(value)
    raise Unsupported(f"{kind_of(value)} cannot be written out")


def kind_of(value: Any) -> str:
    kinds = {str: "a string", list: "a list", dict: "a hash", int: "a number", float: "a number"}
    return "nil" if value is None else kinds.get(type(plain(value)), "this value")


def numbers(budget: Budget, *bounds: int) -> list[int]:
    span = range(*bounds)
    budget.spend(len(span[: budget.left + 1]))
    return list(span)


def join(budget: Budget, items: Any, separator: str = "") -> str:
    budget.reserve(len(items) * len(separator))
    nested = (join(budget, item, separator) if isinstance(item, list) else to_text(item) for item in items)
    return separator.join(nested)


def _split(budget: Budget, text: str, separator: str = " ") -> list[str]:
    # Cut no further than the budget reaches: the caller's charge for the parts then ends it.
    if not separator:
        return list(text[: budget.left + 1])
    parts = text.split(None if separator == " " else separator, budget.left + 1)
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _lines(budget: Budget, text: str) -> list[str]:
    budget.spend(text.count("\n"))
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _replace(budget: Budget, text: str, old: str, new: str, count: int = -1) -> str:
    budget.reserve(text.count(old) * len(new))
    return text.replace(old, new, count)


def _substitute(count: int) -> Callable[..., str]:
    def substitute(budget: Budget, text: str, old: str, new: str) -> str:
        if "\\" in new:
            raise Unsupported("a backslash in a replacement is a back reference")
        return _replace(budget, text, old, new, count)

    return substitute


def _pad(method: Callable[[str, int, str], str]) -> Callable[..., str]:
    def pad(budget: Budget, text: str, width: int, fill: str = " ") -> str:
        budget.reserve(width)
        return method(text, width, fill)

    return pad


def _leading(pattern: str, text: str) -> str:
    number = re.match(rf"\s*[-+]?{pattern}", text)
    return number[0] if number else "0"


def _round(number: float, digits: int = 0) -> float:
    from decimal import ROUND_HALF_UP, Decimal

    rounded = Decimal(str(plain(number))).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP)
    return float(rounded) if digits > 0 and isinstance(number, float) else int(rounded)


def _strftime(budget: Budget, moment: date, pattern: str) -> str:
    budget.spend(len(pattern))
    micro, zone = f"{moment:%f}", f"{moment:%z}"
    only_ruby = {"%L": micro[:3], "%3N": micro[:3], "%6N": micro, "%N": micro + "000"}
    only_ruby["%:z"] = f"{zone[:3]}:{zone[3:]}"
    return moment.strftime(re.sub(r"%(?:%|L|[36]?N|:z)", lambda m: only_ruby.get(m[0], m[0]), pattern))


def _fetch(source: Any, key: str, *default: Any) -> Any:
    value = source.get(key)
    if value is None and not default:
        raise Unsupported(f"{inspect(key)} is not set")
    return default[0] if value is None else value


def _get(source: Any, key: str, default: Any = None) -> Any:
    return _fetch(source, key, default)


def _items(value: Any) -> list[Any]:
    return [list(pair) for pair in value.items()] if isinstance(value, dict) else list(value)


def _with_index(value: Any, start: int = 0) -> list[Any]:
    return [[item, index] for index, item in enumerate(_items(value), start)]


_SPACE = " \t\n\v\f\r\0"
_Methods = dict[type | tuple[type, ...], dict[str, Callable[..., Any]]]

# Each key lists a method's names: Ruby's, then any that Jinja users know from Python.
_FREE: _Methods = {
    object: {"nil?": lambda value: value is None},
    (str, list, dict): {"length size": len, "empty?": lambda value: not value},
    list: {
        "first": lambda items, n=None: next(iter(items), None) if n is None else items[:n],
        "last": lambda items, n=None: next(reversed(items), None) if n is None else items[-n:][:n],
    },
}
_PLAIN: _Methods = {
    object: {
        "to_s": to_text,
        "inspect": inspect,
        "to_json": lambda value: json.dumps(
            plain(value), ensure_ascii=False, separators=(",", ":"), default=inspect
        ),
    },
    str: {
        "upcase upper": str.upper,
        "downcase lower": str.lower,
        "capitalize": str.capitalize,
        "strip": lambda text: text.strip(_SPACE),
        "lstrip": lambda text: text.lstrip(_SPACE),
        "rstrip": lambda text: text.rstrip(_SPACE),
        "chomp": lambda text: text.removesuffix("\n").removesuffix("\r"),
        "start_with? startswith": lambda text, *starts: text.startswith(starts),
        "end_with? endswith": lambda text, *ends: text.endswith(ends),
        "to_i": lambda text: int(_leading(r"\d+(?:_\d+)*", text)),
        "to_f": lambda text: float(_leading(r"\d*\.?\d+(?:[eE][-+]?\d+)?", text)),
    },
    (str, list): {"reverse": lambda value: value[::-1]},
    (str, list, dict): {"include?": lambda whole, part: part in whole},
    (list, dict): {
        "each each_pair to_a items": _items,
        "each_with_index with_index": _with_index,
        "count": len,
        "any?": lambda value: any(map(truthy, _items(value))),
    },
    list: {
        "sort": sorted,
        "uniq": lambda items: list({inspect(item): item for item in items}.values()),
        "compact": lambda items: [item for item in items if item is not None],
        "sum": lambda items: sum(items),
        "min": lambda items: min(items, default=None),
        "max": lambda items: max(items, default=None),
    },
    dict: {"keys": list, "values": lambda table: list(table.values()), "key?": dict.__contains__},
    (dict, Environment): {
        "fetch": _fetch,
        "get": _get,
    },
    Environment: {"key?": lambda environment, name: environment.get(name) is not None},
    (int, float): {"to_i": int, "to_f": float, "abs": abs, "round": _round, "zero?": lambda n: n == 0},
    int: {"even?": lambda n: n % 2 == 0, "odd?": lambda n: n % 2 == 1},
    type: {"now": lambda _: datetime.now().astimezone(), "today": lambda _: date.today()},
    date: {"year": lambda d: d.year, "month": lambda d: d.month, "day": lambda d: d.day},
    datetime: {
        "hour": lambda moment: moment.hour,
        "min": lambda moment: moment.minute,
        "to_i": lambda moment: int(moment.timestamp()),
        "iso8601": lambda moment: moment.isoformat(timespec="seconds"),
    },
}
_GROWING: _Methods = {
    str: {
        "split": _split,
        "chars": lambda budget, text: _split(budget, text, ""),
        "lines": _lines,
        "replace": _replace,
        "gsub": _substitute(-1),
        "sub": _substitute(1),
        "ljust": _pad(str.ljust),
        "rjust": _pad(str.rjust),
    },
    list: {"join": join},
    int: {"times": numbers, "upto": lambda budget, first, last: numbers(budget, first, last + 1)},
    date: {"strftime": _strftime},
}

_BY_NAME: dict[str, list[tuple[type | tuple[type, ...], _Methods, Callable[..., Any]]]] = {}
for _table in (_FREE, _PLAIN, _GROWING):
    for _types, _methods in _table.items():
        for _names, _method in _methods.items():
            for _name in _names.split():
                _BY_NAME.setdefault(_name, []).append((_types, _table, _method))


def call_method(budget: Budget, receiver: Any, name: str, arguments: list[Any]) -> Any:
    """Calls one of the Ruby methods above. No attribute of a Python object can be reached."""
    for types, table, method in _BY_NAME.get(name, ()):
        if not isinstance(receiver, types):
            continue
        if table is _FREE and not arguments:
            return method(receiver)
        budget.weigh([receiver, *arguments])
        result = method(budget, receiver, *arguments) if table is _GROWING else method(receiver, *arguments)
        budget.weigh(result)
        return result
    # Jinja's `user.name`. A key that is absent may instead be a method that only Ruby has.
    may_be_method = name in _BY_NAME or "?" in name
    if isinstance(receiver, dict) and not arguments and (name in receiver or not may_be_method):
        return receiver.get(name, Missing(name, receiver))
    raise Unsupported(f"{kind_of(receiver)} has no method `{name}` here")
