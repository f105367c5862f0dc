"""Markdown by anydoc, with the marks that it would lose.

A reader first puts tokens into a copy of the file. They pass through anydoc as ordinary text, safe from its
escaping, and then become the marks.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import anydoc

from . import marks, merged_cells
from .package import ENCRYPTED

# Unicode keeps these for a program's own use, so no document has them.
_INSERT = re.compile("\ufdd0(\\d+)\ufdd1")
_SPAN = re.compile("\ufdd2(\\d+)\ufdd3([^\ufdd2\ufdd4]*)\ufdd4")
_SAME_STATE = re.compile("\ufdd5(\\w+)\ufdd5( *)\\[\\1: ")
_STATE_END = re.compile("\ufdd5\\w+\ufdd5")
_LEFT_OVER = re.compile('\ufdd2\\d+\ufdd3|\ufdd4|<a id="[^"]*"></a>')


class Look(NamedTuple):
    """What a stretch of text means by the way it is shown."""

    shift: str = ""
    """`superscript` or `subscript`."""
    font: str = ""
    state: str = ""
    """`hidden`, `deleted`, `inserted` or `struck`."""

    @property
    def matters(self) -> bool:
        return bool(self.shift or self.state) or marks.is_sign_font(self.font)


class Conversion:
    """The tokens of one document."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._looks: dict[Look, int] = {}

    def token(self, text: str) -> str:
        """Stands for this text, exactly."""
        self._texts.append(text)
        return f"\ufdd0{len(self._texts) - 1}\ufdd1"

    def brackets(self, look: Look) -> tuple[str, str]:
        """What goes before and after text with this look."""
        return f"\ufdd2{self._looks.setdefault(look, len(self._looks))}\ufdd3", "\ufdd4"

    def span(self, text: str, look: Look) -> str:
        return text.join(self.brackets(look)) if look.matters and text.strip() else text

    def markdown(self, data: bytes, kind: anydoc.Format) -> str:
        markdown = converted(data, kind)
        return self.resolved(markdown if kind == "docx" else self.with_merged_cells(markdown, data, kind))

    def with_merged_cells(self, markdown: str, data: bytes, kind: anydoc.Format) -> str:
        if not any("|  |" in table[0].partition("---")[2] for table in merged_cells.TABLE.finditer(markdown)):
            return markdown  # which saves a second reading
        blocks = anydoc.to_document(data, kind).blocks
        return merged_cells.with_marks(markdown, blocks, lambda cell: marks.merged(self.resolved(cell)))

    def resolved(self, text: str) -> str:
        """The text with marks in place of its tokens."""
        looks = list(self._looks)
        text = _SPAN.sub(lambda found: _marked(found[2], looks[int(found[1])]), text)
        text = _STATE_END.sub("]", _SAME_STATE.sub(r"\2", text))
        text = _INSERT.sub(lambda found: self._texts[int(found[1])], text)
        return _LEFT_OVER.sub("", text).strip()


def converted(data: bytes, kind: anydoc.Format) -> str:
    try:
        return anydoc.to_markdown_bytes(data, kind, ocr="reject")  # its hosted OCR would upload the file
    except anydoc.EncryptedError:
        raise ValueError(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise ValueError(f"it is too large or too intricate ({error})") from None
    except anydoc.ConvertError as error:
        raise ValueError(f"it is broken ({error})") from None


def _marked(text: str, look: Look) -> str:
    if marks.is_sign_font(look.font):
        text = marks.as_drawn(re.sub(r"\\([^\w\s])", r"\1", text), look.font)
    if look.shift:
        text = marks.raised(text) if look.shift == "superscript" else marks.lowered(text)
    if look.state and (core := text.strip()):
        text = text.replace(core, f"[{look.state}: {core}\ufdd5{look.state}\ufdd5")
    return text
