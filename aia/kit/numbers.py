"""Reads a text that is one number, whole: `-1,200.50`, `2½`, `3 x 10⁸`, `$1.5 million` or `18 eggs`."""

from __future__ import annotations

import re
import unicodedata
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fractions import Fraction

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12}
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "%": "percent", "°": "degree"}
_WHOLE = r"[1-9]\d{0,2}(?:(?:,\d{3}){1,30}|(?:[ ]\d{3}){1,30})|0|[1-9]\d{0,99}"
_DIGITS = rf"(?:(?:{_WHOLE})(?:\.\d{{1,100}})?|\.\d{{1,100}})"
_WORD = r"[A-Za-zµ]{1,30}(?:\^[23])?"
_NUMBER = rf"""(?x)
    (?: (?P<name>[a-z]) \ ?=\ ? )?
    (?P<signs> [-+]?(?:[$€£¥]\ ?)? | [$€£¥]- )
    (?:
        (?: (?P<whole>\d{{1,9}}) \ (?=\d+/\d) )? (?P<above>\d{{1,100}}) \ ?/\ ? (?P<below>[1-9]\d{{0,99}})
      | (?: (?P<factor>{_DIGITS}) \ ?[x*]\ ? )?
        (?P<base>[1-9]\d{{0,2}}) \^ (?P<power>[-+]?\d{{1,3}})
      | (?P<digits>{_DIGITS} (?:[eE][-+]?\d{{1,3}})? )
    )
    (?: \ (?P<scale>(?i:{"|".join(_SCALES)})) )?
    (?P<unit>
        \ ?[%€£] | \ ?°\ ?[CF]? | [kcm][gml]
      | \ (?:(?:square|cubic)\ )? {_WORD} (?:(?:/|\ per\ |\ an?\ ){_WORD})?
    )?
"""
# Such a word after a number may change its value, and so is never taken for a unit.
_NO_UNIT = r"""(?x)
    (?![gmshlLNVWJ]\b) [A-Za-z]
  | (?i:
        (?:[mb]|tr|quadr|quint)ill?[ij]?(?:[oa]n|[oa]rd|ar)\w* | mil | [mbt]r?l?n | mio | mrd | bil | mill
      | (?:dozen|hundred|thousand|lakh|lac|crore|grand|gross|score|tausend|mille|cr|ten)s?
      | half | halves | (?:third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|\w*t[eh]e?nth)s?
      | \w*(?:dredth|sandth|tieth|elfth)s? | squared | cubed | factorial | doubled | halved | repeating
      | recurring | pi | tau | root | sqrt | sin | cos | tan | log | ln | plus | minus | negative | not
      | or | and | less | more | fewer | below | above | bce? | [ap]m | [xyzabc]{2,3}
    )
"""


class Number(NamedTuple):
    """An amount, and what stood beside it."""

    amount: Fraction
    unit: str
    """One spelling for `$` and `dollars`, or '' if there was none."""


def in_plain_signs(text: str) -> str:
    """The text with LaTeX's and Unicode's ways to write a number in ASCII, as in `2 1/2` and `10^8`."""
    if not text.isascii():
        text = re.sub("[⁺⁻⁰¹²³⁴-⁹]+", lambda raised: "^" + unicodedata.normalize("NFKC", raised[0]), text)
        text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
        text = re.sub(r"[¼-¾⅐-⅞](?!\d)", lambda part: unicodedata.normalize("NFKC", part[0]), text)
        text = text.translate(str.maketrans("−–‐‑×·⁄", "----**/"))
    if "\\" in text or "{" in text:
        text = re.sub(r"\\(?:left|right|displaystyle)\b|\\!", "", text.replace("{,}", ","))
        text = re.sub(r"\\[dt]frac", r"\\frac", text)
        text = re.sub(r"\\frac(\d)(\d)", r"\\frac{\1}{\2}", text)
        text = re.sub(r"(?<![\w}^])\\frac\{(-?\d+)\}\{(\d+)\}(?![\w\\^({])", r"\1/\2", text)
        text = re.sub(r"(?<=\d)\\frac\{(\d+)\}\{(\d+)\}(?![\w\\^({])", r" \1/\2", text)
        text = re.sub(r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}", r"\1", text)
        text = re.sub(r"\^\{?\\circ\}?", "°", text)
        text = re.sub(r"\^\{([-+]?\d+)\}(?!\d)", r"^\1", text)
        text = re.sub(r"\\(?:times|cdot)(?![a-z])", "*", text)
        text = re.sub(r"(?<!\\)\\([$%])", r"\1", re.sub(r"(?<!\\)\\[,; ]", " ", text))
    return " ".join(text.split())


def changes_a_number(word: str) -> bool:
    """Whether a number before this word may not stand for itself, as before `million` or `squared`."""
    return re.fullmatch(_NO_UNIT, word) is not None


def read_number(text: str) -> Number | None:
    """The number that the whole of a text `in_plain_signs` is, or `None`."""
    from fractions import Fraction

    found = re.fullmatch(_NUMBER, text)
    if not found:
        return None
    unit = (found["unit"] or "").strip()
    currency = found["signs"].strip("-+ ")
    if changes_a_number(re.split("[ /^]", unit)[0]) or (currency and unit == "m"):
        return None
    if found["below"]:
        amount = int(found["whole"] or 0) + Fraction(int(found["above"]), int(found["below"]))
    else:
        amount = Fraction(re.sub("[, ]", "", found["digits"] or found["factor"] or "1"))
        amount *= Fraction(found["base"] or 1) ** int(found["power"] or 1)
    amount *= _SCALES.get((found["scale"] or "").lower(), 1)
    beside = dict.fromkeys(map(_one_spelling, filter(None, [found["name"], currency, unit])))
    return Number(-amount if "-" in found["signs"] else amount, " ".join(beside))


def _one_spelling(unit: str) -> str:
    is_symbol = len(unit) <= 3  # whose case counts, as in mW and MW
    return _SIGNS.get(unit, unit) if is_symbol else unit.lower().removesuffix("s")
