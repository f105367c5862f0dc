"""A page's address and then its HTML on standard input, to Markdown on standard output.

It runs as a process of its own, since a large page takes seconds and Ctrl+C has to be able to stop it.
"""

import re
import sys
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

NOT_CONTENT = ["head", "title", "script", "style", "template", "noscript", "svg", "nav", "iframe"]


def to_markdown(html: str, address: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for base in page.find_all("base", href=True, limit=1):
        address = absolute(address, str(base["href"]))
    for element in page.find_all(True):
        # A page may leave its head unclosed, with the body inside it.
        if element.name in NOT_CONTENT and not (element.name == "head" and element.find(["body", "p"])):
            element.extract()
        for attribute in {"href", "src"} & element.attrs.keys():
            element[attribute] = absolute(address, str(element[attribute]))
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", escape_underscores=False, escape_asterisks=False
    )
    text = converter.convert_soup(page).strip()
    return f"# {title}\n\n{text}" if title and text and not re.search(r"^# ", text, re.MULTILINE) else text


def absolute(address: str, link: str) -> str:
    try:
        return "" if link.startswith(("data:", "javascript:")) else urljoin(address, link)
    except ValueError:
        return ""


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)  # Each unclosed <p> or <li> nests one level deeper.
    address, _, html = sys.stdin.buffer.read().decode().partition("\n")
    try:
        sys.stdout.buffer.write(to_markdown(html, address).encode(errors="replace"))
    except RecursionError:
        sys.exit("its elements nest too deeply")
