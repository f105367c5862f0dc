"""What requests use and cost: --tokens, --cost, /cost, and the budget of --max-cost."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import NamedTuple

from aia import (
    Catalogue,
    Directive,
    Guard,
    InputHandled,
    Listener,
    Model,
    Refused,
    Request,
    RequestEnded,
    RequestStarted,
    Session,
    SessionStarted,
    Setting,
    TurnEnded,
    Usage,
    columns,
    counted,
    hookimpl,
    price,
    total_price,
    total_usage,
)

_CHARACTERS_A_TOKEN = 3  # fewer than in prose, so that a guess errs on the dear side


class _Meter:
    def __init__(self) -> None:
        self.unshown: int | None = None
        """Where the requests begin, in the ledger, whose figures are not shown yet."""
        self.sizes: dict[tuple[str, Model], int] = {}
        """Characters in each robot's latest request."""
        self.spent = 0.0
        """Dollars for the ledger up to `priced`, with a guess for requests that stopped before any usage."""
        self.priced = 0
        self.unmetered: set[Model] = set()
        """Models whose servers answer in full and report no usage."""


class _Row(NamedTuple):
    name: str
    usage: Usage | None
    dollars: float | None
    seconds: float

    def tokens(self) -> list[str]:
        if self.usage is None:
            return ["N/A"] * 3
        return [str(self.usage.input), str(self.usage.output), str(self.usage.input + self.usage.output)]

    def cost(self, sign: str = "") -> str:
        return "N/A" if self.dollars is None else f"{sign}{self.dollars:.6f}"


def _meter(session: Session) -> _Meter:
    return session.state("cost", _Meter)


# Figures


def _row(session: Session, name: str, requests: Sequence[RequestEnded], *, priced: bool) -> _Row:
    # One Ctrl+C must not make every later total unknown, so an interrupted request gets a note instead.
    billed = [request for request in requests if request.usage or not request.error] or requests
    dollars = total_price(session, billed) if priced else None
    return _Row(name, total_usage(billed), dollars, sum(request.seconds for request in requests))


def _rows(session: Session, requests: Sequence[RequestEnded], *, priced: bool = True) -> list[_Row]:
    """A row a model, and then the total."""
    by_model: dict[str, list[RequestEnded]] = {}
    for request in requests:
        by_model.setdefault(request.model.name, []).append(request)
    return [_row(session, *group, priced=priced) for group in (*by_model.items(), ("TOTAL", requests))]


def _note_uncounted(session: Session, requests: Sequence[RequestEnded]) -> None:
    if count := sum(1 for request in requests if request.error and not request.usage):
        session.notice(f"Not counted: {counted(count, 'request')} that stopped before any usage came.")


def mark(session: Session, _: RequestStarted) -> None:
    if _meter(session).unshown is None:
        _meter(session).unshown = len(session.ledger)


def show_figures(session: Session, event: TurnEnded | InputHandled) -> None:
    """After a turn, and after a directive that made requests of its own, such as a summary."""
    meter, priced = _meter(session), session.settings["flags.cost"]
    requests = [] if meter.unshown is None else session.ledger[meter.unshown :]
    meter.unshown = None
    if not requests or not (priced or session.settings["flags.tokens"]):
        return
    *rows, total = _rows(session, requests, priced=priced)
    if isinstance(event, TurnEnded):  # the time waited, which is less than the sum if requests overlap
        total = total._replace(seconds=event.turn.seconds)
    rows = [*rows, total] if len(rows) > 1 else [total._replace(name=rows[0].name)]
    table = [["Model", "Input", "Output", "Total", "Time", "Cost"]]
    table += [[row.name, *row.tokens(), f"{row.seconds:.1f}s", row.cost("$")] for row in rows]
    session.notice(columns([cells if priced else cells[:-1] for cells in table]))
    _note_uncounted(session, requests)


def show_csv(session: Session, _: str) -> None:
    import csv

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["model", "input_tokens", "output_tokens", "total_tokens", "cost", "elapsed"])
    for row in _rows(session, session.ledger):
        quote = "'" if row.name.startswith(("=", "+", "-", "@")) else ""  # or a spreadsheet sees a formula
        writer.writerow([quote + row.name, *row.tokens(), row.cost(), f"{row.seconds:.2f}"])
    session.show(text.getvalue().rstrip())
    _note_uncounted(session, session.ledger)


# The budget


def require_price(session: Session, model: Model) -> None:
    if session.settings["limits.max_cost"] is not None and price(session, model, Usage(1, 1)) is None:
        raise Refused(
            f"--max-cost cannot be kept: the price of {model.name} is unknown. "
            "Choose another model, or go without a budget."
        )


def check_models(session: Session, _: SessionStarted) -> None:
    if session.settings["limits.max_cost"] is not None and (catalogue := session.service(Catalogue)):
        for entry in session.settings["models"]:
            require_price(session, catalogue.route(session, entry["name"]))


def keep_budget(session: Session, request: Request) -> None:
    budget, meter = session.settings["limits.max_cost"], _meter(session)
    if budget is None:
        return
    require_price(session, request.model)
    if request.model in meter.unmetered and price(session, request.model, Usage(1, 1)):
        raise Refused(f"--max-cost cannot be kept: the server of {request.model.name} reports no usage.")
    meter.spent += sum(price(session, new.model, new.usage) or 0 for new in session.ledger[meter.priced :])
    meter.priced = len(session.ledger)
    if (spent := round(meter.spent, 12)) >= budget:
        remedy = "/config max_cost DOLLARS" if session.interactive else "A higher --max-cost"
        raise Refused(f"The budget is spent: ${spent:.6f} of ${budget:.6f} (--max-cost). {remedy} raises it.")
    meter.sizes[request.robot, request.model] = request.characters


def note_missing_usage(session: Session, event: RequestEnded) -> None:
    meter = _meter(session)
    if event.usage or not any(billed is event for billed in reversed(session.ledger)):
        return
    if not event.error:
        meter.unmetered.add(event.model)
    elif size := meter.sizes.get((event.robot, event.model)):
        meter.spent += price(session, event.model, Usage(size // _CHARACTERS_A_TOKEN)) or 0


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "flags.tokens",
            bool,
            False,
            "Show tokens and time after each answer",
            ("--tokens",),
            "--no-tokens",
        ),
        Setting(
            "flags.cost",
            bool,
            False,
            "Show tokens, time and cost after each answer",
            ("--cost",),
            "--no-cost",
        ),
        Setting(
            "limits.max_cost",
            float,
            None,
            "Start no request once the chat has cost this much",
            ("--max-cost",),
            metavar="DOLLARS",
            minimum=0,
        ),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("cost", "Print this chat's tokens and cost as CSV", show_csv)]


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_request=keep_budget, before_model=require_price)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check_models),
        Listener(RequestStarted, mark),
        Listener(RequestEnded, note_missing_usage),
        Listener(TurnEnded, show_figures),
        Listener(InputHandled, show_figures),
    ]
