"""Nests a prompt's pieces by their statements: `if`, `each do`, `end` and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .scanner import Piece

_MAX_DEPTH = 30
MAX_CODE = 10_000

_NAMES = r"(\w+(?:\s*+,\s*+\w+)*+)"
_CONDITION = re.compile(r"(if|unless|elsif|elif)\b(.+?)(?:\sthen)?", re.DOTALL)
_EACH = re.compile(rf"(.+)(?:\bdo|\{{)\s*+(?:\|\s*+{_NAMES}\s*+\|)?", re.DOTALL)
_FOR = re.compile(rf"for\s++{_NAMES}\s++in\b(.+?)(?:\sdo)?", re.DOTALL)


class Unsupported(Exception):
    """Code that the sandbox cannot evaluate, though Ruby might."""

    def __init__(self, reason: str, piece: Piece | None = None) -> None:
        super().__init__(reason)
        self.piece = piece


class Branch(NamedTuple):
    tag: Piece
    code: str
    """A condition, or what a loop goes through."""
    body: list[Piece | Block]


class Block(NamedTuple):
    kind: Literal["if", "loop", "directive"]
    branches: list[Branch]
    names: tuple[str, ...]
    """A loop's variables."""
    pieces: list[Piece]
    """All that an outermost block is made of."""


def nest(pieces: Sequence[Piece]) -> list[Piece | Block]:
    top: list[Piece | Block] = []
    opened: list[Block] = []
    for piece in pieces:
        body = opened[-1].branches[-1].body if opened else top
        code = piece.code.strip() if piece.kind == "statement" else ""
        if len(piece.code) > MAX_CODE and piece.kind != "command":
            raise Unsupported(f"it is longer than {MAX_CODE:,} characters", piece)
        condition = _CONDITION.fullmatch(code)
        if opened:
            opened[0].pieces.append(piece)
        if code == "else" or (condition and condition[1] in ("elsif", "elif")):
            if not opened or opened[-1].kind != "if" or not opened[-1].branches[-1].code:
                raise Unsupported("no `if` is open here", piece)
            opened[-1].branches.append(Branch(piece, condition[2] if condition else "", []))
        elif piece.kind == "line_end" or code in ("end", "}", "endif", "endfor"):
            if not opened or (opened.pop().kind == "directive") != (piece.kind == "line_end"):
                raise Unsupported("it closes no block that AIA knows", piece)
        elif block := _opened_by(piece, code, condition):
            if len(opened) == _MAX_DEPTH:
                raise Unsupported(f"blocks nest more than {_MAX_DEPTH} deep", piece)
            body.append(block)
            opened.append(block)
        else:
            body.append(piece)
    if opened:
        raise Unsupported("its `end` is missing", opened[-1].branches[0].tag)
    return top


def _opened_by(tag: Piece, code: str, condition: re.Match[str] | None) -> Block | None:
    if tag.kind == "directive":
        return Block("directive", [Branch(tag, "", [])], (), [tag])
    if condition:
        test = f"!({condition[2]}\n)" if condition[1] == "unless" else condition[2]
        return Block("if", [Branch(tag, test, [])], (), [tag])
    if loop := _FOR.fullmatch(code):
        names, items = loop.groups()
    elif loop := _EACH.fullmatch(code):
        items, names = loop.groups()
        if not re.search(r"\.(each\w*|times|upto|with_index)\b[^.]*$", items):
            raise Unsupported("only `each`, `each_with_index`, `times` and `upto` take a block", tag)
    elif unknown := re.match(r"(while|until|case|begin|def)\b", code):
        raise Unsupported(f"there is no `{unknown[1]}` here", tag)
    else:
        return None
    return Block("loop", [Branch(tag, items, [])], tuple(re.findall(r"\w+", names or "")), [tag])
