"""A page's address and then its HTML on standard input, to Markdown on standard output.

It runs as a process of its own, since a large page takes seconds and Ctrl+C has to be able to stop it.
"""

import re
import sys
from textwrap import indent
from urllib.parse import urljoin

import webencodings
from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

NOT_CONTENT = ["title", "script", "style", "template", "noscript", "svg", "nav", "iframe"]
DEEPEST = 20_000  # Each unclosed <div> or <font> nests one level deeper.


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
    converter = Converter(heading_style="atx", bullets="-", escape_underscores=False, escape_asterisks=False)
    text = converter.convert_soup(page).strip()
    return f"# {title}\n\n{text}" if title and text and not re.search(r"^# ", text, re.MULTILINE) else text


def saved_page(data: bytes) -> str:
    """The Markdown of an HTML file, in UTF-8 or in the character set that it names."""
    sys.setrecursionlimit(DEEPEST)
    named = EncodingDetector.find_declared_encoding(data, is_html=True)
    try:
        html = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        if not named:
            raise ValueError("it is not UTF-8, and names no other character set") from None
        html = webencodings.decode(data, named, errors="strict")[0]
    return to_markdown(html.replace("\r\n", "\n"), "")


def absolute(address: str, link: str) -> str:
    try:
        return "" if link.startswith(("data:", "javascript:")) else urljoin(address, link)
    except ValueError:
        return ""


if __name__ == "__main__":
    sys.setrecursionlimit(DEEPEST)
    address, _, html = sys.stdin.buffer.read().decode().partition("\n")
    try:
        sys.stdout.buffer.write(to_markdown(html, address).encode(errors="replace"))
    except RecursionError:
        sys.exit("its elements nest too deeply")
