"""One prompt on its way from pieces to text: variables and commands first, then tags, then directives."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from aia import AiaError, Refused, Session, TemplateHelper, decode, describe, resolve, shorten

from .blocks import Block, Unsupported, nest
from .budget import STEPS_PER_CALL, Budget
from .scanner import Piece
from .template import Output, Template

_SECRET = re.compile("KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL", re.IGNORECASE)


class _Located(AiaError):
    """Names its file and line already, so the files that include it add nothing."""


class Rendering:
    """`path` is `None` for a typed line, in which a tag that fails is text rather than an error."""

    def __init__(
        self,
        session: Session,
        path: Path | None,
        variables: Mapping[str, Any],
        budget: Budget,
        *,
        trusted: bool = True,
    ) -> None:
        self.session, self.path, self.budget, self.trusted = session, path, budget, trusted
        self.variables = dict(variables)
        self.folder = path.parent if path else Path()
        self.lenient = path is None
        self.helpers = {helper.name: helper for helper in reversed(session.registry.all(TemplateHelper))}
        self.pieces: list[Piece] = []
        self.commands: list[Piece] = []
        self._disarmed = False
        self._answered: list[tuple[Any, Any]] = []
        self._replay: list[tuple[Any, Any]] = []

    def scan(self, pieces: Iterable[Piece]) -> None:
        """Takes the pieces in, and looks up the environment variables among them."""
        for piece in pieces:
            with self._at(piece):
                self.budget.spend(2)
                self.budget.reserve(len(piece.source))
                self.pieces.append(piece)
                for part in (piece, *piece.inner):
                    if part.kind == "command":
                        self.commands.append(part)
                    if part.slot:
                        self.variables[part.slot] = (
                            self._variable(part) if part.kind == "variable" else part.source
                        )

    async def permitted(self, actions: Sequence[str]) -> bool:
        """Asks on behalf of a file from outside the prompts directory."""
        listing = "".join(f"\n  {action}" for action in dict.fromkeys(actions))
        if self.session.screen.can_ask:
            self.session.show(f"{self.path} is outside the prompts directory, and would run:{listing}")
        answer = await self.session.choose("Run these? (n: send them as text)", "yn", "n")
        if answer is None:
            self.session.warn_once(
                f"{self.path} is outside the prompts directory and nobody is here to ask, "
                "so its commands, helpers and directives are sent as text."
            )
        return answer == "y"

    def disarm(self) -> None:
        """Leaves every command, helper call and directive as text."""
        self._disarmed = self.lenient = True
        self.commands, self.helpers = [], {}
        inert = ("directive", "line_end")
        self.pieces = [piece._replace(kind="text") if piece.kind in inert else piece for piece in self.pieces]

    async def run(self, command: Piece) -> None:
        with self._at(command):
            self.budget.spend(STEPS_PER_CALL)
            output = await self.session.inputs.command(command.code)
            self.budget.reserve(len(output))
        self.variables[command.slot] = output.rstrip("\n")

    async def text(self) -> str:
        parts: list[str] = []
        directive, start = None, 0
        for item in await self._output():
            if isinstance(item, str):
                parts.append(item)
            elif item.kind == "directive":
                directive, start = item, len(parts)
            elif directive:
                parts[start:] = [await self._directive(directive, "".join(parts[start:]).strip())]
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
        ruby = (
            self.session.service("evaluate.allows_ruby")
            and self.session.service("evaluate.allows_ruby")(self.session)
            and not self._disarmed
        )
        if ruby or not self.lenient:
            try:
                return await self._whole(ruby=bool(ruby))
            except AiaError:
                if not self.lenient or self.budget.left < 0:
                    raise
        return await self._tag_by_tag()

    def _template(self) -> Template:
        self._replay, self._answered = self._answered, []
        helpers = {name: partial(self._help, name) for name in self.helpers}
        return Template(self.variables, dict(helpers), self._getenv, self.budget, strict=self.lenient)

    async def _whole(self, *, ruby: bool) -> Output:
        template = self._template()
        try:
            return await template.render(nest(self.pieces))
        except Unsupported as error:
            tag, reason = error.piece or template.tag or self.pieces[0], _sentence(error)
        except AiaError as error:
            raise self._error(template.tag, error) from error
        if not (ruby and (self.trusted or await self.permitted(self._tags()))):
            advice = "Ruby that AIA does not know needs --allow-ruby-eval."
            raise self._error(tag, f"cannot evaluate {shorten(tag.source)}: {reason} {advice}")
        from .ruby import render

        template = self._template()
        # Ruby reads the environment for itself, so a typed question about a key must not find it there.
        hidden = {name: f"${name}" for name in os.environ if self.path is None and _SECRET.search(name)}
        try:
            return await render(self.session, self.pieces, template, {**os.environ, **hidden})
        except AiaError as error:
            raise self._error(template.tag or tag, error) from error

    def _tags(self) -> list[str]:
        return [piece.source.strip() for piece in self.pieces if piece.kind in ("output", "statement")]

    async def _tag_by_tag(self) -> Output:
        template = self._template()
        output: Output = []
        try:
            nodes = nest(self.pieces)
        except Unsupported as error:
            # With the blocks in doubt, so is every tag that might be inside one.
            self._sent_as_text(error.piece or self.pieces[0], error)
            return [self._as_text(piece) for piece in self.pieces]
        for node in nodes:
            pieces = node.pieces if isinstance(node, Block) else [node]
            try:
                output += await template.render([node])
            except (Unsupported, AiaError) as error:
                if self.budget.left < 0:
                    raise self._error(template.tag, error) from error
                self._sent_as_text(pieces[0], error)
                output += map(self._as_text, pieces)
        return output

    def _as_text(self, piece: Piece) -> str:
        return str(self.variables.get(piece.slot, piece.source))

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

    # The environment

    def _variable(self, piece: Piece) -> str:
        if piece.code in os.environ and _SECRET.search(piece.code):
            self.session.notice(f"{piece.source} looks like a secret, so its name is sent and not its value.")
            return piece.source
        return decode(os.fsencode(os.environ.get(piece.code, piece.source)), piece.source)

    def _getenv(self, name: str) -> str | None:
        if self.lenient and _SECRET.search(name):
            raise AiaError(f"{name} looks like a secret.")
        return self._variable(Piece("variable", f"${name}", code=name)) if name in os.environ else None

    # Directives

    async def _directive(self, piece: Piece, args: str) -> str:
        directive = self.session.directives[piece.code.lower()]
        with self._at(piece):
            self.budget.spend(STEPS_PER_CALL)
            # The helper of the same name does the same work, but with paths relative to this file.
            if directive.name in self.helpers:
                output = await self._help(directive.name, *([args] if args else []))
            else:
                with self.session.settings.from_prompt():
                    output = await resolve(directive.run(self.session, args))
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


def _sentence(error: Exception) -> str:
    text = shorten(str(error), 300)
    return text if text.endswith((".", "?")) else text + "."
