"""What requests use and cost: --tokens, --cost, /cost, the status line, and the budget of --max-cost."""

from __future__ import annotations

from typing import Any

from aia import (
    BudgetLeft,
    Directive,
    Guard,
    InputHandled,
    Listener,
    Model,
    Refused,
    Request,
    RequestEnded,
    Service,
    Session,
    SessionStarted,
    Setting,
    Status,
    TurnEnded,
    Usage,
    hookimpl,
    is_personal,
    price,
)

# Figures


def _unshown(session: Session) -> list[RequestEnded]:
    return session.state("cost.unshown", list)


def note_request(session: Session, request: RequestEnded) -> None:
    if request.billed and (session.settings["flags.cost"] or session.settings["flags.tokens"]):
        _unshown(session).append(request)


def show_figures(session: Session, event: TurnEnded | InputHandled) -> None:
    """After a turn, and after a directive that made requests of its own, such as a summary."""
    if requests := _unshown(session):
        from .figures import show_table

        show_table(session, requests, event.turn.seconds if isinstance(event, TurnEnded) else None)
        requests.clear()


def show_total(session: Session, _: str) -> None:
    from .figures import show_csv

    show_csv(session)


def context_status(session: Session) -> str | None:
    if not session.transcript:
        return None
    from .status import context_used

    return context_used(session)


def cost_status(session: Session) -> str | None:
    if not session.ledger:
        return None
    from .status import cost_so_far

    return cost_so_far(session)


# The budget


def _has_budget(session: Session) -> bool:
    return any(each.settings["limits.max_cost"] is not None for each in (session, session.root))


def _holds(session: Session) -> dict[int, Any]:
    """What is set aside for each request under way, by its id."""
    return session.shared("cost.holds", dict)


def require_price(session: Session, model: Model) -> None:
    if not _has_budget(session):
        return
    if is_personal(session, model):
        session.root.warn_once(f"--max-cost cannot bound {model.name}. It bounds only the rest of the crew.")
    elif price(session, model, Usage(1, 1)) is None:
        raise Refused(
            f"--max-cost cannot be kept: the price of {model.name} is unknown. "
            "Choose another model, or go without a budget (--no-max-cost)."
        )


def check_models(session: Session, _: SessionStarted) -> None:
    if session.root is session and _has_budget(session):
        for entry in session.settings["models"]:
            require_price(session, session.route(entry["name"]))


async def keep_budget(session: Session, request: Request) -> Request | None:
    if not _has_budget(session):
        return None
    from .budget import admit

    require_price(session, request.model)
    if is_personal(session, request.model):
        return None
    return await admit(session, request, _holds(session))


def budget_left(session: Session) -> float | None:
    """The dollars that the whole run may still spend, if it has a budget."""
    if not _has_budget(session.root):
        return None
    from .budget import left

    return left(session.root)


def settle(session: Session, ended: RequestEnded) -> None:
    if hold := _holds(session).pop(ended.id, None):
        hold.settle(session, ended)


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
            incidental=True,
        ),
        Setting(
            "flags.cost",
            bool,
            False,
            "Show tokens, time and cost after each answer",
            ("--cost",),
            "--no-cost",
            incidental=True,
        ),
        Setting(
            "limits.max_cost",
            float,
            None,
            "Spend no more than this on the chat or the run",
            ("--max-cost",),
            "--no-max-cost",
            "DOLLARS",
            minimum=0,
            incidental=True,
        ),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("cost", "Print this chat's tokens and cost as CSV", show_total, bare=True)]


@hookimpl
def aia_statuses() -> list[Status]:
    return [Status(context_status), Status(cost_status)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(BudgetLeft, budget_left)]


@hookimpl(trylast=True)  # it must see the request as the other guards leave it
def aia_guards() -> list[Guard]:
    return [Guard(before_request=keep_budget, before_model=require_price)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check_models),
        Listener(RequestEnded, settle, first=True),
        Listener(RequestEnded, note_request),
        Listener(TurnEnded, show_figures),
        Listener(InputHandled, show_figures),
    ]
