"""Searching the catalogue."""

from __future__ import annotations

from functools import cache
from itertools import starmap

from aia import Session, columns, counted, did_you_mean, matches_terms

from . import names, prices, table


def search(session: Session, terms: str) -> str:
    """Models whose line holds every term, and none of those written -term."""
    words = terms.replace(",", " ")
    rows = [
        row
        for row in sorted(starmap(_row, table.chat_models()), key=_order)
        if matches_terms(f"{row[0]} {row[-1]}", words)
    ]
    meant = [(alias, names.route(session, alias).name) for alias in names.aliases(session)]
    shown = ", ".join(f"{alias} = {name}" for alias, name in meant if matches_terms(f"{alias} {name}", words))
    footer = f"\nAliases: {shown}" if shown else ""
    if not rows:
        return (
            f"No model in the catalogue matches '{terms}'. An unlisted one works as PROVIDER/MODEL.{footer}"
        )
    heading = ("MODEL", "CONTEXT", "INPUT", "OUTPUT", "NOTES")
    count = counted(len(rows), "model")
    return f"{columns([heading, *rows])}\n\n{count}. Prices are in dollars for a million tokens.{footer}"


def suggest(session: Session, name: str) -> str:
    if "/" in name:
        return ""
    known = [*names.aliases(session), *(model for model in current_models() if "/" not in model)]
    near = "" if ":" in name else did_you_mean(name.lower(), known)
    return f"{near} To name its provider, write it as in ollama/{name}."


@cache
def current_models() -> list[str]:
    """The makers' own models by their bare names, and then every model as `vendor/id`."""
    current = sorted(name for name, entry in table.chat_models() if not table.is_retired(entry))
    return [*(name.partition("/")[2] for name in current if names.is_makers_own(name)), *current]


def _order(row: tuple[str, ...]) -> tuple[bool, bool, str]:
    return not names.is_makers_own(row[0]), row[-1] == "retired", row[0]


def _row(name: str, entry: table.Row) -> tuple[str, ...]:
    price = prices.rates(entry)
    dollars = [f"{price[key] * 1e6:.4g}" if key in price else "N/A" for key in (prices.INPUT, prices.OUTPUT)]
    abilities = {
        "function_calling": "tools",
        "vision": "images",
        "pdf_input": "pdf",
        "reasoning": "reasoning",
    }
    notes = [word for flag, word in abilities.items() if entry.get(f"supports_{flag}")]
    if date := entry.get("deprecation_date"):
        notes = ["retired"] if table.is_retired(entry) else [*notes, f"retires {date}"]
    context = entry.get("max_input_tokens")
    return name, f"{int(context):,}" if context else "N/A", *dollars, ", ".join(notes)
