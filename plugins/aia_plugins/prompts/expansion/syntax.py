"""Jinja's expression parser, taught the Ruby that prompts are written in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import Token, TokenStream, operators
from jinja2.parser import Parser

from .blocks import Unsupported

_TOKEN = re.compile(
    r"""\s+ | \#[^\n]*
    | (?P<float>\d[\d_]*\.\d+) | (?P<integer>\d[\d_]*)
    | (?P<name>[^\W\d]\w*(?:\?(?![\w'"]))?)
    | (?<![\w)\]'":]):(?P<symbol>[^\W\d]\w*)
    | '(?P<single>(?:[^'\\]|\\.)*+)'
    | "(?P<double>(?:[^"\\\#]|\\.|\#\{[^{}]*+\}|\#(?!\{))*+)"
    | (?P<operator>\|\||&&|&\.|=>|\.{2,3}|\*\*|//|[=!<>]=|[-+*/%~<>=|.,:?!()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
_IN_STRING = re.compile(r"(\\u[0-9a-fA-F]{4}|\\.|#\{[^{}]*\})", re.DOTALL)
_ESCAPES = dict(zip("ntrseabfv\n", [*"\n\t\r \x1b\a\b\f\v", ""], strict=True))
_OPERATORS = {**operators, "=>": "colon"}
_KEYWORDS = ("and", "or", "not", "if", "unless", "else", "in", "is")


def parse(code: str, environment: Environment) -> nodes.Expr:
    parser = RubyParser(environment, "")
    parser.stream = TokenStream(_tokens(code, environment), None, None)
    try:
        expression = parser.parse_expression()
    except TemplateSyntaxError as error:
        raise Unsupported(str(error.message).replace("end of template", "end of the tag")) from None
    if not parser.stream.eos:
        raise Unsupported(f"unexpected '{parser.stream.current}'")
    return expression


def call(function: str, *arguments: nodes.Expr) -> nodes.Call:
    return nodes.Call(nodes.Name(function, "load"), list(arguments), [], None, None)


class RubyParser(Parser):
    def parse_condexpr(self) -> nodes.Expr:
        """Adds `a ? b : c`, `a..b` and `a unless b`."""
        node = super().parse_condexpr()
        if self.stream.current.type in ("..", "..."):
            return call(next(self.stream).type, node, self.parse_or())
        if self.stream.skip_if("name:unless"):
            return nodes.CondExpr(nodes.Not(self.parse_or()), node, None)
        if self.stream.skip_if("?"):
            chosen = self.parse_condexpr()
            self.stream.expect("colon")
            return nodes.CondExpr(node, chosen, self.parse_condexpr())
        return node

    def parse_compare(self) -> nodes.Expr:
        """Adds `||` and `&&`, which bind more tightly than `or`, `and` and `not`."""
        node = self._parse_both()
        while self.stream.skip_if("||"):
            node = nodes.Or(node, self._parse_both())
        return node

    def _parse_both(self) -> nodes.Expr:
        node = super().parse_compare()
        while self.stream.skip_if("&&"):
            node = nodes.And(node, super().parse_compare())
        return node

    def parse_pow(self) -> nodes.Expr:
        """Groups from the right, where Jinja groups from the left."""
        base = self.parse_unary()
        return nodes.Pow(base, self.parse_pow()) if self.stream.skip_if("pow") else base

    def parse_unary(self, with_filter: bool = True) -> nodes.Expr:
        if self.stream.skip_if("!"):
            return nodes.Not(self.parse_unary(with_filter))
        if self.stream.current.type == "sub" and self.stream.look().type in ("integer", "float"):
            next(self.stream)  # The sign is part of the number, as in `-1.abs`.
            self.stream.current = self.stream.current._replace(value=-self.stream.current.value)  # type: ignore[operator]
        return super().parse_unary(with_filter)

    def parse_primary(self, with_namespace: bool = False) -> nodes.Expr:
        if self.stream.skip_if("name:none"):  # Not reserved in Ruby, so a parameter may have the name.
            return nodes.Name("none", "load")
        parts: list[Any] = []
        while self.stream.current.type == "string":
            parts += next(self.stream).value
        return nodes.Concat(parts) if parts else super().parse_primary(with_namespace)

    def parse_postfix(self, node: nodes.Expr) -> nodes.Expr:
        """Adds `a&.b`, and calls without parentheses, as in `include 'notes.md'`."""
        node = super().parse_postfix(node)
        token = self.stream.current
        if token.type == "&.":
            self.stream.current = Token(1, "dot", ".")
            is_nil = nodes.Getattr(node, "nil?", "load")
            return nodes.CondExpr(is_nil, nodes.Const(None), self.parse_postfix(node))
        starts_value = token.type in ("string", "integer", "float", "name") and token.value not in _KEYWORDS
        if not (starts_value and isinstance(node, nodes.Name | nodes.Getattr)):
            return node
        arguments = [self.parse_compare()]
        while self.stream.skip_if("comma"):
            arguments.append(self.parse_compare())
        return nodes.Call(node, arguments, [], None, None)


def _tokens(code: str, environment: Environment) -> Iterator[Token]:
    position = 0
    while position < len(code):
        match = _TOKEN.match(code, position)
        if not match:
            raise Unsupported(f"unexpected {code[position]!r}")
        position = match.end()
        if match.lastgroup:
            yield Token(1, *_token(match.lastgroup, match[match.lastgroup], environment))


def _token(kind: str, text: str, environment: Environment) -> tuple[str, Any]:
    """A string's value is the list of its parts."""
    match kind:
        case "float":
            return kind, float(text)
        case "integer":
            return kind, int(text, 0)
        case "symbol":
            return "string", [nodes.Const(text)]
        case "single":
            return "string", [nodes.Const(re.sub(r"\\([\\'])", r"\1", text))]
        case "double":
            return "string", [_part(part, environment) for part in _IN_STRING.split(text)]
        case "name":
            return kind, text
    return _OPERATORS.get(text, text), text


def _part(text: str, environment: Environment) -> nodes.Expr:
    if text.startswith("#{"):
        return parse(text[2:-1], environment)
    if not text.startswith("\\"):
        return nodes.Const(text)
    if len(text) > 2:
        return nodes.Const(bytes.fromhex(text[2:]).decode("utf-16-be"))
    if text[1] in "01234567xucCM":
        raise Unsupported(f"there is no escape `{text}` here")
    return nodes.Const(_ESCAPES.get(text[1], text[1]))
