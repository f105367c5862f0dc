"""What genai-prices says of a model's rates."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

Period = tuple[str, dict[str, float]]
"""Its first day, and its dollars for a million tokens."""

RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
THEIR_NAMES = {
    "gemini": "google",
    "vertex_ai": "google",
    "bedrock": "aws",
    "moonshot": "moonshotai",
    "xai": "x-ai",
}


class Rates(NamedTuple):
    periods: list[Period]
    """Oldest first."""
    is_complete: bool
    """Whether they are all that it knows, so that they can stand in for the table's."""


def installed() -> float:
    """When the library was installed, which tells one release from the next."""
    package = find_spec("genai_prices")
    assert package and package.origin
    return Path(package.origin).stat().st_mtime


def rates_of(vendor: str, id: str) -> Rates:
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import ConditionalPrice, StartDateConstraint

    snapshot = get_snapshot()
    # Its own search for a provider is loose, and would take a user's server for a vendor's.
    provider = next((each for each in snapshot.providers if each.id == THEIR_NAMES.get(vendor, vendor)), None)
    model = provider and provider.find_model(id, all_providers=snapshot.providers)
    if not model:
        return Rates([], False)
    given = model.prices if isinstance(model.prices, list) else [ConditionalPrice(prices=model.prices)]
    periods = []
    for period in given:
        if period.constraint is None:
            periods.append(("", _rates(period.prices)))
        elif isinstance(period.constraint, StartDateConstraint):
            periods.append((period.constraint.start_date.isoformat(), _rates(period.prices)))
    return Rates(sorted(periods, key=lambda period: period[0]), len(periods) == len(given))


def _rates(prices: object) -> dict[str, float]:
    """A rate for long prompts is named as in litellm's table."""
    rates = {}
    for name in RATES:
        if (price := getattr(prices, name, None)) is not None:
            rates[name] = float(getattr(price, "base", price))
            for tier in getattr(price, "tiers", ()):
                rates[f"{name}_above_{round(tier.start / 1000)}k_tokens"] = float(tier.price)
    return rates
