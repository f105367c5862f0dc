"""Tables of tokens and cost."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from aia import RequestEnded, Session, Usage, columns, cost_in_words, counted, total_usage


class _Row(NamedTuple):
    name: str
    usage: Usage | None
    cost: str
    seconds: float

    def tokens(self) -> list[str]:
        if self.usage is None:
            return ["N/A"] * 3
        return [str(self.usage.input), str(self.usage.output), str(self.usage.input + self.usage.output)]


def _row(session: Session, name: str, requests: Sequence[RequestEnded], *, priced: bool) -> _Row:
    # One Ctrl+C must not make every later total unknown, so an interrupted request gets a note instead.
    billed = [request for request in requests if request.usage or not request.error] or requests
    cost = cost_in_words(session, billed, 6) if priced else ""
    return _Row(name, total_usage(billed), cost, sum(request.seconds for request in requests))


def _rows(session: Session, requests: Sequence[RequestEnded], *, priced: bool = True) -> list[_Row]:
    """A row a model, and then the total."""
    by_model: dict[str, list[RequestEnded]] = {}
    for request in requests:
        by_model.setdefault(request.model.name, []).append(request)
    return [_row(session, *group, priced=priced) for group in (*by_model.items(), ("TOTAL", requests))]


def _note_cache(session: Session, requests: Sequence[RequestEnded]) -> None:
    usage = total_usage(request for request in requests if request.usage)
    if usage and usage.input and (usage.cache_read or usage.cache_write):
        share = usage.cache_read / usage.input
        read = f"{usage.cache_read:,} of {usage.input:,} input tokens read ({share:.0%})"
        session.notice(f"Cache: {read}, {usage.cache_write:,} written.")


def _note_uncounted(session: Session, requests: Sequence[RequestEnded]) -> None:
    if count := sum(1 for request in requests if request.error and not request.usage):
        session.notice(f"Not counted: {counted(count, 'request')} that stopped before any usage came.")


def show_table(session: Session, requests: Sequence[RequestEnded], waited: float | None) -> None:
    """`waited` is a turn's time, which is less than the sum if its requests overlap."""
    priced = session.settings["flags.cost"]
    *rows, total = _rows(session, requests, priced=priced)
    if waited is not None:
        total = total._replace(seconds=waited)
    rows = [*rows, total] if len(rows) > 1 else [total._replace(name=rows[0].name)]
    table = [["Model", "Input", "Output", "Total", "Time", "Cost"]]
    table += [[row.name, *row.tokens(), f"{row.seconds:.1f}s", row.cost] for row in rows]
    session.notice(columns([cells if priced else cells[:-1] for cells in table]))
    _note_cache(session, requests)
    _note_uncounted(session, requests)


def show_csv(session: Session) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["model", "input_tokens", "output_tokens", "total_tokens", "cost", "elapsed"])
    for row in _rows(session, session.ledger):
        quote = "'" if row.name.startswith(("=", "+", "-", "@")) else ""  # or a spreadsheet sees a formula
        writer.writerow([quote + row.name, *row.tokens(), row.cost.removeprefix("$"), f"{row.seconds:.2f}"])
    session.show(text.getvalue().rstrip())
    _note_cache(session, session.ledger)
    _note_uncounted(session, session.ledger)
