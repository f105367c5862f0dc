"""Markdown for a terminal, drawn while it arrives.

stream   cuts chunks into lines, and previews what is unfinished
blocks   follows lists and quotes, and hands each line to a paragraph, a table or a code block
inline   emphasis, code spans and links
styled   text with styles: measuring, wrapping and painting it

Markdown libraries parse a whole document, so a long block would be parsed again for every chunk.
Here each block holds back a bounded amount of text, and what it lets go is never looked at again.
"""

from .stream import MarkdownStream, MarkdownTail

__all__ = ["MarkdownStream", "MarkdownTail"]
