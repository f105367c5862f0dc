"""Rich text: a pass over its control words for what anydoc would lose, and then anydoc."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import marks
from .conversion import Conversion, Look, converted

_TOKEN = re.compile(
    r"(?s)(?P<text>(?:[^\\{}]++|\\'..|\\uc?-?\d+ ?|\\[\\{}~_-])++)"
    r"|\\(?P<word>[a-zA-Z]+)(?P<value>-?\d+)? ?|\\.|."
)
_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+-?\d* ?|\{\\\*[^{}]*}|\s)+([^\\{};]+)")
_NOT_TEXT = "fonttbl colortbl stylesheet info pict object field listtext pntext nonshppict"
_TEXT_AGAIN = ("fldrslt", "shptxt", "footnote", "result")
_SET_APART = re.compile(r"(header|footer)[lrf]?|annotation")
_SHIFTS = {"super": "superscript", "sub": "subscript", "nosupersub": ""}
_STATES = {"v": "hidden", "deleted": "deleted", "revised": "inserted"}


class _Group(NamedTuple):
    """What holds inside a pair of braces."""

    start: int = 0
    """Where it starts among the pieces of the copy."""
    kind: str = ""
    look: Look = Look()
    is_text: bool = True


def text(data: bytes) -> str:
    copy = _Copy(data.decode("latin-1"))
    copy.run()
    return copy.conversion.markdown(copy.bytes(), "rtf") + marks.margins(copy.margins)


class _Copy:
    def __init__(self, source: str) -> None:
        self.conversion = Conversion()
        self.margins: list[str] = []
        self._source = source
        self._pieces: list[str] = []
        self._groups = [_Group()]
        self._fonts: dict[str, str] = {}
        self._preamble = r"{\rtf1"
        self._waiting: list[str] = []  # marks for the next place where text is read

    def bytes(self) -> bytes:
        return "".join(self._pieces).encode("latin-1")

    def run(self) -> None:
        at = 0
        while token := _TOKEN.match(self._source, at):
            at = token.end() + (max(int(token["value"] or 0), 0) if token["word"] == "bin" else 0)
            piece = self._source[token.start() : at]
            group = self._groups[-1]
            if token["text"] and group.is_text and group.look.matters and piece.strip():
                piece = piece.join(map(_as_rtf, self.conversion.brackets(group.look)))
            self._pieces.append(piece)
            if token["word"]:
                self._groups[-1] = self._after(token["word"], token["value"], group)
            elif piece == "\\*":
                self._groups[-1] = group._replace(is_text=False)
            elif piece == "{":
                self._groups.append(group._replace(start=len(self._pieces) - 1, kind=""))
            elif piece == "}" and len(self._groups) > 1:
                self._close(self._groups.pop())

    def _after(self, word: str, value: str | None, group: _Group) -> _Group:
        look = group.look
        if word == "f":
            return group._replace(look=look._replace(font=self._fonts.get(value or "", "")))
        if word == "plain":
            return group._replace(look=Look())
        if word in _SHIFTS:
            return group._replace(look=look._replace(shift="" if value == "0" else _SHIFTS[word]))
        if word in _STATES and (value != "0" or look.state == _STATES[word]):
            return group._replace(look=look._replace(state="" if value == "0" else _STATES[word]))
        if word in _TEXT_AGAIN:
            return group._replace(is_text=True)
        if _SET_APART.fullmatch(word):
            return group._replace(kind=word, look=Look(), is_text=True)
        if word == "formfield" or word in _NOT_TEXT.split():
            return group._replace(kind=word, is_text=False)
        if word == "ansicpg":
            self._preamble += rf"\ansicpg{value}"
        return group

    def _close(self, group: _Group) -> None:
        source = "".join(self._pieces[group.start :]) if group.kind else ""
        if group.kind == "fonttbl":
            self._fonts = {number: name.strip() for number, name in _FONT.findall(source)}
            self._preamble += source
        elif group.kind == "pict" and all(each.kind != "nonshppict" for each in self._groups):
            self._waiting.append(marks.picture())
        elif group.kind == "formfield" and re.search(r"\\fftype1\b", source):
            states = dict(re.findall(r"\\ff(res|defres)([01])\b", source))
            self._waiting.append(marks.checkbox(states.get("res", states.get("defres")) == "1"))
        elif group.kind == "field" and "FORMCHECKBOX" in source and not self._waiting:
            self._waiting.append("[A box to tick, whose state is not saved]")
        elif group.kind == "field" and "EQ " in source:
            self._waiting.append(marks.field_with_reading(self._words_after("fldinst", source)))
        elif _SET_APART.fullmatch(group.kind):
            del self._pieces[group.start :]
            words = self._words_after(group.kind, source)
            if group.kind == "annotation":
                self._waiting.append(f" {marks.comment('', words)}")
            else:
                self.margins += words.split("\n")
        if self._waiting and self._groups[-1].is_text and len(self._groups) > 1:
            self._pieces.append(_as_rtf(self.conversion.token("".join(self._waiting))))
            self._waiting.clear()

    def _words_after(self, word: str, source: str) -> str:
        """The rest of a group that anydoc passes over, read as a document of its own."""
        alone = self._preamble + "{" + source.partition(f"\\{word}")[2] + "}"
        return self.conversion.resolved(converted(alone.encode("latin-1"), "rtf"))


def _as_rtf(token: str) -> str:
    return r"{\uc1" + "".join(rf"\u{ord(c) - 65536 * (ord(c) > 32767)}?" for c in token) + "}"
