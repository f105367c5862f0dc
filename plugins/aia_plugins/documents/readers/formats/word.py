"""A text document or a book. Its content tells its format, since a `.doc` is often RTF or a `.docx`."""

from __future__ import annotations

import re
from importlib import import_module

import anydoc

from .package import ENCRYPTED, OLD_OFFICE, Package


def text(data: bytes) -> str:
    if data.startswith(b"PK"):
        Package(data)  # refuses a bomb before anything unpacks it
    kind = anydoc.format_from_bytes(data)
    if kind not in ("docx", "doc", "odt", "rtf", "epub"):
        if kind:
            raise ValueError(f"it is really a .{kind} file. Rename it")
        raise ValueError(ENCRYPTED if data.startswith(OLD_OFFICE) else "it is broken, or is no document")
    found: str = import_module(f".{kind}", __package__).text(data)
    if not re.sub(r"\[Picture]|\s", "", found):
        raise ValueError("it has no text")
    return found
