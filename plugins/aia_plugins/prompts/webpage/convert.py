"""A page's address and then its HTML on standard input, to Markdown on standard output.

It runs as a process of its own, since a large page takes seconds and Ctrl+C has to be able to stop it.
"""

import sys

import webencodings
from bs4.dammit import EncodingDetector

from aia import markdown_of_html

DEEPEST = 20_000  # Each unclosed <div> or <font> nests one level deeper.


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
    return markdown_of_html(html.replace("\r\n", "\n"), "")


if __name__ == "__main__":
    sys.setrecursionlimit(DEEPEST)
    address, _, html = sys.stdin.buffer.read().decode().partition("\n")
    try:
        sys.stdout.buffer.write(markdown_of_html(html, address).encode(errors="replace"))
    except RecursionError:
        sys.exit("its elements nest too deeply")
