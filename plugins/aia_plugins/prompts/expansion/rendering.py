"""One prompt on its way from pieces to text: its tags, commands and variables, and then its directives."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from aia import (
    AiaError,
    Refused,
    Session,
    TemplateHelper,
    describe,
    is_secret_name,
    resolve,
    shorten,
    start_of_paths,
)
from aia_plugins.prompts._shared.ruby import allows_ruby

from . import shell
from .blocks import Block, Unsupported, nest
from .budget import STEPS_PER_CALL, Budget
from .consent import Consent
from .outside import Outside
from .scanner import SHELL_DIRECTIVES, Piece
from .template import Output, Template


class _Located(AiaError):
    """An error that names its file and line already, so the files that include it add nothing."""


class _NoValue(_Located):
    """A command or variable failed. That stops even a typed line."""


class Rendering:
    """The expansion of one text. In a typed line, which has no `path`, a tag that fails stays as text."""

    def __init__(
        self,
        session: Session,
        path: Path | None,
        variables: Mapping[str, Any],
        budget: Budget,
        consent: Consent,
    ) -> None:
        self.session = session
        self.path = path
        self.variables = dict(variables)
        self.budget = budget
        self.consent = consent
        self.folder = path.parent if path else start_of_paths(session)
        self.lenient = path is None
        self.helpers = {helper.name: helper for helper in reversed(session.registry.all(TemplateHelper))}
        self.pieces: list[Piece] = []
        self._outside = Outside(session, budget, consent)
        self._disarmed = False
        self._answered: list[tuple[Any, Any]] = []
        self._replay: list[tuple[Any, Any]] = []

    def scan(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            with self._at(piece):
                self.budget.spend(2)
                self.budget.reserve(len(piece.source))
            self.pieces.append(piece)

    def disarm(self) -> None:
        """Leaves every helper call and directive as text."""
        self._disarmed = True
        self.lenient = True
        self.helpers = {}
        inert = ("directive", "shell_code", "line_end")
        self.pieces = [piece._replace(kind="text") if piece.kind in inert else piece for piece in self.pieces]

    async def text(self) -> str:
        parts: list[str] = []
        output = iter(await self._output())
        for item in output:
            if isinstance(item, str):
                parts.append(item)
            else:
                parts.append(await self._directive(item, list(takewhile(_is_argument, output))))
        self.session.inputs.check_size(sum(map(len, parts)), f"Once expanded, {self.path or 'the message'}")
        return "".join(parts)

    def check(self) -> None:
        """Refuses a file with a command or tag left open, before any of it runs."""
        unclosed = () if self.lenient else (piece for piece in self.pieces if piece.kind == "unclosed")
        for piece in unclosed:
            literal = "<%%" if piece.source == "<%" else "\\$("
            raise self._error(
                piece, f"`{piece.source}` is never closed. To send it as text, write `{literal}`."
            )

    # Tags

    async def _output(self) -> Output:
        ruby = allows_ruby(self.session) and not self._disarmed
        if ruby or not self.lenient:
            try:
                return await self._whole(ruby=ruby)
            except AiaError as error:
                if not self.lenient or self._stops_a_typed_line(error):
                    raise
        return await self._tag_by_tag()

    def _stops_a_typed_line(self, error: Exception) -> bool:
        return self.budget.left < 0 or isinstance(error, _NoValue)

    def _template(self) -> Template:
        self._replay = self._answered
        self._answered = []
        return Template(
            self.variables,
            {name: partial(self._help, name) for name in self.helpers},
            self.pieces,
            self._fetch,
            partial(self._outside.environment, strict=self.lenient),
            self.budget,
            strict=self.lenient,
        )

    async def _whole(self, *, ruby: bool) -> Output:
        template = self._template()
        try:
            return await template.render(nest(self.pieces))
        except Unsupported as error:
            tag = error.piece or template.tag or self.pieces[0]
            reason = _sentence(error)
        except AiaError as error:
            raise self._error(template.tag, error) from error
        tags = [piece.source.strip() for piece in self.pieces if piece.is_tag]
        if not (ruby and await self.consent.allows_all(tags)):
            advice = "Ruby that AIA does not know needs --allow-ruby-eval."
            raise self._error(tag, f"cannot evaluate {shorten(tag.source)}: {reason} {advice}")
        from .ruby import render

        template = self._template()
        # Ruby reads the environment for itself, so a typed question about a key must not find it there.
        hidden = {name: f"${name}" for name in os.environ if self.path is None and is_secret_name(name)}
        try:
            return await render(self.session, self.pieces, template, {**os.environ, **hidden})
        except AiaError as error:
            raise self._error(template.tag or tag, error) from error

    async def _tag_by_tag(self) -> Output:
        template = self._template()
        output: Output = []
        try:
            nodes = nest(self.pieces)
        except Unsupported as error:
            # With the blocks in doubt, so is all that might be inside one.
            self._sent_as_text(error.piece or self.pieces[0], error)
            return [piece.source for piece in self.pieces]
        for node in nodes:
            pieces = node.pieces if isinstance(node, Block) else [node]
            try:
                output += await template.render([node])
            except (Unsupported, AiaError) as error:
                if self._stops_a_typed_line(error):
                    raise self._error(template.tag, error) from error
                self._sent_as_text(pieces[0], error)
                output += [piece.source for piece in pieces]
        return output

    async def _fetch(self, piece: Piece) -> str | None:
        try:
            return await self._outside.value(piece)
        except AiaError as error:
            raise _NoValue(str(self._error(piece, error))) from error

    def _sent_as_text(self, tag: Piece, error: Exception) -> None:
        if not self._disarmed:
            self.session.notice(f"{shorten(tag.source)} is sent as text: {_sentence(error)}")

    async def _help(self, name: str, *arguments: Any) -> Any:
        # When Ruby takes over halfway, the calls that were already made are not made again.
        if self._replay and self._replay[0][0] == (name, arguments):
            result = self._replay.pop(0)[1]
        else:
            self.budget.spend(STEPS_PER_CALL)
            try:
                result = await resolve(self.helpers[name].run(self.session, self.folder, *arguments))
            except AiaError:
                raise
            except (Exception, SystemExit) as error:
                raise AiaError(f"The helper `{name}` failed: {describe(error)}") from error
            self.budget.weigh(result)
        self._answered.append(((name, arguments), result))
        return result

    # Directives

    async def _directive(self, piece: Piece, arguments: Output) -> str:
        directive = self.session.directives[piece.code.lower()]
        args = "".join(part for part in arguments if isinstance(part, str)).strip()
        with self._at(piece):
            self.budget.spend(STEPS_PER_CALL)
            if piece.code.lower() in SHELL_DIRECTIVES:
                output = await shell.run(self.session, arguments)
                self.budget.weigh(output)
            elif directive.name in self.helpers:
                # The helper of the same name does the same work, but with paths relative to this file.
                output = await self._help(directive.name, *([args] if args else []))
            else:
                with self.session.settings.from_prompt():
                    added: str | None = await resolve(directive.run(self.session, args))
                output = added or ""
                self.budget.weigh(output)
        return str(output).removesuffix("\n") + "\n" if output else ""

    # Errors

    @contextmanager
    def _at(self, piece: Piece) -> Iterator[None]:
        try:
            yield
        except AiaError as error:
            raise self._error(piece, error) from error

    def _error(self, piece: Piece | None, cause: Exception | str) -> AiaError:
        if isinstance(cause, _Located | Refused):
            return type(cause)(str(cause))
        if self.path is None:
            return AiaError(str(cause))
        return _Located(
            f"{self.path}, line {piece.line}: {cause}" if piece and piece.line else f"{self.path}: {cause}"
        )


def _is_argument(item: str | Piece) -> bool:
    return isinstance(item, str) or item.kind != "line_end"


def _sentence(error: Exception) -> str:
    text = shorten(str(error), 300)
    return text if text.endswith((".", "?")) else text + "."
