"""Which strings a piece of code leaves open, judged by the shapes of their delimiters and by no language."""

from __future__ import annotations

import re
from typing import NamedTuple

_MOST_GUESSES = 8  # It keeps the search linear where strings never end.
_MIRRORED = dict(zip("({[<", ")}]>", strict=True))

_FIRST_CHARACTER = r"""[-#/;\\`'"<@$\[%~:=qrR]"""  # of any token: this test saves trying each in turn
# A comment, an escape, or a string that ends on its own line.
_FINISHED = r"""
    (?<!\S)(?:\#(?!\#*+")|//|--[ ]|;[ ;])[^\n]*+ | \\. | `[^`\n]*+`
  | "(?!"")(?:\\.|[^"\\\n])*+" | (?<!\w)'(?!'')(?:\\.|[^'\\\n])*+'(?!\w)
"""
_OPENERS = r"""
    (?P<triple>'{3}|"{3,}+)
  | <<(?:[<~-]?|-?[ ](?![^\n]*[;)]\r?$))['"\\]?(?P<word>[A-Z_][A-Z\d_]++)\b['"]?
  | (?<=\s)<<[<~-]?['"\\]?(?P<small_word>[a-z]\w++)['"]?
  | \br(?P<hashes>\#++)"
  | R"(?P<tag>\w*+)\(
  | @(?=(?P<here>['"])\r?$)
  | (?P<dollars>\$\w*+\$)
  | \[(?P<level>=*+)\[(?![^\n]*\])
  | (?:%[qQ]?|\bqq?|~[sS])(?P<bracket>[({\[<])(?![^\n]*[)}\]>])
  | (?P<quasi>\[\w++\|)(?![^\n]*\])
  | (?P<comment>(?<!\S)/\*)
  | (?P<cdata><!\[CDATA\[)
  | (?:(?:(?<=\w):|-)[ ][|>][+-]?|=[ ]'')\r?\n(?=(?P<indent>[ >]*[ ])\S)
  | (?P<quote>"|(?<![\w<&])'|(?<=\b[a-zA-Z])'(?![a-z]{1,2}\b))
"""
_TOKEN = f"(?mx) (?={_FIRST_CHARACTER}) (?: {_FINISHED} | {_OPENERS} )"


class OpenString(NamedTuple):
    """A string that has begun."""

    closer: re.Pattern[str]
    """Finds its end. If the group `refuted` matches, it was no string."""
    is_distinct: bool
    """Whether its end is a mark that prose would hardly hold by chance."""


def open_strings(text: str, start: int, end: int) -> list[OpenString]:
    """The strings that begin in this part of the text and do not end in it.

    There may be several, since what looks like the start of one may be an operator or an apostrophe.
    """
    tokens = re.compile(_TOKEN)
    guesses: list[OpenString] = []
    while len(guesses) < _MOST_GUESSES and (token := tokens.search(text, start, end)):
        start = token.end()
        if not token.lastgroup:
            continue
        string = _string_begun_by(token)
        if not (closer := string.closer.search(text, start, end)):
            guesses.append(string)
        elif closer.lastgroup != "refuted":
            start = closer.end()
    return guesses


def _string_begun_by(token: re.Match[str]) -> OpenString:
    kind = str(token.lastgroup)
    mark = re.escape(token[kind])
    distinct = {
        "triple": mark,  # Python, Java, Swift, TOML
        "word": rf"^[ \t>]*+{mark}[;,)]*+\r?$",  # a here document
        "small_word": rf"^[ \t>]*+{mark}\r?$",
        "hashes": f'"{mark}',  # Rust
        "tag": rf'\){mark}"',  # C++
        "here": f"^[ \t>]*+{mark}@",  # PowerShell
        "cdata": r"\]\]>",
        "quasi": r"\|\]",  # Haskell
    }
    if kind in distinct:
        return OpenString(re.compile(distinct[kind], re.MULTILINE), True)
    common = {
        "dollars": mark,  # SQL
        "level": rf"\]{mark}\]",  # Lua, CMake
        "bracket": rf"^[ \t>]*+{re.escape(_MIRRORED.get(token[kind], ''))}",  # Ruby, Perl
        "comment": r"\*/",
        "indent": rf"^(?!{mark})(?=[ >]*+\S)",  # YAML, Nix
        "quote": rf"(?<![^\\]\\){mark}(?P<refuted>(?=[^\W\d_]))?",
    }
    return OpenString(re.compile(common[kind], re.MULTILINE), False)
