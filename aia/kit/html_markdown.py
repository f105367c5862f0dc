"""HTML as Markdown. Its libraries are slow to import, so `markdown_of_html` loads this on first use."""

import re
from textwrap import indent
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from aia.base.text import shorten

NOT_CONTENT = ["title", "script", "style", "template", "noscript", "svg", "nav", "iframe"]
_FIGURES = "0123456789+-−"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_MERGED_CHARACTERS = 60


class Converter(MarkdownConverter):
    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Keeps count in the list's `start`. The library counts anew for each item, in quadratic time."""
        if not (el.parent and el.parent.name == "ol"):
            return str(super().convert_li(el, text, parent_tags))  # type: ignore[misc]
        start = str(el.parent.get("start"))
        number = int(start) if start.isdecimal() and len(start) < 10 else 1
        el.parent["start"] = str(number + 1)
        bullet = f"{number}. "
        return bullet + indent(text.strip(), " " * len(bullet)).lstrip() + "\n"

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return _shifted(text, _RAISED, "^")

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return _shifted(text, _LOWERED, "_")

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.get("type") in ("checkbox", "radio"):
            return "☒" if el.has_attr("checked") else "☐"
        return ""


def to_markdown(html: str, address: str) -> str:
    page = BeautifulSoup(html, "lxml")  # Python's own parser nests each unclosed <li> or <td> in the last.
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for base in page.find_all("base", href=True, limit=1):
        address = absolute(address, str(base["href"]))
    for element in page.find_all(True):
        if element.name in NOT_CONTENT:
            element.extract()
        for attribute in {"href", "src"} & element.attrs.keys():
            element[attribute] = absolute(address, str(element[attribute]))
    for table in page.find_all("table"):
        if _is_for_layout(table):
            _as_blocks(table)
        else:
            _fill_merged_cells(page, table)
    converter = Converter(heading_style="atx", bullets="-", escape_underscores=False, escape_asterisks=False)
    text = converter.convert_soup(page).strip()
    return f"# {title}\n\n{text}" if title and text and not re.search(r"^# ", text, re.MULTILINE) else text


def absolute(address: str, link: str) -> str:
    try:
        return "" if link.startswith(("data:", "javascript:")) else urljoin(address, link)
    except ValueError:
        return ""


def _shifted(text: str, figures: dict[int, int], sign: str) -> str:
    """`10⁶`, or `x^(a)`. A link or a sign cannot be taken for a part of the word before it."""
    if text and not text.strip(_FIGURES):
        return text.translate(figures)
    return f"{sign}({text})" if text[:1].isalnum() and text not in ("st", "nd", "rd", "th") else text


def _is_for_layout(table: Tag) -> bool:
    """Mail is set in tables within tables. Markdown cannot nest them, so their rows would run together."""
    has_header = any(row.find("th", recursive=False) for row in _rows(table))
    return not has_header and table.find("table") is not None


def _as_blocks(table: Tag) -> None:
    for row in _rows(table):
        cells = row.find_all("td", recursive=False)
        is_a_line = not row.find("table") and sum(bool(cell.get_text(strip=True)) for cell in cells) > 1
        for cell in cells:
            cell.name = "span" if is_a_line else "div"
        for cell in cells[1:] if is_a_line else ():
            cell.insert_before(" | ")
        row.name = "div"
    table.name = "div"


def _rows(table: Tag) -> list[Tag]:
    groups = table.find_all(["thead", "tbody", "tfoot"], recursive=False)
    return [row for group in [table, *groups] for row in group.find_all("tr", recursive=False)]


def _fill_merged_cells(page: BeautifulSoup, table: Tag) -> None:
    """Gives each row a cell where one above reaches into it, so that the rest keep their columns."""
    reaching: dict[int, tuple[Tag, int]] = {}  # by column: a cell, and how many more rows it covers
    for row in _rows(table):
        own = row.find_all(["td", "th"], recursive=False)[::-1]
        column = 0
        while own or column in reaching:
            if column in reaching:
                above, rows = reaching.pop(column)
                words = shorten(" ".join(above.get_text().split()), _MERGED_CHARACTERS)
                cell = page.new_tag(
                    "td", colspan=str(_span(above, "colspan")), string=words and f"[merged: {words}]"
                )
                if own:
                    own[-1].insert_before(cell)
                else:
                    row.append(cell)
            else:
                above = own.pop()
                rows = _span(above, "rowspan")
            if rows > 1:
                reaching[column] = (above, rows - 1)
            column += _span(above, "colspan")


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, ""))
    return max(int(value), 1) if value.isdecimal() and len(value) < 5 else 1
