"""Bytes into text, and text that is safe to show."""

from __future__ import annotations

from aia.base.errors import AiaError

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
