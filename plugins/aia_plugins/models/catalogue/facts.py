"""What is known of a model: the table's entry, what its provider declares, and `model_info`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from aia import Model, ModelInfo, Provider, Session, convert, did_you_mean
from aia_plugins.models._shared.quirks import ALL_EFFORTS

from . import table

SIZES = ("context", "max_output")
PRICES = {
    "input_price": "input_cost_per_token",
    "output_price": "output_cost_per_token",
    "cached_price": "cache_read_input_token_cost",
}
"""The user's fields, in dollars for a million tokens, and the table's."""
UNLISTED = ModelInfo(None, None, images=True, pdfs=False, schemas=False, chat_api=True, listed=False)


def checked(given: dict[str, Any]) -> dict[str, dict[str, float]]:
    return {name: _checked_fields(name, fields) for name, fields in given.items()}


def _checked_fields(name: str, fields: Any) -> dict[str, float]:
    known = (*SIZES, *PRICES)
    if not isinstance(fields, dict):
        raise ValueError(f"expected any of {', '.join(known)} under '{name}'")
    numbers = {}
    for field, raw in fields.items():
        if field not in known:
            hint = did_you_mean(str(field), known).rstrip("?") or f" It takes {', '.join(known)}"
            raise ValueError(f"'{name}' has the unknown field '{field}'.{hint}")
        numbers[field] = convert(str(raw), int if field in SIZES else float)
        if numbers[field] < (1 if field in SIZES else 0):
            raise ValueError(f"the {field} of '{name}' is too small")
    if numbers.keys() & PRICES and not {"input_price", "output_price"} <= numbers.keys():
        raise ValueError(f"expected both input_price and output_price for '{name}'")
    return numbers


def own_facts(session: Session, model: Model) -> dict[str, Any]:
    """What the model's provider declares, and over that what the user says."""
    facts = {}
    for provider in session.registry.all(Provider):
        if provider.name == model.vendor and (declared := provider.models.get(model.id)):
            facts = {field: value for field, value in declared._asdict().items() if value is not None}
    for name, given in session.settings["model_info"].items():
        if session.route(name)[1:] == model[1:]:
            return {**facts, **given}
    return facts


def own_prices(session: Session, model: Model) -> table.Row | None:
    """The user's or the provider's prices, as an entry of the table."""
    facts = own_facts(session, model)
    prices = {key: facts[field] / 1e6 for field, key in PRICES.items() if field in facts}
    return {"litellm_provider": "", **prices} if prices else None


@lru_cache(1024)
def entry_for(model: Model) -> table.Row | None:
    entry = table.find(model.vendor, model.id)
    return table.row(entry["alias_of"]) if entry and "alias_of" in entry else entry


def info(session: Session, model: Model) -> ModelInfo | None:
    sizes = {field: size for field, size in own_facts(session, model).items() if field in SIZES}
    listed = _listed_info(model)
    return (listed or UNLISTED)._replace(**sizes) if sizes else listed


@lru_cache(1024)
def _listed_info(model: Model) -> ModelInfo | None:
    if not (entry := entry_for(model)):
        return None
    efforts = _efforts(entry)
    asks_to_reason = model.vendor == "mistral" and "none" in efforts
    return ModelInfo(
        context=entry.get("max_input_tokens"),
        max_output=entry.get("max_output_tokens"),
        images=bool(entry.get("supports_vision")) or "image" in entry.get("supported_modalities", ()),
        pdfs=bool(entry.get("supports_pdf_input")),
        schemas=bool(entry.get("supports_response_schema")),
        chat_api=entry.get("mode") != "responses",
        successor=entry.get("successor_model", ""),
        efforts=efforts,
        default_effort="none" if asks_to_reason else entry.get("default_reasoning_effort", ""),
        sampling=entry.get("supports_sampling_params", True),
        web_search=bool(entry.get("supports_web_search")),
        search_fee=entry.get("search_context_cost_per_query", {}).get("search_context_size_medium", 0.0),
    )


def _efforts(entry: table.Row) -> tuple[str, ...]:
    if listed := entry.get("reasoning_effort_levels"):
        return tuple(level for level in ALL_EFFORTS if level in listed)
    if not entry.get("supports_reasoning"):
        return ()
    usual = ["low", "medium", "high"]
    if entry.get("supports_adaptive_thinking") and not entry.get("thinking_always_on"):
        usual.append("none")
    return tuple(
        level for level in ALL_EFFORTS if entry.get(f"supports_{level}_reasoning_effort", level in usual)
    )
