"""Emphasis, code spans and links.

This is stricter than CommonMark about what opens emphasis, because models write `2*3*4`, `src/*.py`
and `__init__` outside backticks, and a mark taken for emphasis is a character lost. HTML, entities
and LaTeX stay as they were written, and so does a backslash, which is as often part of a path or a
pattern as it is an escape.
"""

import re

from .styled import BLUE, BOLD, CYAN, FLAGS, ITALIC, PLAIN, STRIKE, UNDERLINE, Styled, styled

# Longer text is shown as it is. Paragraphs come in smaller pieces, so only a giant table cell meets this.
_LONGEST = 4000
_DEEPEST = 8
_LINK = BLUE | UNDERLINE

_MARKUP = re.compile(r"[*_`~\[\\]|://")
_TOKEN = re.compile(
    r"""(?=[*_`~\[\\!<h$])(?:
      (?P<dunder>__[a-z][a-z0-9_]{0,40}__(?!_))
    | (?P<marks>\*+|_+|~~+)
    | (?P<code>(?P<ticks>`++)(?P<source>.+?)(?<!`)(?P=ticks)(?!`))
    | (?P<formula>\$\$[^$`]{1,500}+\$\$|\$(?!\s)[^$`\n]{1,300}+(?<!\s)\$(?![\w{(])
        |\\\([^`\n]{1,300}?\\\)|\\\[[^`]{1,500}?\\\])
    | (?P<disarmed>(?<!\S)\\(?P<mark>[*_])(?P<words>\w[^\\*_`\n]{0,200}+)(?<!\s)\\(?P=mark)(?![\w\\]))
    | (?P<dot>(?<=\d)\\\.(?=\ ))
    | (?P<escape>\\[*_`~$<])
    | (?P<link>(?<![A-Za-z0-9\])])!?\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]
        \((?P<target>(?:[^\s()]|\([^\s()]*+\))++)(?P<title>\ "[^"\n]*+")?\))
    | <(?P<bracketed>https?://[^\s<>]++)>
    | (?P<address>https?://(?:[^\s<>`()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()]*+\))+(?<![.,;:!?*_~'"]))
    | (?P<unclosed>`+|\[)
    )""",
    re.VERBOSE | re.DOTALL,
)


def render(text: str, base: int = PLAIN, *, unfinished: bool = False) -> Styled:
    """Style the text. If it is `unfinished`, emphasis that is still open runs to its end."""
    if len(text) > _LONGEST or not _MARKUP.search(text):
        return styled(text, base)
    spans = _Spans(text, base)
    if unfinished:
        spans.close_all()
    pieces = spans.pieces
    return Styled(
        "".join(pieces),
        "".join([chr(style) * len(piece) for piece, style in zip(pieces, spans.styles, strict=True)]),
    )


def safe_cut(text: str) -> int:
    """A late place to split the start of a long paragraph, outside any span that is or may become one."""
    earliest = len(text) // 8
    cut = max(text.rfind(" ", earliest), text.rfind("\n", earliest)) + 1 or len(text) - 1
    spans = _Spans(text, PLAIN)
    unclosed = [(start, len(text)) for start in spans.unclosed() if start >= earliest]
    for start, end in sorted(spans.extents + unclosed, reverse=True):
        if start < cut < end:
            cut = start if start >= earliest else end
    return cut


class _Spans:
    """One pass over the text, which leaves it as `pieces` with their `styles`."""

    def __init__(self, text: str, base: int) -> None:
        self.pieces: list[str] = []
        self.styles: list[int] = []
        self.extents: list[tuple[int, int]] = []
        self._base = base
        self._openers: list[tuple[int, int]] = []  # index in pieces, position in text
        self._strays: list[int] = []
        done = 0
        for token in _TOKEN.finditer(text):
            start, end = token.span()
            self.pieces.append(text[done:start])
            self.styles.append(base)
            done = end
            if token.lastgroup == "marks":
                self._marks(token[0], text[start - 1 : start] or " ", text[end : end + 1] or " ", start)
            else:
                self.extents.append((start, end))
                self._atom(token)
        self._add(text[done:])

    def unclosed(self) -> list[int]:
        return self._strays + [position for _, position in self._openers]

    def close_all(self) -> None:
        while self._openers:
            self._close(self.pieces[self._openers[-1][0]], 0)

    def _add(self, text: str, colour: int = PLAIN) -> None:
        self.pieces.append(text)
        self.styles.append(self._base & FLAGS | colour if colour else self._base)

    def _atom(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        if kind == "code":
            source = token["source"]
            padded = source[0] == source[-1] == " " and source.strip()
            self._add(source[1:-1] if padded else source, CYAN)
        elif kind == "link":
            self._link(token["label"], token["target"], token["title"] or "")
        elif kind in ("address", "bracketed"):
            self._add(token[kind], _LINK)
        elif kind == "dot":  # after a number that is to start no list
            self._add(".")
        elif kind == "disarmed":
            self._add(token["mark"] + token["words"] + token["mark"])
        else:
            if kind == "unclosed":
                self._strays.append(token.start())
            self._add(token[0])

    def _link(self, label: str, target: str, title: str) -> None:
        if label in ("", target) and not title:
            self._add(target, _LINK)
            return
        inner = _Spans(label, self._base)
        self.pieces += inner.pieces
        self.styles += inner.styles
        self._add(" (")
        self._add(target, _LINK)
        self._add(f"{title})")

    def _marks(self, marks: str, before: str, after: str, position: int) -> None:
        if len(marks) <= 3 and self._openers and _closes(marks, before, after):
            marks = self._close(marks, position + len(marks))
        if 0 < len(marks) <= 3 and _opens(marks, before, after):
            self._openers.append((len(self.pieces), position))
            del self._openers[:-_DEEPEST]
        self._add(marks)

    def _close(self, marks: str, end: int) -> str:
        """Pair the marks with the nearest openers of their kind, and return those left over."""
        pieces = self.pieces
        openers = self._openers
        for depth in range(len(openers) - 1, -1, -1):
            index, start = openers[depth]
            opening = pieces[index]
            # One mark never pairs with two: the star in `**a* b**` is text.
            if opening[0] != marks[0] or len(opening) + len(marks) == 3:
                continue
            used = min(len(opening), len(marks))
            flag = STRIKE if marks[0] == "~" else (ITALIC, BOLD, BOLD | ITALIC)[used - 1]
            self.styles[index + 1 :] = [style | flag for style in self.styles[index + 1 :]]
            self.extents.append((start, end))
            pieces[index] = opening[used:]
            marks = marks[used:]
            del openers[depth + bool(pieces[index]) :]
            if not marks:
                break
        return marks


def _in_word(character: str) -> bool:
    # Scripts from U+2E80 on are written without spaces, so emphasis there starts right after a letter.
    return character.isalnum() and character < "\u2e80"


def _opens(marks: str, before: str, after: str) -> bool:
    if after.isspace() or _in_word(before) or before in ")]}\\^":
        return False
    if marks[0] == "_":
        return not before.isalnum() and before not in "./"
    return len(marks) > 1 or (before not in "./" and after not in ",)")


def _closes(marks: str, before: str, after: str) -> bool:
    if before.isspace() or before in "([{":
        return False
    if marks[0] == "_":
        return not after.isalnum()
    return len(marks) > 1 or not (_in_word(after) or before in "/^")
