"""What a plugin gives to add a way of scoring to `--eval`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from aia.engine.session import Session


class EvalCase(NamedTuple):
    """One answer to score."""

    input: str
    """The question, with its context and choices."""
    target: str
    answer: str
    """The whole reply."""
    argument: str
    """What follows the colon in `--score NAME:ARGUMENT`."""


class Scorer(NamedTuple):
    """A name for `--score`. Offer it as `Service(Scorer, Scorer(...))`."""

    name: str
    score: Callable[[Session, EvalCase], Awaitable[bool] | bool]
    """Whether the answer is right. It raises if it cannot tell, which counts as an error."""
