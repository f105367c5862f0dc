"""What the catalogue says of a model, and what requests add up to. `None` always means unknown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from aia.kit.services import BudgetLeft, Catalogue, ModelInfo
from aia.spec.events import RequestEnded
from aia.spec.provider import Model, Provider, Usage

if TYPE_CHECKING:
    from aia.engine.session import Session


def model_info(session: Session, model: Model) -> ModelInfo | None:
    """What the catalogue knows of the model, if one is loaded."""
    catalogue = session.service(Catalogue)
    return catalogue.info(session, model) if catalogue else None


def price(session: Session, model: Model, usage: Usage | None, time: float = 0) -> float | None:
    """Dollars for these tokens at the rates of that time, by default now. `None` if either is unknown."""
    catalogue = session.service(Catalogue)
    if not (catalogue and usage):
        return None
    if time and hasattr(catalogue, "cost_at"):
        dollars: float | None = catalogue.cost_at(session, model, usage, time)
        return dollars
    return catalogue.cost(session, model, usage)


def total_price(session: Session, requests: Iterable[RequestEnded]) -> float | None:
    """Dollars for the requests, or `None` if the price of any is unknown or a plan covers it.

    Each costs what its provider said, and otherwise its tokens at the rates of its own time.
    """
    total = 0.0
    for request in requests:
        dollars = request.cost
        if dollars is None:
            dollars = price(session, request.model, request.usage, request.time)
        if dollars is None or request.plan:
            return None
        total += dollars
    return total


def cost_in_words(session: Session, requests: Sequence[RequestEnded], decimals: int = 4) -> str:
    """What the requests cost, for people: `$0.0123`, `plan`, `$0.0123 + plan` or `N/A`."""
    paid = [request for request in requests if not request.plan]
    dollars = total_price(session, paid)
    words = "N/A" if dollars is None else f"${dollars:.{decimals}f}"
    if len(paid) == len(requests):
        return words
    return f"{words} + plan" if paid else "plan"


def is_personal(session: Session, model: Model) -> bool:
    """Whether the model runs on the user's own sign-in, as a coding agent does."""
    return any(each.personal and each.takes(session, model) for each in session.registry.all(Provider))


def total_usage(requests: Iterable[RequestEnded]) -> Usage | None:
    """The requests' tokens, or `None` if any came with no count."""
    usages = [request.usage for request in requests]
    return None if None in usages else Usage(*map(sum, zip(*filter(None, usages), strict=True)))


def forget_requests(root: Session) -> None:
    """Empties the ledger of a server or a batch, where it would grow with each child. The budget holds."""
    if budget_left := root.service(BudgetLeft):
        budget_left(root)  # so that it has counted them
    root.ledger.clear()
