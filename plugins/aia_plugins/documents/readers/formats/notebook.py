"""A Jupyter notebook: its cells, and what they show as text."""

from __future__ import annotations

import json
import re
from typing import Any

from aia import fenced, markdown_of_html

_ONLY_A_NAME = re.compile(r"<[^\n]*>|")  # such as <IPython.core.display.HTML object>


def text(data: bytes) -> str:
    book = json.loads(data or b"null")
    if not (isinstance(book, dict) and "cells" in book):
        raise ValueError("it is not a notebook of format 4")
    language = book.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = []
    for cell in book["cells"]:
        source = "".join(cell["source"])
        parts.append(fenced(source, language) if cell["cell_type"] == "code" else source)
        parts += [f"Output:\n{fenced(_output(output))}" for output in cell.get("outputs", ())]
    return "\n\n".join(parts)


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    kinds = output.get("data", {})
    plain, page = ("".join(kinds.get(kind, "")) for kind in ("text/plain", "text/html"))
    if "<table" in page or (page and _ONLY_A_NAME.fullmatch(plain)):  # a table's plain form omits columns
        plain = markdown_of_html(page) or plain
    if _ONLY_A_NAME.fullmatch(plain):
        plain = "".join(kinds.get("text/latex", plain))
    return "".join(output.get("text") or kinds.get("text/markdown") or plain or f"[{', '.join(kinds)}]")
