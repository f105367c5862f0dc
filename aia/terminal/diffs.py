"""Which lines of a text are parts of a unified diff."""

from __future__ import annotations

from collections.abc import Iterator

_CHANGES = {"+": "good", "-": "error", " ": "plain", "\\": "notice", "": "plain"}


def line_styles(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its style. A line that starts with a dash is a removal only inside a hunk."""
    lines = text.split("\n")
    in_hunk = False
    for number, line in enumerate(lines):
        if _names_a_file(lines, number):
            in_hunk = False
            yield line, "bold"
        elif line.startswith("@@ "):
            in_hunk = True
            yield line, "accent"
        elif in_hunk and line[:1] in _CHANGES:
            yield line, _CHANGES[line[:1]]
        else:
            in_hunk = False
            yield line, "plain"


def _names_a_file(lines: list[str], number: int) -> bool:
    first = number - 1 if lines[number].startswith("+++ ") else number
    return [line[:3] for line in lines[first : first + 3]] == ["---", "+++", "@@ "]
