"""Bytes into text, and text that is safe to show or to quote."""

from __future__ import annotations

from collections.abc import Callable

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


def decode(data: bytes, name: str, warn: Callable[[str], object] | None = None) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, as text. `name` is for the error.

    Given `warn`, it takes data in which under 1% of the bytes are bad or NUL, and writes those as `\\xe9`.
    """
    import webencodings

    text, encoding = webencodings.decode(data, "utf-8", errors="replace")
    strays = text.count("\0") + text.count("\ufffd") - data.count("\ufffd".encode(encoding.name))
    if strays > 0:
        if not warn or strays * 100 >= len(data):
            raise _refusal(data, name, encoding.name)
        warn(f"{name} has bytes that are not UTF-8 text ({strays:,}). Each is sent as \\xNN.")
        text = webencodings.decode(data, "utf-8", errors="backslashreplace")[0].replace("\0", "\\x00")
    # Mixed line ends, as in the diff of a Windows file, are part of the content.
    return str(text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text)


def _refusal(data: bytes, name: str, encoding: str) -> AiaError:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return AiaError(
            f"{name} is not UTF-8 text (byte 0x{data[error.start]:02x} on line {line}). "
            "It is binary or in an old code page: save it as UTF-8."
        )
    return AiaError(
        f"{name} is binary (it has NULs), or UTF-16 with no byte-order mark. Save it as UTF-8 text."
    )


def split_lines(text: str) -> list[str]:
    """Splits at any system's line ends, but not at the form feeds and separators that `splitlines` takes."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def tagged(tag: str, text: str, **attributes: object) -> str:
    """The text, unchanged, between tags that tell a model what it is and where it ends."""
    values = {name: " ".join(str(value).replace('"', "'").split()) for name, value in attributes.items()}
    opening = " ".join([tag, *(f'{name}="{value}"' for name, value in values.items())])
    return f"<{opening}>\n{text}\n</{tag}>"
