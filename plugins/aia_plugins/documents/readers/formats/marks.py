"""How what a person sees, and plain text would lose, is written down. All the formats use the same marks."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from io import StringIO

_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|[®™©°*†‡′'⁰¹²³⁴-₎]*")
_MERGED_CHARACTERS = 60

# These fonts draw their own signs in the places of letters. Word may add U+F000 to the place.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
)
_SIGN_FONTS = {
    "symbol": dict(enumerate(_SYMBOL[0], 0x20)) | dict(enumerate(_SYMBOL[1], 0xA0)),
    "wingdings": dict(zip(b" (*JKLlnopqruvx\x9f\xa7\xa8\xab\xd8", " ☎✉☺😐☹●■☐☐☐☐◆❖☒•▪☐★➢", strict=True))
    | dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xfb\xfc\xfd\xfe", "←→↑↓←→✗✓☒☑", strict=True)),
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": dict(zip(b" fghi", " ←→↑↓", strict=True)),
    "webdings": dict(zip(b" acr", " ✓☐✗", strict=True)),
}


def raised(text: str) -> str:
    """`10⁶`, or `x^(a)` where Unicode has no raised form."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def is_sign_font(font: str) -> bool:
    return font.lower() in _SIGN_FONTS


def as_drawn(text: str, font: str) -> str:
    """The signs that a font such as Symbol draws for the text: `m` is `µ`."""
    signs = _SIGN_FONTS.get(font.lower())
    if not signs:
        return text
    return re.sub("[ -\xff\uf020-\uf0ff]", lambda found: signs.get(ord(found[0]) & 0xFF, "[symbol]"), text)


def with_reading(base: str, reading: str) -> str:
    """For a word with small letters above it, as in Japanese."""
    return f"{base}({reading})"


def field_with_reading(code: str) -> str:
    """The word that an old format stores only in a field's code, or '' for any other field."""
    found = re.search(r"(?s)EQ .*up ?\d+\((.*)\)[,;](.*)\)", code)
    return with_reading(found[2], found[1]) if found else ""


def checkbox(ticked: bool) -> str:
    return "☒" if ticked else "☐"


def picture(description: str = "") -> str:
    description = " ".join(description.split())
    return f"[Picture: {description}]" if description else "[Picture]"


def embedded(program: str) -> str:
    return f"[Embedded object, not read: {program}]" if program else "[Embedded object, not read]"


def comment(author: str, text: str) -> str:
    by = f" by {author}" if author else ""
    return f"[Comment{by}: {' '.join(text.split())}]"


def merged(text: str) -> str:
    """For a cell that the one above reaches into. A bare copy would count an amount twice."""
    text = " ".join(text.replace("|", " ").split())
    cut = "…" if len(text) > _MERGED_CHARACTERS else ""
    return f"[merged: {text[:_MERGED_CHARACTERS]}{cut}]" if text else ""


def margins(texts: Iterable[str]) -> str:
    """The paragraphs of a document's headers and footers, each once, to go after its text."""
    lines = "\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))
    return f"\n\nHeaders and footers:\n{lines}" if lines else ""


def as_csv(rows: Iterable[Iterable[str]]) -> str:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip("\n")


def _shifted(text: str, figures: dict[int, int], sign: str) -> str:
    core = text.strip()
    if _SAME_ON_THE_LINE.fullmatch(core):
        return text
    return text.replace(core, f"{sign}({core})" if set(core) - set(_FIGURES) else core.translate(figures))
