"""Searching the catalogue."""

from __future__ import annotations

from functools import cache

from aia import Model, ModelLister, Provider, Session, columns, counted, describe, did_you_mean, matches_terms

from . import facts, history, names, prices, table

ABILITIES = {
    "supports_function_calling": "tools",
    "supports_vision": "images",
    "supports_pdf_input": "pdf",
    "supports_reasoning": "reasoning",
}


def search(session: Session, terms: str) -> str:
    """Models whose line holds every term, and none of those written -term."""
    words = terms.replace(",", " ")
    rows = sorted([*_listed_rows(session, words), *_other_rows(session, words)], key=_order)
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


def _listed_rows(session: Session, words: str) -> list[tuple[str, ...]]:
    found = {
        Model(name, *name.split("/", 1)): entry
        for name, entry in table.chat_models()
        if matches_terms(f"{name} {_notes(entry)}", words)
    }
    history.learn(found, "listed")
    now = prices.moment(0)
    return [
        _row(session, model, history.as_of(model, entry, now, "listed")) for model, entry in found.items()
    ]


def _other_rows(session: Session, words: str) -> list[tuple[str, ...]]:
    """The models that only the config file or a plugin knows."""
    notes = {name: "" for name in session.settings["model_info"] if not facts.entry_for(session.route(name))}
    for provider in session.registry.all(Provider):
        notes |= {f"{provider.name}/{id}": "" for id in provider.models}
    for listed in (*session.services(ModelLister), *session.services("models.listed")):  # its name in 0.2
        try:
            notes |= dict(listed(session))
        except Exception as error:
            session.warn(f"A plugin cannot list its models: {describe(error)}", error)
    return [
        (*_row(session, session.route(name), {"litellm_provider": ""})[:-1], note)
        for name, note in notes.items()
        if matches_terms(f"{name} {note}", words)
    ]


def _row(session: Session, model: Model, entry: table.Row) -> tuple[str, ...]:
    price = prices.rates(facts.own_prices(session, model) or entry)
    dollars = [f"{price[key] * 1e6:.4g}" if key in price else "N/A" for key in (prices.INPUT, prices.OUTPUT)]
    context = facts.own_facts(session, model).get("context") or entry.get("max_input_tokens")
    return model.name, f"{int(context):,}" if context else "N/A", *dollars, _notes(entry)


def _notes(entry: table.Row) -> str:
    if table.is_retired(entry):
        return "retired"
    notes = [word for flag, word in ABILITIES.items() if entry.get(flag)]
    if date := entry.get("deprecation_date"):
        notes.append(f"retires {date}")
    return ", ".join(notes)
