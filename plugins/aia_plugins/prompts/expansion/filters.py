"""Jinja's filters and tests, each paid for from the budget."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.sandbox import SandboxedEnvironment

from .budget import Budget
from .values import Missing, call_method, join

_PLAIN_FILTERS = "abs capitalize count e escape first float int last length lower trim truncate upper"
# These take a string apart, at a far higher cost for each character.
_SPLITTING_FILTERS = """dictsort items list map max min random reject rejectattr reverse select selectattr
    sort title unique urlencode wordcount"""
_FILTERS_THAT_ARE_METHODS = {
    "replace": "replace",
    "round": "round",
    "string": "to_s",
    "sum": "sum",
    "tojson": "to_json",
}


class Filters(SandboxedEnvironment):
    """Jinja's filters, less those whose cost cannot be told beforehand."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(undefined=StrictUndefined)
        self.budget = budget
        stock: dict[str, Any] = self.filters
        self.filters = {name: self._metered(stock[name]) for name in _PLAIN_FILTERS.split()}
        self.filters |= {name: self._metered(stock[name], splits=True) for name in _SPLITTING_FILTERS.split()}
        self.filters |= {name: self._method(method) for name, method in _FILTERS_THAT_ARE_METHODS.items()}
        self.filters |= {
            "join": self._metered(lambda items, d="": join(budget, items, d), splits=True),
            "center": self._metered(stock["center"], growth=lambda text, width=80: width),
            "indent": self._metered(stock["indent"], splits=True, growth=_indent_growth),
            "format": self._metered(stock["format"], growth=self.format_growth),
        }
        self.filters["default"] = self.filters["d"] = _default
        # Jinja's own use `%`, which would format a string.
        self.tests["divisibleby"] = lambda number, num: divmod(number, num)[1] == 0
        self.tests["even"] = lambda number: divmod(number, 2)[1] == 0
        self.tests["odd"] = lambda number: divmod(number, 2)[1] == 1
        tests: dict[str, Any] = self.tests
        self.tests = {name: self._metered(test) for name, test in tests.items()}

    def getitem(self, obj: Any, argument: Any) -> Any:
        try:
            return obj[argument]
        except (LookupError, TypeError):
            return self.undefined(obj=obj, name=argument)

    def format_growth(self, pattern: str, *values: Any) -> int:
        self.budget.spend(pattern.count("%"))
        widths = re.findall(r"%[-+ #0]*+([\d*]*+)\.?([\d*]*+)", pattern)
        return sum(int(n or 0) for pair in widths for n in pair) + len(widths) * self.budget.weigh(values)

    def _method(self, name: str) -> Callable[..., Any]:
        return lambda value, *arguments: call_method(self.budget, value, name, list(arguments))

    def _metered(
        self, function: Callable[..., Any], *, splits: bool = False, growth: Callable[..., int] | None = None
    ) -> Callable[..., Any]:
        @wraps(function)
        def metered(*arguments: Any, **named: Any) -> Any:
            self.budget.weigh([*arguments, *named.values()])
            if splits:
                self.budget.spend(sum(len(text) // 2 for text in arguments if isinstance(text, str)))
            if growth:
                self.budget.reserve(growth(*arguments, **named))
            result = function(*arguments, **named)
            if isinstance(result, Iterator):
                result = [None if isinstance(item, Undefined) else item for item in result]
            self.budget.weigh(result)
            if isinstance(result, Undefined):
                return None
            return str(result) if isinstance(result, str) else result  # not Jinja's Markup, which escapes

        return metered


def _indent_growth(text: str, width: int | str = 4, first: bool = False, blank: bool = False) -> int:
    return (len(text.splitlines()) + 1) * (len(width) if isinstance(width, str) else width)


def _default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    return default_value if value is None or isinstance(value, Missing) or (boolean and not value) else value
