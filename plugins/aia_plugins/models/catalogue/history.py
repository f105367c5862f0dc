"""How prices change with the date, from genai-prices. litellm's table has only those of one day."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from aia import Model, cache_dir, write_whole

from .table import Row

Period = tuple[str, dict[str, float]]
"""Its first day, and its dollars for a million tokens."""

RATES = {
    "input_cost_per_token": "input_mtok",
    "output_cost_per_token": "output_mtok",
    "output_cost_per_reasoning_token": "output_mtok",
    "cache_read_input_token_cost": "cache_read_mtok",
    "cache_creation_input_token_cost": "cache_write_mtok",
}
THEIR_NAMES = {
    "gemini": "google",
    "vertex_ai": "google",
    "bedrock": "aws",
    "moonshot": "moonshotai",
    "xai": "x-ai",
}


def as_of(model: Model, entry: Row, moment: datetime, shelf: str = "used") -> Row:
    """The entry with that day's rates, if its own are those of one of the model's periods.

    If they are not, the table knows a price that the history does not, and it stands.
    """
    if "scheduled_pricing" in entry:
        return entry
    history = learn([model], shelf)[f"{model.vendor}/{model.id}"]
    listed = next((rates for _, rates in reversed(history) if _is_listed(rates, entry)), None)
    if listed is None:
        return entry
    day = moment.date().isoformat()
    then = next((rates for start, rates in reversed(history) if start <= day), listed)
    if then == listed:
        return entry
    dated = dict(entry)
    for key, value in entry.items():
        # The rates for long prompts have the same start to their keys, and move in step.
        rate = next((rate for start, rate in RATES.items() if key.startswith(start)), "")
        if listed.get(rate) and rate in then and isinstance(value, int | float):
            dated[key] = value * then[rate] / listed[rate]
    return dated


def _is_listed(rates: dict[str, float], entry: Row) -> bool:
    keys = ("input_cost_per_token", "output_cost_per_token")
    return all(math.isclose(rates.get(RATES[key], -1), (entry.get(key) or 0) * 1e6) for key in keys)


def learn(models: Iterable[Model], shelf: str) -> dict[str, list[Period]]:
    """The periods of these models and of earlier ones, oldest first, by `vendor/id`.

    They are kept on disk, since the library takes 70 ms to import. A listing has a `shelf` of its
    own, or every answer would read its thousands of models.
    """
    file = cache_dir() / f"prices-{shelf}.json"
    known = _saved(file)
    new = {
        f"{vendor}/{id}": _look_up(vendor, id) for _, vendor, id in models if f"{vendor}/{id}" not in known
    }
    if new:
        known |= new
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, json.dumps({"installed": _installed(), "models": known}).encode())
    return known


@cache
def _saved(file: Path) -> dict[str, list[Period]]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = json.loads(file.read_bytes())
        if saved["installed"] == _installed():
            return dict(saved["models"])
    return {}


@cache
def _data_file() -> Path:
    package = find_spec("genai_prices")
    assert package and package.origin
    return Path(package.origin).with_name("data.py")


def _installed() -> float:
    """When the library was installed, which tells one release from the next."""
    return _data_file().stat().st_mtime


def _is_plainly_undated(provider: str, id: str) -> bool:
    """Most models are. Seeing that in the library's source spares a first run its import."""
    source = _data_file().read_bytes()
    section = source.partition(f"Provider(\n        id='{provider}',".encode())[2].partition(b" Provider(")[0]
    entry = section.partition(f" id='{id}',".encode())[2]
    return entry.partition(b" prices=")[2].startswith(b"ModelPrice(")  # dated ones are a list


def _look_up(vendor: str, id: str) -> list[Period]:
    provider = THEIR_NAMES.get(vendor, vendor)
    if "genai_prices" not in sys.modules and _is_plainly_undated(provider, id):
        return []
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import StartDateConstraint

    try:
        _, model = get_snapshot().find_provider_model(id, None, provider, None)
    except LookupError:
        return []
    history = []
    for period in model.prices if isinstance(model.prices, list) else ():
        if period.constraint is None:
            history.append(("", _rates(period.prices)))
        elif isinstance(period.constraint, StartDateConstraint):
            history.append((period.constraint.start_date.isoformat(), _rates(period.prices)))
    return sorted(history, key=lambda period: period[0])


def _rates(prices: object) -> dict[str, float]:
    given = {name: getattr(prices, name, None) for name in RATES.values()}
    return {name: float(getattr(price, "base", price)) for name, price in given.items() if price is not None}
