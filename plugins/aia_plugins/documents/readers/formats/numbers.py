"""A cell's number with all its digits, and with what its number format says of it."""

from __future__ import annotations

import operator
import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

REGIONAL = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
"""Stand-ins for the formats whose order of day and month is up to the reader's computer."""
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)",
    39: "#,##0.00;(#,##0.00)",
    40: "#,##0.00;(#,##0.00)",
}
BUILT_IN |= {12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"}
BUILT_IN |= {18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss"}
BUILT_IN |= REGIONAL
"""Those of Excel's own formats that say something of a value, by the id under which a workbook uses them."""

_GENERAL_DIGITS = 6  # after the first, in a column of the usual width
_TOKEN = re.compile(r'(?i)"[^"]*"|\[[^]]*]|[\\_*].|General|E[+-]0+|.')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)]")
_COMPARE = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}
_DIGITS = ("0", "#", "?", "general", "@")


class _Section(NamedTuple):
    """The part of a format for one range of numbers."""

    condition: tuple[str, float] | None
    before: str
    after: str = ""
    whole: tuple[str, ...] = ()
    """The places before the point, if text is among them, as in `000-00-0000`. Text starts with `'`."""
    zeros: int = 0
    """The fewest digits before the point."""
    decimals: int = 0
    most_decimals: int | None = None
    """The places that it rounds to, if it does."""
    percent: bool = False
    has_number: bool = True
    scale: int = 0
    """The powers of ten that it takes off with no word of its own, as under a heading of `$000`."""


def shown(value: float, code: str = "") -> str:
    """As the format shows it, but never rounded, scaled or grouped, and always with its sign."""
    plain = f"{value:.15g}"  # the digits that Excel keeps, so that 3 is not 3.0
    if 1e15 <= abs(value) <= 2**53:  # other programs store an id of 16 digits whole
        plain = f"{value:.0f}"
    if not code:
        return plain
    sections = _sections(code)
    section = _section_for(value, sections)
    if not section.has_number:
        return f"{plain} [shown as {section.before}]" if any(map(str.isalpha, section.before)) else plain
    if section.percent or "e" in plain:
        plain = f"{Decimal(plain).scaleb(2 * section.percent).normalize():f}"
    whole, _, fraction = plain.lstrip("-").partition(".")
    fraction = fraction.ljust(section.decimals, "0")
    whole = _filled(whole, section.whole) if section.whole else whole.zfill(section.zeros)
    digits = f"{whole}.{fraction}" if fraction else whole
    sign = "-" if value < 0 else ""
    text = f"{section.before}{digits}{section.after}"
    if section.scale and value:
        return (
            f"{sign}{text} [shown as {sign}{Decimal(plain).copy_abs().scaleb(-section.scale).normalize():f}]"
        )
    if sign and _letters(section) not in ("", _letters(sections[0])):  # its words are the sign, as in `Cr`
        return f"-{digits} [shown as {text}]"
    return sign + text


def rounded(value: float, code: str) -> str:
    """As the format shows it, if that has fewer digits than the value. Otherwise ''."""
    section = _section_for(value, _sections(code))
    whole = Decimal(f"{value:.15g}")
    if fraction := re.search(r"[?#0]/([?#]+|\d+)", code):
        return _as_fraction(value, fraction[1])
    if section.most_decimals is not None:
        places = section.most_decimals + 2 * section.percent
    else:
        places = _GENERAL_DIGITS - min(whole.adjusted(), 0)
    near = whole.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
    return "" if near == whole else shown(float(near), code)


def _as_fraction(value: float, below: str) -> str:
    """`below` is the format's denominator, or a mark for each digit that it may have."""
    if below.isdigit():
        return f"{round(value * int(below))}/{below}"
    return str(Fraction(value).limit_denominator(10 ** len(below) - 1))


def _letters(section: _Section) -> str:
    return "".join(filter(str.isalpha, section.before + section.after))


def code_behind(value: float, text: str) -> str:
    """The format that shows the value as this text, or '' if its digits are not the value's, as in `1.2M`."""
    found = re.fullmatch(r"(\D*)(\d(?:.*\d)?)(\D*)", text)
    if not found:
        return '"' + text.replace('"', "") + '"' if text.isalpha() else ""
    before, number, after = (part.replace('"', "") for part in found.groups())
    digits = re.sub(r"\D", "", number)
    for scale, decimals in product((100, 1) if "%" in text else (1,), range(len(digits), -1, -1)):
        size = abs(value) * scale
        has_point = not decimals or number[-decimals - 1 : -decimals] in (".", ",")
        if has_point and abs(Decimal(digits).scaleb(-decimals) - Decimal(size)) * 10**decimals <= 0.501:
            whole = number[: -decimals - 1] if decimals else number
            is_grouped = re.fullmatch(r"[1-9]\d{0,2}([.,'\s]\d{3})+", whole)
            places = "0" if is_grouped else re.sub(r"\D+", r'"\g<0>"', re.sub(r"\d", "0", whole))
            fraction = "." + "0" * decimals if decimals else ""
            code = f'"{before}"{places}{fraction}"{after}"'
            return code.replace("%", '"%"') if scale == 100 else code
    return ""


def _section_for(value: float, sections: list[_Section]) -> _Section:
    if not sections[0].condition:
        position = 1 if value < 0 else 2 if value == 0 else 0
        return sections[position if position < len(sections) else 0]
    for section in sections:
        if not section.condition or getattr(operator, section.condition[0])(value, section.condition[1]):
            return section
    return _Section(None, "")


@cache
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts]


def _section(tokens: list[str]) -> _Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (_COMPARE[found[1]], float(found[2])) if found else None
    places = [n for n, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places:
        return _Section(condition, "".join(map(_literal, tokens)).strip(), has_number=False)
    number, rest = tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    before = "".join(map(_literal, tokens[: places[0]])).lstrip()
    after = "".join(map(_literal, rest)).rstrip()
    if rest[:1] == [","]:  # in thousands or millions, which the text after it may name
        scale = 0 if any(map(str.isalpha, after)) else 3 * rest.count(",")
        return _Section(condition, before.strip("(-"), scale=scale)
    if ")" in after:  # brackets and dashes around a number stand for its sign
        before, after = (before.replace("(", "", 1), "".join(after.rsplit(")", 1)).rstrip())
    before = before if before[:1].isalnum() else before.strip("-−")
    if tokens[: places[0]][-1:] == ["."]:
        number.insert(0, ".")
    point = number.index(".") if "." in number else len(number)
    is_plain = "/" in number or "," in number  # a fraction, or grouped
    whole = (
        ()
        if is_plain
        else tuple(t.lower() if t.lower() in _DIGITS else f"'{_literal(t)}" for t in number[:point])
    )
    template = () if all(place in _DIGITS for place in whole) else whole
    zeros, decimals = whole.count("0"), number[point:].count("0")
    is_fixed = not any(token.lower() in ("general", "@", "/") or token[0] in "Ee" for token in tokens)
    most = sum(token in _DIGITS for token in number[point:]) if is_fixed else None
    return _Section(condition, before, after.rstrip("-"), template, zeros, decimals, most, "%" in tokens)


def _literal(token: str) -> str:
    """The text that a token puts beside the digits."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return token if len(token) == 1 and token not in ".," else ""


def _filled(digits: str, places: tuple[str, ...]) -> str:
    """The digits in the format's places, from the right."""
    text = ""
    for place in reversed(places):
        if place.startswith("'"):
            text = place[1:] + text
        else:
            text = (digits[-1:] or ("0" if place == "0" else "")) + text
            digits = digits[:-1]
    return (digits + text).strip()
