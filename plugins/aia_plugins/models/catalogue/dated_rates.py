"""What genai-prices says of a model. The library takes 70 ms to import, so its data file is read first."""

from __future__ import annotations

import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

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


@cache
def data_file() -> Path:
    package = find_spec("genai_prices")
    assert package and package.origin
    return Path(package.origin).with_name("data.py")


def installed() -> float:
    """When the library was installed, which tells one release from the next."""
    return data_file().stat().st_mtime


def periods(vendor: str, id: str) -> list[Period]:
    """Oldest first. There are none if the model's rates have no dates."""
    provider = THEIR_NAMES.get(vendor, vendor)
    found = None if "genai_prices" in sys.modules else from_source(data_file().read_bytes(), provider, id)
    if found is None:
        found = from_library(provider, id)
    return sorted(found, key=lambda period: period[0])


def from_source(source: bytes, provider: str, id: str) -> list[Period] | None:
    """`None` unless the file has the model under just this name, and in the form that is known."""
    section = source.partition(f"Provider(\n        id='{provider}',".encode())[2].partition(b" Provider(")[0]
    entry = section.partition(f"ClauseEquals(equals='{id}')".encode())[2]
    entry = entry or section.partition(f" id='{id}',".encode())[2]
    prices = entry.partition(b" ModelInfo(")[0].partition(b" prices=")[2].decode()
    if prices.startswith("ModelPrice("):
        return []
    found = []
    for period in prices.partition("price_variants=")[0].split("ConditionalPrice(")[1:]:
        start = re.search(r"start_date=datetime\.date\((\d+), (\d+), (\d+)\)", period)
        numbers = re.findall(r"(\w+)=(?:TieredPrices\(\s*base=)?Decimal\('([\d.]+)'\)", period)
        rates = {name: float(number) for name, number in numbers if name in RATES}
        if not rates:
            return None
        if start:
            found.append(("{}-{:0>2}-{:0>2}".format(*start.groups()), rates))
        elif "Constraint(" not in period:
            found.append(("", rates))
    return found or None


def from_library(provider: str, id: str) -> list[Period]:
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import StartDateConstraint

    try:
        _, model = get_snapshot().find_provider_model(id, None, provider, None)
    except LookupError:
        return []
    found = []
    for period in model.prices if isinstance(model.prices, list) else ():
        if period.constraint is None:
            found.append(("", _rates(period.prices)))
        elif isinstance(period.constraint, StartDateConstraint):
            found.append((period.constraint.start_date.isoformat(), _rates(period.prices)))
    return found


def _rates(prices: object) -> dict[str, float]:
    given = {name: getattr(prices, name, None) for name in RATES}
    return {name: float(getattr(price, "base", price)) for name, price in given.items() if price is not None}
