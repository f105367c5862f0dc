"""Runs a prompt's statements and writes out its text."""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from aia import fenced

from .blocks import Block, Branch, Unsupported
from .budget import Budget, OverBudget
from .scanner import Piece
from .values import Missing, to_text, truthy

if TYPE_CHECKING:
    from .sandbox import Sandbox

Output = list[str | Piece]
"""Text, in which a `directive` piece and a `line_end` piece enclose each directive's arguments.

Those of `/shell` are `shell_code` pieces, with the text of each tag between them.
"""

_ASSIGNMENT = re.compile(r"(?:set\s+)?([^\W\dA-Z]\w*)\s*(\|\||[-+*])?=(?![=~])(.+)", re.DOTALL)
_STEPS_BETWEEN_PAUSES = 5000


class Template:
    """A text's tags, run in the sandbox. `fetch` gives the value of a command or variable in `pieces`."""

    def __init__(
        self,
        variables: dict[str, Any],
        helpers: dict[str, Callable[..., Awaitable[Any]]],
        pieces: Sequence[Piece],
        fetch: Callable[[Piece], Awaitable[str | None]],
        getenv: Callable[[str], Awaitable[str | None]],
        budget: Budget,
        *,
        strict: bool = False,
    ) -> None:
        self.variables = dict(variables)
        self.helpers = helpers
        self._pieces = pieces
        self.slots = {part.slot: part for piece in pieces for part in (piece, *piece.inner) if part.slot}
        self.fetch = fetch
        self.getenv = getenv
        self.budget = budget
        self.strict = strict
        """Whether no tag may vanish: a condition needs its names to have values, and so does an output."""
        self.tag: Piece | None = None
        """The tag being evaluated, for an error to point at."""
        self._paused_at = budget.left

    @cached_property
    def _sandbox(self) -> Sandbox:
        from .sandbox import Sandbox

        return Sandbox(self)

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", " ".join(piece.code for piece in self._pieces if piece.is_tag)))

    async def render(self, body: Sequence[Piece | Block]) -> Output:
        output: Output = []
        await self._write(body, output)
        return output

    async def _write(self, body: Sequence[Piece | Block], output: Output) -> None:
        for node in body:
            self.budget.spend()
            if isinstance(node, Block):
                await self._block(node, output)
            elif node.kind == "statement":
                await self._statement(node)
            elif node.kind == "shell_code":
                output.append(node)
            else:
                output.append(await self.text(node))

    async def text(self, piece: Piece) -> str:
        if piece.kind == "output":
            value = await self._evaluate(piece, piece.code)
            if self.strict and value is None and not any(name in piece.code for name in self.helpers):
                raise Unsupported("it has no value", piece)
        elif not piece.slot or (value := await self.fetch(piece)) is None:
            self.budget.weigh(piece.source)
            return piece.source
        self.budget.weigh(value)
        return to_text(value) if piece.language is None else fenced(to_text(value), piece.language)

    async def _statement(self, tag: Piece) -> None:
        code = tag.code.strip()
        if not (assignment := _ASSIGNMENT.fullmatch(code)):
            if any(line.strip() and not line.lstrip().startswith("#") for line in code.splitlines()):
                _required(await self._evaluate(tag, code))
            return
        name, operator, code = assignment.groups()
        if self.strict and self._mentions[name] < 2:
            raise Unsupported(f"nothing uses `{name}`", tag)
        old = self.variables.get(name)
        if operator and re.search(r"\s(if|unless)\s", code):
            raise Unsupported(f"`{operator}=` cannot take a condition here", tag)
        value = await self._evaluate(tag, f"{name} {operator} ({code}\n)" if operator else code, old)
        self.variables[name] = _required(value)

    async def _block(self, block: Block, output: Output) -> None:
        first = block.branches[0]
        if block.kind == "directive":
            output.append(first.tag)
            await self._write(first.body, output)
            output.append(Piece("line_end", ""))
        elif block.kind == "loop":
            await self._loop(first, block.names, output)
        else:
            for branch in block.branches:
                test = await self._evaluate(branch.tag, branch.code) if branch.code else True
                if truthy(_required(test) if self.strict else test):
                    return await self._write(branch.body, output)
        return None

    async def _loop(self, loop: Branch, names: tuple[str, ...], output: Output) -> None:
        items = _required(await self._evaluate(loop.tag, loop.code))
        if not isinstance(items, list | tuple | dict):
            raise Unsupported("a loop needs a list", loop.tag)
        outer = {name: self.variables[name] for name in names if name in self.variables}
        try:
            for item in items:
                self.budget.spend()
                parts = item if len(names) > 1 and isinstance(item, list | tuple) else [item]
                self.variables.update(
                    {name: parts[i] if i < len(parts) else None for i, name in enumerate(names)}
                )
                await self._write(loop.body, output)
                if self._paused_at - self.budget.left > _STEPS_BETWEEN_PAUSES:
                    self._paused_at = self.budget.left
                    await asyncio.sleep(0)  # Lets Ctrl+C in.
        except OverBudget:
            self.tag = loop.tag
            raise
        finally:
            for name in names:
                self.variables.pop(name, None)
            self.variables.update(outer)

    async def _evaluate(self, tag: Piece, code: str, unless_skipped: Any = None) -> Any:
        self.tag = tag
        name = code.strip()
        # Most tags are a bare parameter, which needs no Jinja to be loaded.
        if name in self.variables:
            return self.variables[name]
        return await self._sandbox.evaluate(code, unless_skipped)


def _required(value: Any) -> Any:
    if isinstance(value, Missing):
        raise value.error()
    return value
