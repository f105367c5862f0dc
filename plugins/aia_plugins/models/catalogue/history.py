"""How prices change with the date, from genai-prices. litellm's table has only those of one day."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from aia import Model, cache_dir, write_whole

from .dated_rates import Rates, installed, rates_of
from .table import Row

RATES = {
    "input_cost_per_token": "input_mtok",
    "output_cost_per_token": "output_mtok",
    "output_cost_per_reasoning_token": "output_mtok",
    "cache_read_input_token_cost": "cache_read_mtok",
    "cache_creation_input_token_cost": "cache_write_mtok",
}


def as_of(model: Model, entry: Row, moment: datetime, shelf: str = "used") -> Row:
    """The entry with that day's rates, if its own are those of one of the model's periods.

    If they are not, the table knows a price that the history does not, and it stands.
    """
    if "scheduled_pricing" in entry:
        return entry
    history = learn([model], shelf)[f"{model.vendor}/{model.id}"].periods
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


def unlisted(model: Model, moment: datetime) -> Row | None:
    """An entry for a model that only genai-prices knows."""
    known = learn([model], "used")[f"{model.vendor}/{model.id}"]
    day = moment.date().isoformat()
    rates = next((rates for start, rates in reversed(known.periods) if start <= day), None)
    if not (rates and known.is_complete):
        return None
    entry: Row = {"litellm_provider": model.vendor}
    for ours, theirs in RATES.items():
        entry |= {
            name.replace(theirs, ours): rate / 1e6 for name, rate in rates.items() if name.startswith(theirs)
        }
    return entry


def _is_listed(rates: dict[str, float], entry: Row) -> bool:
    keys = ("input_cost_per_token", "output_cost_per_token")
    return all(math.isclose(rates.get(RATES[key], -1), (entry.get(key) or 0) * 1e6) for key in keys)


def learn(models: Iterable[Model], shelf: str) -> dict[str, Rates]:
    """The rates of these models and of earlier ones, by `vendor/id`.

    They are kept on disk, since the library takes 70 ms to import. A listing has a `shelf` of its
    own, or every answer would read its thousands of models.
    """
    file = cache_dir() / f"prices-{shelf}.json"
    known = _saved(file)
    new = {
        f"{vendor}/{id}": rates_of(vendor, id) for _, vendor, id in models if f"{vendor}/{id}" not in known
    }
    if new:
        known |= new
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, json.dumps({"installed": installed(), "rates": known}).encode())
    return known


@cache
def _saved(file: Path) -> dict[str, Rates]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = json.loads(file.read_bytes())
        if saved["installed"] == installed():
            return {name: Rates(*rates) for name, rates in saved["rates"].items()}
    return {}
