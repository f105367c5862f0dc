"""Targets in a workbook, whose cells hold figures, days and times that can be written in many ways."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from itertools import product

from aia import AnswerValue

_BEFORE_THE_YEAR = ("%m/%d/", "%d/%m/", "%d.%m.", "%d-%b-", "%B %d ", "%b %d ", "%d %B ", "%d %b ")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", *(start + year for start in _BEFORE_THE_YEAR for year in ("%Y", "%y")))
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p", "%I%p")
_AS_READ = re.compile(r"\d{4}-\d\d-\d\d( [\d:]{8})?|[01]\d:[\d:]{2,5}|2[0-3]:[\d:]{2,5}")
_KEPT_DIGITS = 15
_ONLY_A_TIME = re.compile(r"[\d:]+:\d\d ?(?:[AP]M)?")

_Reading = tuple[datetime | None, ...]
"""A day and a time, of which one may be missing."""


def is_as_near(answer: str, cell: str, shown: str) -> bool:
    """Whether the answer is the cell's figure, rounded no more than the cell shows it."""
    given, whole, rounded = (AnswerValue.of(text).number for text in (answer, cell, shown))
    if not (given and whole and rounded):
        return False
    may_be_a_share = whole.unit == "percent" and not given.unit and abs(given.amount) < 1
    amounts = [given.amount, given.amount * 100] if may_be_a_share else [given.amount]
    leeway = abs(rounded.amount - whole.amount)
    return any(abs(amount - whole.amount) <= min(leeway, _half_of_last_place(amount)) for amount in amounts)


def _half_of_last_place(amount: Fraction) -> Fraction:
    """For a fraction such as 2/3, of the last place that a workbook keeps."""
    most = _KEPT_DIGITS - len(str(abs(int(amount))))
    places = next((n for n in range(most) if (amount * 10**n).denominator == 1), most)
    return Fraction(10) ** -places / 2


def is_moment(cell: str) -> bool:
    return _AS_READ.fullmatch(cell) is not None


def is_same_moment(answer: str, cell: str, shown: str) -> bool | None:
    """`None` if the answer is no day or time, or is this one in only one reading, as `3/1/2024` may be."""
    readings = _readings(answer)
    if not readings:
        return None
    if readings.isdisjoint(_parts_shown(cell, shown)):
        return False
    return len(readings) == 1 or None


def _parts_shown(cell: str, shown: str) -> set[_Reading]:
    """The cell's moment, also without the day, the time or the seconds that its format hides."""
    parts = _readings(cell)
    for day, time in list(parts) if shown else ():
        minute = time.replace(second=0) if time and shown.count(":") == 1 else time
        shown_day = None if _ONLY_A_TIME.fullmatch(shown) else day
        parts.add((shown_day, minute if ":" in shown else None))
    return parts


def _readings(text: str) -> set[_Reading]:
    plain = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|,|(?<=[a-z])\. | (?:at|of) ", " ", text.lower().strip(" \n*`."))
    plain = re.sub(r"^[a-z]+day ", "", plain)
    plain = re.sub(r"\s*([ap])\.?m$", r"\1m", plain)
    day, _, time = plain.rpartition(" ") if ":" in plain or plain.endswith("m") else (plain, "", "")
    return set(product(_parsed(day.strip(), _DAYS), _parsed(time, _TIMES)))


def _parsed(text: str, forms: tuple[str, ...]) -> set[datetime | None]:
    found: set[datetime | None] = set() if text else {None}
    for form in forms:
        with suppress(ValueError):
            found.add(datetime.strptime(text, form))
    return found
