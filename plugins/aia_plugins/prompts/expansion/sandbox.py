"""Evaluates Jinja's syntax trees against a budget.

Jinja's own sandbox keeps code from reaching Python, but lets `'x' * 10**10` take all memory. So the
tree is walked here, and whatever can grow is paid for before it is made.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from jinja2 import nodes

from aia import AiaError, did_you_mean

from .blocks import Unsupported
from .filters import Filters
from .syntax import parse
from .values import Environment, Missing, call_method, kind_of, numbers, to_text, truthy

if TYPE_CHECKING:
    from .template import Template

_MAX_BITS = 4096
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if isinstance(a, int) and isinstance(b, int) else a / b,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda a, b: a in b,
    "notin": lambda a, b: a not in b,
}


class Sandbox:
    def __init__(self, template: Template) -> None:
        self.template = template
        self.variables = template.variables
        self.helpers = template.helpers
        self.budget = template.budget
        self.constants = {"ENV": Environment(), "Time": datetime, "Date": date, "nil": None, "none": None}
        self.jinja = Filters(self.budget)
        self.parsed: dict[str, nodes.Expr] = {}

    async def evaluate(self, code: str, unless_skipped: Any = None) -> Any:
        """The code's value, which may be `Missing`. `unless_skipped` stands for `x if false`."""
        try:
            if code not in self.parsed:
                self.budget.spend(20 + len(code))
                self.parsed[code] = parse(code, self.jinja)
            node = self.parsed[code]
            if isinstance(node, nodes.CondExpr) and node.expr2 is None:
                holds = truthy(await self._maybe(node.test))
                return await self._maybe(node.expr1) if holds else unless_skipped
            return await self._maybe(node)
        except RecursionError:
            raise Unsupported("it nests too deeply") from None
        except AiaError:
            raise
        except Exception as error:  # Filters and operators raise all kinds for a wrong argument.
            raise Unsupported(str(error)) from None

    async def _value(self, node: nodes.Node) -> Any:
        value = await self._maybe(node)
        if isinstance(value, Missing):
            raise value.error()
        return value

    async def _values(self, items: list[Any]) -> list[Any]:
        return [None if item is None else await self._value(item) for item in items]

    async def _maybe(self, node: nodes.Node) -> Any:
        self.budget.spend()
        match node:
            case nodes.Const():
                return node.value
            case nodes.Name():
                return await self._look_up(node.name)
            case nodes.Concat():
                parts = await self._values(node.nodes)
                self.budget.weigh(parts)
                return "".join(map(to_text, parts))
            case nodes.Getattr():
                return await self._call(node, [])
            case nodes.Call() if not (node.kwargs or node.dyn_args or node.dyn_kwargs):
                return await self._call(node.node, node.args)
            case nodes.Or() | nodes.And():
                left = await self._maybe(node.left)
                return left if truthy(left) == isinstance(node, nodes.Or) else await self._maybe(node.right)
            case nodes.Not():
                return not truthy(await self._maybe(node.node))
            case nodes.CondExpr():
                chosen = node.expr1 if truthy(await self._maybe(node.test)) else node.expr2
                return None if chosen is None else await self._maybe(chosen)
            case nodes.Compare():
                left = await self._value(node.expr)
                for operand in node.ops:
                    right = await self._value(operand.expr)
                    if not self._operate(operand.op, left, right):
                        return False
                    left = right
                return True
            case nodes.BinExpr():
                return self._operate(node.operator, *await self._values([node.left, node.right]))
            case nodes.UnaryExpr():
                return self._operate(node.operator, 0, await self._value(node.node))
            case nodes.List() | nodes.Tuple():
                return await self._values(node.items)
            case nodes.Dict():
                return dict([await self._values([pair.key, pair.value]) for pair in node.items])
            case nodes.Getitem():
                return await self._item(await self._value(node.node), node.arg)
            case nodes.Filter() | nodes.Test() if node.node and not (node.dyn_args or node.dyn_kwargs):
                return await self._apply(node, await self._maybe(node.node))
        raise Unsupported("AIA does not know this form")

    async def _look_up(self, name: str) -> Any:
        for names in (self.variables, self.constants):
            if name in names:
                return names[name]
        if name in self.helpers:
            return await self.helpers[name]()
        if name in self.template.slots:
            return await self.template.text(self.template.slots[name])
        if name[0].isupper() or name.endswith("?"):
            raise Unsupported(f"there is no `{name}` here")
        return Missing(name, self.variables)

    async def _call(self, callee: nodes.Node, arguments: list[nodes.Expr]) -> Any:
        if isinstance(callee, nodes.Getattr):
            receiver = await (self._maybe if callee.attr == "nil?" else self._value)(callee.node)
            receiver = None if isinstance(receiver, Missing) else receiver
            values = await self._values(arguments)
            if isinstance(receiver, Environment) and values:
                receiver = await self._environment(values[0])
            return call_method(self.budget, receiver, callee.attr, values)
        if not isinstance(callee, nodes.Name):
            raise Unsupported("only helpers and methods can be called")
        if callee.name == "defined?" and len(arguments) == 1:
            return not isinstance(await self._maybe(arguments[0]), Missing)
        if callee.name not in (*self.helpers, "range", "..", "..."):
            raise Unsupported(f"there is no helper `{callee.name}`.{did_you_mean(callee.name, self.helpers)}")
        values = await self._values(arguments)
        self.budget.weigh(values)
        if callee.name in self.helpers:
            return await self.helpers[callee.name](*values)
        if callee.name == "..":
            values[1] += 1
        return numbers(self.budget, *values)

    async def _item(self, whole: Any, index: nodes.Expr) -> Any:
        if isinstance(index, nodes.Slice):
            key = slice(*await self._values([index.start, index.stop, index.step]))
        elif isinstance(index, nodes.Tuple):  # text[start, length]
            start, length = await self._values(index.items)
            whole, key = whole[start:], slice(length)
        elif isinstance(index, nodes.Call) and (dots := getattr(index.node, "name", "")) in ("..", "..."):
            first, last = await self._values(index.args)
            key = slice(first, (last + 1 or None) if dots == ".." else last)
        else:
            position = await self._value(index)
            if isinstance(whole, Environment):
                whole = await self._environment(position)
            if isinstance(whole, dict | Environment):
                self.budget.weigh(position)
                return whole.get(position)
            if not isinstance(whole, str | list):
                raise Unsupported(f"{kind_of(whole)} has no items")
            return whole[position] if -len(whole) <= position < len(whole) else None
        self.budget.weigh(whole)
        return whole[key]

    async def _environment(self, name: str) -> Environment:
        return Environment({name: await self.template.getenv(name)})

    async def _apply(self, node: nodes.Filter | nodes.Test, value: Any) -> Any:
        if isinstance(node, nodes.Test) and node.name in ("defined", "undefined"):
            return isinstance(value, Missing) == (node.name == "undefined")
        if isinstance(value, Missing) and node.name not in ("default", "d"):
            raise value.error()
        arguments = await self._values(node.args)
        named = {str(keyword.key): await self._value(keyword.value) for keyword in node.kwargs}
        apply = self.jinja.call_test if isinstance(node, nodes.Test) else self.jinja.call_filter
        return apply(
            node.name, value, arguments, named, context=self.jinja.context_class(self.jinja, {}, None, {})
        )

    def _operate(self, symbol: str, left: Any, right: Any) -> Any:
        sizes = self.budget.weigh(left), self.budget.weigh(right)
        if symbol == "*":
            for repeated, size, count in ((left, sizes[0], right), (right, sizes[1], left)):
                if isinstance(repeated, str | list | tuple) and isinstance(count, int):
                    self.budget.reserve((size - 1) * count)
                    self.budget.spend(0 if isinstance(repeated, str) else len(repeated) * max(count, 0))
        elif symbol == "%" and isinstance(left, str):
            right = tuple(right) if isinstance(right, list) else (right,)
            self.budget.reserve(self.jinja.format_growth(left, *right))
        elif symbol == "**" and isinstance(left, int) and isinstance(right, int):
            self.budget.spend(max(left.bit_length() * right, 0))
        result = _OPERATORS[symbol](left, right)
        if isinstance(result, int) and result.bit_length() > _MAX_BITS:
            raise Unsupported(f"a number grew past {_MAX_BITS} bits")
        return result
