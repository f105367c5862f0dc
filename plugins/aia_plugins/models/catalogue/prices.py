"""What a request costs, by the rules of litellm's table."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from aia import Usage

from .table import Row

INPUT = "input_cost_per_token"
OUTPUT = "output_cost_per_token"
FIXED_ZONES = {"UTC": 0, "Asia/Shanghai": 8}
"""All that the table has today. They need no database of zones, which small containers lack."""


def moment(time: float) -> datetime:
    """Seconds since 1970 as a date, where 0 stands for now."""
    return datetime.fromtimestamp(time, UTC) if time else datetime.now(UTC)


def cost(entry: Row, usage: Usage, now: datetime | None = None) -> float | None:
    price = rates(entry, usage.input, now)
    if INPUT not in price or OUTPUT not in price:
        return None
    fresh = float(price[INPUT])
    output = float(price[OUTPUT])
    # Fireworks halves the price of cached input wherever it lists no rate for it.
    cached = fresh / 2 if entry["litellm_provider"] == "fireworks_ai" else fresh
    return (
        max(0, usage.input - usage.cache_read - usage.cache_write) * fresh
        + usage.cache_read * float(price.get("cache_read_input_token_cost", cached))
        + usage.cache_write * float(price.get("cache_creation_input_token_cost", fresh))
        + max(0, usage.output - usage.reasoning) * output
        + usage.reasoning * float(price.get("output_cost_per_reasoning_token", output))
    )


def rates(entry: Row, prompt_tokens: int = 0, now: datetime | None = None) -> Row:
    """The prices in force for a prompt of this size at this time. One tier prices the whole request."""
    now = now or datetime.now(UTC)
    price = dict(entry)
    for change in sorted(entry.get("scheduled_pricing", ()), key=lambda change: change["effective_at"]):
        if datetime.fromisoformat(change["effective_at"]) <= now:
            price |= change
    if tiers := price.get("tiered_pricing"):
        price |= next((tier for tier in tiers if prompt_tokens <= tier["range"][1]), tiers[-1])
    if entry["litellm_provider"] == "xai":
        prompt_tokens += 1  # its surcharge starts at the threshold, not past it
    surcharges = (re.fullmatch(r"(.+)_above_(\d+)k_tokens", key) for key in price if key.endswith("k_tokens"))
    for above in sorted(filter(None, surcharges), key=lambda above: int(above[2])):
        if prompt_tokens > int(above[2]) * 1000:
            price[above[1]] = price[above[0]]
    if (discount := price.get("off_peak_pricing")) and _is_off_peak(discount, now):
        price |= discount
    return {key: value for key, value in price.items() if value is not None}


def _is_off_peak(discount: Row, now: datetime) -> bool:
    weekday = now.astimezone(_zone(discount.get("weekday_timezone") or "UTC")).isoweekday()
    clock = f"{now:%H:%M}"
    for window in (discount, *discount.get("windows", ())):
        spans = window.get("hours_utc", ())
        for span in [spans] if isinstance(spans, str) else spans:
            start, end = span.split("-")
            within = start <= clock < end if start < end else (clock >= start or clock < end)
            if within and weekday in window.get("weekdays", (weekday,)):
                return True
    return False


def _zone(name: str) -> tzinfo:
    if name in FIXED_ZONES:
        return timezone(timedelta(hours=FIXED_ZONES[name]))
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)
