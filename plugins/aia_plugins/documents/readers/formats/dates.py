"""A day, a time or a duration as its cell's format shows it."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta

_TOKEN = re.compile(
    r"""(?ix)
      (?P<minutes> (?<=[h\]][:.])mm?(?!m) | mm?(?=:s) )
    | (?P<part> AM/PM | y+ | m+ | d+ | h+ | s+ | \[(?:h+|m+|s+)] )
    | "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[[^]]*] | ;.*
    """
)
_NAMED = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
_DAY_ZERO = datetime(1899, 12, 30)


def shown(value: date | time | timedelta, code: str) -> str:
    moment = _as_moment(value)
    seconds = int((moment - _DAY_ZERO).total_seconds())
    hour = (moment.hour % 12 or 12) if "am/pm" in code.lower() else moment.hour
    counts = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    counts |= {"[h": seconds // 3600, "[m": seconds // 60, "[s": seconds}

    def written(token: re.Match[str]) -> str:
        if token["minutes"]:
            return str(moment.minute).zfill(len(token[0]))
        if not token["part"]:
            return token["quoted"] or token["escaped"] or ""
        part = token[0].lower()
        if part in _NAMED:
            return moment.strftime(_NAMED[part])
        unit = part[: 2 if part[0] == "[" else 1]
        return str(counts[unit]).zfill(len(part.strip("[]")))

    return _TOKEN.sub(written, code)


def _as_moment(value: date | time | timedelta) -> datetime:
    if isinstance(value, timedelta):
        return _DAY_ZERO + value
    if isinstance(value, time):
        return datetime.combine(_DAY_ZERO, value)
    return value if isinstance(value, datetime) else datetime.combine(value, time())
