"""Bytes into text, and text that is safe to show."""

from __future__ import annotations

from collections.abc import Sequence

from aia.errors import AiaError

_VISIBLE: dict[int, str | None] = {
    **{code: chr(0x2400 + code) for code in range(32) if chr(code) not in "\n\t"},
    **{code: f"\\x{code:02x}" for code in range(0x7F, 0xA0)},
    **{code: f"\\u{code:04x}" for code in (0x202D, 0x202E)},  # these reverse what follows them
    ord("\r"): None,
}


def printable(text: str) -> str:
    """The text with each control character, other than newline and tab, made visible and harmless."""
    return text.translate(_VISIBLE)


def shorten(text: str, width: int = 80) -> str:
    """The start of the text, on one line of at most `width` characters."""
    start = text.lstrip()[: width * 20]
    line = " ".join(start.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def columns(rows: Sequence[Sequence[str]], indent: str = "", width: int = 0) -> str:
    """Rows of cells as aligned lines. Given a `width` with room for it, the last column wraps to fit."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if (room := width - len(indent) - sum(each + 2 for each in widths[:-1])) >= 20:
        from textwrap import wrap

        rows = [
            [*([""] * len(cells) if number else cells), line]
            for *cells, last in rows
            for number, line in enumerate(wrap(last, room, break_on_hyphens=False) or [""])
        ]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def decode(data: bytes, name: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, as text. `name` is for the error."""
    import webencodings

    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AiaError(
            f"{name} is not UTF-8 text (byte 0x{error.object[error.start]:02x} on line {line}). "
            "It is binary or in an old code page: save it as UTF-8."
        ) from None
    if "\0" in text:
        raise AiaError(f"{name} is binary, or UTF-16 with no byte-order mark. Save it as UTF-8 text.")
    # Mixed line ends, as in the diff of a Windows file, are part of the content.
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def split_lines(text: str) -> list[str]:
    """Splits at any system's line ends, but not at the form feeds and separators that `splitlines` takes."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def counted(number: int, noun: str) -> str:
    """`1 model` or `2 models`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def matches_terms(text: str, terms: str) -> bool:
    """The filter of every listing: the text holds each term and no `-term`, whatever the case."""
    text, words = text.casefold(), terms.casefold().split()
    wanted = [word.removeprefix("+") for word in words if not word.startswith("-")]
    unwanted = [word[1:] for word in words if word.startswith("-") and word[1:]]
    return all(word in text for word in wanted) and not any(word in text for word in unwanted)


def unquoted(text: str) -> str:
    """A directive's argument, less the pair of quotes that people put around one with spaces."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
