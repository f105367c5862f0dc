"""Finds the final answer in a reply, and holds it against the target as text, a number or a choice."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

ASK_FOR_ANSWER_LINE = (
    "End your reply with a last line of the form `Answer: X`, where X is the final answer alone."
)
"""The same for all three scorers, so that an answer that is kept serves any of them."""

_ANSWER_LINE = re.compile(
    r"(?im)(?:^[\s>#*_`\d.)-]{0,12}|[.!?] [*_`]*)(?:final )?answer[*_`]*:[*_`]*\s*(\S.*)"
)
_NUMBER = re.compile(
    r"""(?x)
    (?P<sign> (?<![\w)]) - )? [$€£]?
    (?P<digits> (?: \d{1,3} (?: ,\d{3}(?!\d) )+ | \d{1,100} ) (?: \.\d{1,100} )? | (?<!\w) \.\d{1,100} )
    (?P<exponent> [eE][+-]?\d{1,3}(?!\d) )?
    (?: / (?P<below> [1-9]\d{0,99} ) )?
    """
)
_POWER = re.compile(r"(?<![\d.,])(\d{1,3})\^\{?(\d{1,2})(?!\.?\d)\}?")
_MIXED = re.compile(r"(?<![\d.,/])(\d{1,9}) (\d{1,3}/[1-9]\d{0,2})(?![\d/])")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_LEADING_CHOICE = re.compile(r"(?i)(?:(?:option|choice|the answer is) )?\(?([a-z])(?:$|[).:,]| [-–—(])")
_BRACKETED_CHOICE = re.compile(r"\(([A-Z])\)")
_DRESSING = "*_`\"'“”‘’ \t\r\n"


def answer_line(reply: str) -> str | None:
    """What follows the last `Answer:`."""
    found = _ANSWER_LINE.findall(reply)
    return found[-1].strip() if found else None


def final_answer(reply: str) -> str:
    """The answer line, or else the whole reply."""
    return answer_line(reply) or reply


def as_text(text: str) -> str:
    """The text without its case, spacing, emphasis, quotes and full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", _without_latex(text)).casefold().split())
    return plain.strip(_DRESSING).removesuffix(".").strip(_DRESSING) or plain


def numbers(text: str) -> list[Fraction]:
    """Each number in the text: `1,200`, `-3.50`, `$5`, `3/4` or `2e3`."""
    found = []
    for number in _NUMBER.finditer(_in_one_piece(_without_latex(text).replace("−", "-"))):
        digits = number["digits"].replace(",", "") + (number["exponent"] or "")
        value = Fraction(digits) / int(number["below"] or 1)
        found.append(-value if number["sign"] else value)
    return found


def _in_one_piece(text: str) -> str:
    """The text with `1 1/2`, `3 x 10^8` and `2^10` each written as one number."""
    text = re.sub(r"(?<=\d) ?(?:[x×*]|\\times) ?10\^\{?([+-]?\d{1,3})\}?", r"e\1", text)
    text = _POWER.sub(lambda found: str(int(found[1]) ** int(found[2])), text)
    return _MIXED.sub(lambda found: str(int(found[1]) + Fraction(found[2])), text)


def last_number(text: str) -> Fraction | None:
    return next(reversed(numbers(text)), None)


def final_number(reply: str) -> Fraction | None:
    """The number on the answer line, or without one the last in the reply."""
    line = answer_line(reply)
    if line is None:
        return last_number(reply)
    # In `3 + 4 = 7 eggs in 2 boxes (from 1 hen)`, the result is 7.
    result = re.sub(r"(?<=\S) \([^()]*\)", "", line).rpartition("=")[2]
    result = _SPACE_IN_THOUSANDS.sub("", result)
    if re.search(r"\d\W* or \W*\d", result) and len(set(numbers(result))) > 1:
        return None  # it hedges
    return next(iter(numbers(result) or numbers(line)), None)


def as_choice(text: str) -> str | None:
    """The letter in `B`, `(b)` or `B. Paris`. A text that names two has chosen none."""
    plain = _without_latex(text).replace("*", "").strip(_DRESSING)
    letters = set(_BRACKETED_CHOICE.findall(plain))
    if leading := _LEADING_CHOICE.match(plain):
        letters.add(leading[1].upper())
        letters.update(re.findall(r"^(?:or |and )?([A-Z])\.?$", plain[leading.end() :].strip()))
    return letters.pop() if len(letters) == 1 else None


def _without_latex(text: str) -> str:
    if "\\" not in text:
        return text
    text = text.replace("{,}", ",").replace("\\$", "\0")
    text = re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text)
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|mathbf|textbf)\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"\\boxed\{([^{}]*)\}", r"\1", text)
    return re.sub(r"\\[()\[\],!]|\$", "", text).replace("\0", "$")
