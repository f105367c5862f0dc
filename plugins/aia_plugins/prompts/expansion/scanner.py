"""Cuts a prompt into text and the things to expand, in one pass and in linear time.

Nothing that an expansion produces comes back here, which is why data can never become code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Literal, NamedTuple

from aia import CodeBlock, code_blocks

Kind = Literal[
    "text", "command", "variable", "output", "statement", "directive", "shell_code", "line_end", "unclosed"
]


class Piece(NamedTuple):
    kind: Kind
    source: str
    """As written, which is what gets sent if the piece is not expanded."""
    line: int = 0
    code: str = ""
    """A command, the name of a variable or directive, or a tag's code."""
    slot: str = ""
    """The name by which a template asks for the value of a command or variable."""
    inner: tuple[Piece, ...] = ()
    """The commands and variables in a tag's strings. The tag's code refers to their slots."""
    language: str | None = None
    """Set if it is all that a code block holds. Its source is then that block, and its value makes one."""

    @property
    def is_tag(self) -> bool:
        return self.kind in ("output", "statement")


_MARGIN = r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
_VARIABLE = r"\$(?:[A-Z][A-Z0-9_]*+\b|\{[A-Z][A-Z0-9_]*+\})"
_START = re.compile(
    rf"""^(?:{_MARGIN}(?P<fence>`{{3,}}+(?![^`\n]*+`)|~{{3,}}+(?![^\n]*~~))
            | [ ]{{0,3}}/(?P<directive>[A-Za-z]\w*+)(?!\S))
    | (?=[`<$\\])(?: (?P<ticks>`+) | (?P<comment><!--) | (?P<tag><%)
                   | (?P<escape>\\\$) | (?P<command>\$\() | (?P<variable>{_VARIABLE}))""",
    re.MULTILINE | re.VERBOSE,
)
_IN_TAG = re.compile(rf"""\\.|["'#]|\$\(|{_VARIABLE}""", re.DOTALL)
_IN_COMMAND = re.compile(r"""\\.|\$\(|["'()]""", re.DOTALL)
_PARAGRAPH_END = rf"\n(?:[ \t]*+\n|{_MARGIN}(?:```|~~~))"
_LANGUAGE = re.compile(r"[\w+-]*+[ \t]*+\n")
_LONG_RUN = 8  # Longer runs of backticks all match each other, so that there are few closers to look for.
_VALUES_IN_A_TAG = 1000
_HIDDEN = "\ufffc"
SHELL_DIRECTIVES = ("shell", "sh")


