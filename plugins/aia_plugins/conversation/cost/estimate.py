"""The most that a request can cost, worked out before it is sent."""

from __future__ import annotations

import re
from typing import NamedTuple

from aia import Refused, Request, Session, Usage, model_info, price

_LONGEST_ANSWER = 128_000
_ALWAYS_SEARCH = re.compile(r":online$|-search-|deep-research|\bsonar\b")
_COSTLY_OPTIONS = ("n", "best_of", "service_tier", "speed", "tools", "plugins", "web_search_options")


class Estimate(NamedTuple):
    input: float
    """Dollars for the input."""
    rate: float
    """Dollars for each token of the answer."""
    longest: int
    """The tokens of the longest answer that the request allows."""

    def dollars(self, tokens: float) -> float:
        return self.input + self.rate * tokens

    def tokens_for(self, dollars: float) -> int:
        """The longest answer that so much pays for. It is negative if the input alone costs more."""
        if dollars < self.input:
            return -1
        return min(self.longest, int((dollars - self.input) / self.rate)) if self.rate else self.longest


def estimate(session: Session, request: Request, tokens: int) -> Estimate:
    """What the request may cost, if its input has so many tokens."""
    model = request.model
    info = model_info(session, model)

    def dearest(*usages: Usage) -> float:
        return max(price(session, model, usage) or 0 for usage in usages)

    # The rate for the answer can depend on the size of the input.
    with_answer = dearest(Usage(tokens, 1000), Usage(tokens, 1000, reasoning=1000))
    return Estimate(
        input=dearest(Usage(tokens), Usage(tokens, cache_write=tokens)),
        rate=(with_answer - dearest(Usage(tokens))) / 1000,
        longest=request.sampling.get("max_tokens") or (info and info.max_output) or _LONGEST_ANSWER,
    )


def refuse_if_unbounded(request: Request) -> None:
    """Raises for a request that could cost more than any estimate."""
    remedy = "Go without it, or without a budget (--no-max-cost)."
    if request.extras.get("web_search") or _ALWAYS_SEARCH.search(request.model.id):
        raise Refused(f"--max-cost cannot be kept: nothing limits how much a web search reads. {remedy}")
    for name, value in request.extras.get("options", {}).items():
        if name.partition(".")[0] in _COSTLY_OPTIONS and value not in ("flex", "default"):
            raise Refused(f"--max-cost cannot be kept: the option {name} can raise the price. {remedy}")
