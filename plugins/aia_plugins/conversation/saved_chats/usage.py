"""--usage: tokens and cost by model and by day."""

from __future__ import annotations

import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from aia import AiaError, Session, columns, counted, printable, shorten, total_price

from . import database, records

_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}
_LONGEST_BAR = 30


class Sums(NamedTuple):
    """What some requests add up to."""

    requests: int = 0
    input: int = 0
    output: int = 0
    dollars: float = 0.0
    metered: int = 0
    """How many of the requests have a count of tokens."""
    priced: int = 0
    cached: int = 0
    """The input tokens that were read from a cache."""
    on_plan: int = 0
    """How many of the requests a subscription covered."""


class _Group(NamedTuple):
    day: str
    model: str
    sums: Sums


def usage(session: Session, since: str, *, as_json: bool) -> None:
    start = _start(since) if since else 0
    with database.reading() as db:
        groups = _groups(db, start)
        if _price_late(db, session, groups):
            groups = _groups(db, start)
    days = _sums_by(groups, lambda group: group.day)
    models = _sums_by(groups, lambda group: group.model)
    models = dict(sorted(models.items(), key=lambda item: (-item[1].dollars, -item[1].input, item[0])))
    total = _sum(models.values())
    if as_json:
        report = {
            "total": _data(total),
            "models": [{"model": model, **_data(sums)} for model, sums in models.items()],
            "days": [{"day": day, **_data(sums)} for day, sums in days.items()],
        }
        session.screen.write(json.dumps(report))
    elif not groups:
        session.notice("No request is on record" + (" for that time." if since else "."))
    else:
        width = session.screen.out_width
        by_day = _table("Day", days, None, width)
        by_model = _table("Model", models, total, width)
        session.screen.write(printable(f"{by_day}\n\n{by_model}"))
        if total.cached and total.input:
            share = (
                f"{total.cached:,} of {total.input:,} input tokens read ({total.cached / total.input:.0%})"
            )
            session.screen.write(f"\nCache: {share}.")
        if unpriced := total.requests - total.priced - total.on_plan:
            session.notice(f"The cost leaves out {counted(unpriced, 'request')} with no price or no usage.")


def _start(since: str) -> float:
    """The moment that `30d`, `12h`, `today` or a date stands for. A span of days begins at midnight."""
    words = since.strip().lower()
    words = {"today": "1d", "yesterday": "2d"}.get(words, words)
    if span := re.fullmatch(
        r"([1-9][0-9]{0,3}) ?(?:(h)(?:ours?)?|(d|w|m|y)(?:(?:ay|eek|onth|ear)s?)?)", words
    ):
        if span[2]:
            return time.time() - int(span[1]) * 3600
        year, month, day, *_ = time.localtime()
        return time.mktime((year, month, day + 1 - int(span[1]) * _DAYS_IN[span[3]], 0, 0, 0, 0, 0, -1))
    for form in ("%Y-%m-%d", "%Y-%m"):
        with suppress(ValueError):
            return time.mktime(time.strptime(words, form))
    raise AiaError(
        f"--usage cannot read '{shorten(since)}'. It takes a span such as 12h, 30d, 2w, 6m or 1y, "
        "today, or a date such as 2026-03-01."
    )


def _groups(db: sqlite3.Connection, start: float) -> list[_Group]:
    rows = db.execute(
        "SELECT day, model, count(*), ifnull(sum(input), 0), ifnull(sum(output), 0), total(dollars), "
        "count(input), count(dollars), ifnull(sum(cached), 0), "
        "count(CASE WHEN dollars IS NULL THEN json_extract(details, '$.plan') END) "
        "FROM requests WHERE time >= ? GROUP BY day, model ORDER BY day, model",
        (start,),
    )
    return [_Group(day, model, Sums(*sums)) for day, model, *sums in rows]


def _price_late(db: sqlite3.Connection, session: Session, groups: list[_Group]) -> bool:
    """Prices the requests that were saved before their model's price was known. Returns whether any was."""
    query = "SELECT id, details FROM requests WHERE day = ? AND model = ? AND dollars IS NULL AND input >= 0"
    unknown = set()
    prices = []
    for day, model, sums in groups:
        if sums.priced >= sums.metered or model in unknown:
            continue
        for row, details in db.execute(query, (day, model)):
            dollars = total_price(session, [records.as_request(json.loads(details))])
            if dollars is None:
                unknown.add(model)
                break
            prices.append((dollars, row))
    if prices:
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("UPDATE requests SET dollars = ? WHERE id = ?", prices)
    return bool(prices)


def _sums_by(groups: list[_Group], key: Callable[[_Group], str]) -> dict[str, Sums]:
    parts: dict[str, list[Sums]] = {}
    for group in groups:
        parts.setdefault(key(group), []).append(group.sums)
    return {name: _sum(each) for name, each in parts.items()}


def _sum(parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))


def _data(sums: Sums) -> dict[str, Any]:
    return {
        "requests": sums.requests,
        "input_tokens": sums.input,
        "cached_input_tokens": sums.cached,
        "output_tokens": sums.output,
        "total_tokens": sums.input + sums.output,
        "cost": round(sums.dollars, 9) if sums.priced or not sums.requests else None,
        "unpriced_requests": sums.requests - sums.priced - sums.on_plan,
        **({"plan_requests": sums.on_plan} if sums.on_plan else {}),
    }


def _table(heading: str, rows: dict[str, Sums], total: Sums | None, width: int) -> str:
    """With a `width`, each row gets a bar for its cost, or for its tokens where nothing cost anything."""
    dearest = max(sums.dollars for sums in rows.values())
    decimals = 4 if dearest >= 0.01 else 6
    named = [*rows.items(), *([("TOTAL", total)] if total else [])]
    cells = [[heading, "Requests", "Input", "Output", "Cost"]]
    cells += [[name, *_figures(sums, decimals)] for name, sums in named]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = columns([[name, *map(str.rjust, figures, widths[1:])] for name, *figures in cells]).split("\n")
    room = min(_LONGEST_BAR, width - len(lines[0]) - 3)
    sizes = [sums.dollars if dearest else sums.input + sums.output for sums in rows.values()]
    if room > 0 and (largest := max(sizes)):
        for number, size in enumerate(sizes, 1):
            lines[number] = f"{lines[number]}  {_bar(size, largest, room)}".rstrip()
    return "\n".join(lines)


def _figures(sums: Sums, decimals: int) -> list[str]:
    tokens = [f"{sums.input:,}", f"{sums.output:,}"] if sums.metered else ["N/A", "N/A"]
    costs = [f"${sums.dollars:,.{decimals}f}" if sums.priced else "", "plan" if sums.on_plan else ""]
    return [f"{sums.requests:,}", *tokens, " + ".join(filter(None, costs)) or "N/A"]


def _bar(size: float, largest: float, width: int) -> str:
    from rich.bar import Bar
    from rich.console import Console

    [line] = Console(width=width).render_lines(Bar(1, 0, size / largest))
    return "".join(segment.text for segment in line)