class Scanner:
    """Splits a text into pieces. Nothing in the `pasted` ranges starts or completes a command or tag.

    A `typed` line keeps its comments, and all its code blocks. In a file, a block that holds nothing but
    a command, or a tag that starts with one of the `names`, is filled with its value.
    """

    def __init__(
        self,
        text: str,
        *,
        shell: bool = True,
        erb: bool = True,
        is_directive: Callable[[str, int], bool] = lambda name, line: False,
        pasted: Sequence[tuple[int, int]] = (),
        first_line: int = 1,
        typed: bool = False,
        names: Container[str] = (),
        offset: int = 0,
    ) -> None:
        self.text = text
        self.visible = _hide(text, pasted)
        self.shell = shell
        self.erb = erb
        self.is_directive = is_directive
        self.typed = typed
        self.names = names
        self._line = first_line
        self._offset = offset
        self._counted = 0
        self._found: dict[str, int] = {}
        self._command_left_open = False

    def __iter__(self) -> Iterator[Piece]:
        return self._scan(0, len(self.text))

    def _scan(self, done: int, end: int) -> Iterator[Piece]:
        position = done
        while match := _START.search(self.visible, position, end):
            start, position, pieces = self._read(match, done, end)
            if pieces is None:
                continue
            if start > done:
                yield Piece("text", self.text[done:start])
            yield from pieces
            done = position
        if done < end:
            yield Piece("text", self.text[done:end])

    def _read(self, match: re.Match[str], done: int, end: int) -> tuple[int, int, Sequence[Piece] | None]:
        """Where the thing at `match` starts and ends, and its pieces; None if it is plain text."""
        start, after = match.span()
        match match.lastgroup:
            case "fence":
                block = next(code_blocks(self.visible, start))
                fence = match.start("fence")
                is_quoted = ">" in match[0]
                return fence, block.end, None if is_quoted else self._only_value(block, fence)
            case "ticks":
                return start, self._code_span_end(after - start, after, end), None
            case "comment" if (close := self._next("-->", after)) < end:
                if self.typed:
                    return start, close + 3, None
                return *self._with_its_line(start, close + 3, done, end), ()
            case "directive" if self.is_directive(match["directive"], line := self._line_at(start)):
                stop = min(self._next("\n", after), end)
                head = Piece("directive", self.text[start:after], line, match["directive"])
                tail = Piece("line_end", self.text[stop : stop + 1], line)
                scan = self._shell_line if head.code.lower() in SHELL_DIRECTIVES else self._scan
                return start, min(stop + 1, end), [head, *scan(after, stop), tail]
            case "tag" if self.erb:
                return self._tag(start, done, end)
            case "escape" if self.shell:
                return start, after, [Piece("text", "$")]
            case "command" | "variable" if self.shell:
                piece = self._dollar(start, after, end)
                stop = start + len(piece.source)
                return start, stop, None if self._touches_paste(start, stop) else [piece]
        return start, after, None

    def _only_value(self, block: CodeBlock, start: int) -> list[Piece] | None:
        """The piece for a block that holds one command or tag and nothing else."""
        code = block.code.strip()
        name = re.match(r"<%= *+(\w++)", code)
        if self.typed or not block.closed or not (code.startswith("$(") or (name and name[1] in self.names)):
            return None
        pieces = list(
            Scanner(code, shell=self.shell, erb=self.erb, first_line=self._line_at(start) + 1, offset=start)
        )
        if len(pieces) != 1 or pieces[0].kind not in ("command", "output"):
            return None
        return [pieces[0]._replace(source=self.text[start : block.end], language=block.language)]

    def _shell_line(self, done: int, end: int) -> Iterator[Piece]:
        """Reads a `/shell` line. Only its tags are expanded, and the rest is left to the shell."""
        while self.erb and (start := self._next("<%", done)) < end:
            start, stop, pieces = self._tag(start, done, end)
            yield Piece("shell_code", self.text[done:start])
            yield from (
                each._replace(kind="shell_code") if each.kind == "text" else each for each in pieces or ()
            )
            done = stop
        yield Piece("shell_code", self.text[done:end])

    def _dollar(self, start: int, after: int, end: int) -> Piece:
        line = self._line_at(start)
        slot = f"_value_at_{self._offset + start}"
        if self.text[start + 1] != "(":
            source = self.text[start:after]
            return Piece("variable", source, line, source.strip("${}"), slot)
        stop = self._command_end(after, end)
        if stop is None:
            return Piece("unclosed", "$(", line)
        source = self.text[start:stop]
        arithmetic = source.startswith("$((") and source.endswith("))")
        return Piece("command", source, line, f"echo {source}" if arithmetic else source[2:-1], slot)

    def _command_end(self, position: int, end: int) -> int | None:
        # After one unclosed command there is no telling where the next begins or ends.
        if self._command_left_open:
            return None
        opened = ["("]
        while match := _IN_COMMAND.search(self.visible, position, end):
            token, position, quoted = match[0], match.end(), opened[-1] == '"'
            if token == "'" and not quoted:
                position = self._next("'", position) + 1
            elif token == ('"' if quoted else ")"):
                opened.pop()
                if not opened:
                    return position
            elif token == "$(" or (token in ("(", '"') and not quoted):
                opened.append(token)
        self._command_left_open = True
        return None

    def _tag(self, start: int, done: int, end: int) -> tuple[int, int, Sequence[Piece] | None]:
        text, line = self.text, self._line_at(start)
        mark = self.visible[start + 2 : start + 3]
        if mark == "%":
            return start, start + 3, [Piece("text", "<%")]
        close = self._next("%>", start + 2)
        if close >= end:
            return start, start + 2, [Piece("unclosed", "<%", line)]
        first, stop = start + 2 + (mark in "=-#"), close + 2
        if self._touches_paste(start, stop):
            return start, stop, None
        if mark == "-":
            start = self._with_its_indent(start, done)
        if text[close - 1] == "-":
            close -= 1
            stop += self.visible.startswith("\n", stop, end)
        if mark == "#":
            return start, stop, None if self.typed else ()
        code, inner = self._lift_values(first, close) if self.shell else (text[first:close], ())
        kind: Kind = "output" if mark == "=" else "statement"
        return start, stop, [Piece(kind, text[start:stop], line, code, inner=inner)]

    def _lift_values(self, done: int, end: int) -> tuple[str, tuple[Piece, ...]]:
        """Turns each `$(…)` and `$VAR` in a tag's strings into an interpolation of its slot."""
        code: list[str] = []
        inner: list[Piece] = []
        position, quote = done, ""
        while len(inner) < _VALUES_IN_A_TAG and (match := _IN_TAG.search(self.visible, position, end)):
            token, position = match[0], match.end()
            if token in ("'", '"'):
                quote = "" if token == quote else quote or token
            elif not quote:
                position = self._next("\n", position) if token == "#" else position
            elif token == "\\$":
                code.append(self.text[done : match.start()] + "$")
                done = position
            elif token[0] == "$" and (piece := self._dollar(match.start(), position, end)).slot:
                value = f"#{{{piece.slot}}}"
                # Single quotes interpolate nothing, but strings side by side are joined.
                code += self.text[done : match.start()], value if quote == '"' else f"' \"{value}\" '"
                inner.append(piece)
                done = position = match.start() + len(piece.source)
        return "".join(code) + self.text[done:end], tuple(inner)

    def _code_span_end(self, ticks: int, after: int, end: int) -> int:
        run = f"{ticks}" if ticks < _LONG_RUN else f"{_LONG_RUN},"
        close = self._next(f"(?<!`)`{{{run}}}(?!`)", after)
        paragraph_end = self._next(_PARAGRAPH_END, after)
        # People also open a fence at the end of a sentence, and close it on a line of its own.
        if ticks >= 3 and close == paragraph_end + 1 and _LANGUAGE.match(self.visible, after):
            paragraph_end = close + 1
        return close + ticks if close < min(end, paragraph_end) else after

    def _with_its_indent(self, start: int, done: int) -> int:
        margin = start
        while margin > done and self.visible[margin - 1] in " \t":
            margin -= 1
        return margin if self._starts_line(margin) else start

    def _with_its_line(self, start: int, stop: int, done: int, end: int) -> tuple[int, int]:
        margin = self._with_its_indent(start, done)
        alone = self._starts_line(margin) and self.visible.startswith("\n", stop, end)
        return (margin, stop + 1) if alone else (start, stop)

    def _starts_line(self, position: int) -> bool:
        return position == 0 or self.visible[position - 1] == "\n"

    def _touches_paste(self, start: int, stop: int) -> bool:
        return self.visible is not self.text and self.visible[start:stop] != self.text[start:stop]

    def _next(self, pattern: str, position: int) -> int:
        """Where `pattern` next occurs, or the text's length. No stretch is searched twice."""
        if self._found.get(pattern, -1) < position:
            match = re.compile(pattern).search(self.visible, position)
            self._found[pattern] = match.start() if match else len(self.text)
        return self._found[pattern]

    def _line_at(self, position: int) -> int:
        self._line += self.text.count("\n", self._counted, position)
        self._counted = position
        return self._line


def _hide(text: str, ranges: Sequence[tuple[int, int]]) -> str:
    if not ranges:
        return text
    parts, done = [], 0
    for start, stop in sorted(ranges):
        start, stop = min(max(start, done), len(text)), min(max(stop, done), len(text))
        parts += [text[done:start], _HIDDEN * (stop - start)]
        done = max(start, stop)
    return "".join(parts) + text[done:]
