"""Markdown's fenced code blocks: finding them as people and models write them, and writing one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARGIN = r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
_FENCE = rf"(?m)^(?P<margin>{_MARGIN})(?P<mark>`{{3,}}+(?![^`\n]*+`)|~{{3,}}+)(?P<info>[^\n]*+)"
_MARKDOWN = ("markdown", "md", "mdx")
_CONTENT = r"(?s:.{0,20000}?)"  # The bound keeps the search linear where a string never ends.
_LONG_STRING = rf"""(?P<triple>'{{3}}|"{{3}}){_CONTENT}(?P=triple)"""
_SHORT_STRING = r"""(?P<quote>['"])(?:\\.|[^\\\n]){0,500}?(?P=quote)"""
_HERE_DOCUMENT = rf"<<-?[ \t]*+['\"\\]?(?P<word>\w++){_CONTENT}^[ \t]*+(?P=word)\r?$"
_SCRIPT_DOCUMENT = rf"<<[<~-]?['\"]?(?P<word>[A-Z]\w*+){_CONTENT}^[ \t]*+(?P=word)[;,)]*+\r?$"
_STRINGS = {
    language: strings
    for languages, strings in {
        "python python3 py toml elixir julia": f"#.*+|{_LONG_STRING}|{_SHORT_STRING}",
        "java kotlin kt swift scala groovy dart csharp cs": f"//.*+|{_LONG_STRING}|{_SHORT_STRING}",
        "sh bash zsh shell dockerfile": _HERE_DOCUMENT,
        "ruby rb perl php": _SCRIPT_DOCUMENT,
        "rust rs": rf'\br(?P<hashes>#++)"{_CONTENT}"(?P=hashes)',
        "cpp c++": rf'\bR"(?P<tag>\w*+)\({_CONTENT}\)(?P=tag)"',
    }.items()
    for language in languages.split()
}
_MAX_DEPTH = 4  # It also keeps the search linear where fences never balance.


class CodeBlock(NamedTuple):
    """A fenced block. `start` and `end` are its place in the text, with both fences."""

    start: int
    end: int
    fence: str
    language: str
    """The first word after the opening fence, in lower case."""
    code: str
    """What it holds, less the fence's own indentation."""
    closed: bool
    """Off if the text ends inside it."""


def code_blocks(text: str, start: int = 0) -> Iterator[CodeBlock]:
    """The outermost blocks, from `start` on. One that holds others is whole, even if their fences match."""
    fences = re.compile(_FENCE)
    while opening := fences.search(text, start):
        closing = _closing(opening)
        code = text[opening.end() + 1 : closing.start() if closing else None]
        if margin := opening["margin"]:
            code = re.sub(rf"(?m)^[{_margin_characters(opening)}]{{0,{len(margin)}}}", "", code)
        start = closing.end() if closing else len(text)
        yield CodeBlock(opening.start(), start, opening["mark"], _language(opening), code, bool(closing))


def fenced(text: str, language: str = "") -> str:
    """The text as a code block, with a fence longer than any that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _closing(opening: re.Match[str]) -> re.Match[str] | None:
    """The fence that balances the opening one. If none does, the first bare one, as in CommonMark."""
    first_bare = None
    depth = 1
    fences = _fences_after(opening)
    for fence in fences:
        if not _is_bare(fence):
            depth += 1
            if depth > _MAX_DEPTH and first_bare:
                break
            continue
        first_bare = first_bare or fence
        if depth == 1 and _language(opening) in _MARKDOWN and _is_introduced(fence):
            partner = next(fences, None)
            if not (partner and _is_bare(partner)):
                break
        elif depth == 1:
            return fence
        else:
            depth -= 1
    return first_bare


def _is_bare(fence: re.Match[str]) -> bool:
    return not fence["info"].strip()


def _fences_after(opening: re.Match[str]) -> Iterator[re.Match[str]]:
    """The later fences that are of its kind, as long, not indented as code is, and not in a string."""
    strings = _STRINGS.get(_language(opening))
    pattern = re.compile(f"{_FENCE}|{strings}") if strings else opening.re
    for fence in pattern.finditer(opening.string, opening.end()):
        if not fence["mark"]:
            continue
        margin = fence["margin"]
        in_line = len(margin) <= len(opening["margin"]) + 3
        is_item = bool(margin.strip(_margin_characters(opening)))
        if fence["mark"].startswith(opening["mark"]) and in_line and not (is_item and _is_bare(fence)):
            yield fence


def _is_introduced(fence: re.Match[str]) -> bool:
    """Whether a bare fence follows a gap, a heading or a colon, and has code right under it."""
    text = fence.string
    line_before = text[text.rfind("\n", 0, fence.start() - 1) + 1 : fence.start()].strip()
    code_follows = re.compile(r"\n[ \t]*+\S").match(text, fence.end())
    return bool(code_follows) and (not line_before or line_before.endswith(":") or line_before[0] == "#")


def _margin_characters(opening: re.Match[str]) -> str:
    return " \t>" if ">" in opening["margin"] else " \t"


def _language(fence: re.Match[str]) -> str:
    return "".join(fence["info"].lower().split()[:1])
