"""From what the user typed to a vendor and its name for the model."""

from __future__ import annotations

from aia import AiaError, Endpoints, Model, Session

from . import table

EVERYDAY = {
    "openai": "gpt-luna-latest",
    "anthropic": "claude-haiku-latest",
    "gemini": "gemini/gemini-flash-latest",
    "openrouter": "openrouter/openrouter/auto",
    "deepseek": "deepseek/deepseek-flash-latest",
    "mistral": "mistral/mistral-small-latest",
    "xai": "xai/grok-latest",
    "groq": "groq/openai/gpt-oss-120b",
    "cerebras": "cerebras/gpt-oss-120b",
    "dashscope": "dashscope/qwen-flash-latest",
    "fireworks_ai": "fireworks_ai/kimi-latest",
    "moonshot": "moonshot/kimi-latest",
    "together_ai": "together_ai/glm-flash-latest",
    "zai": "zai/glm-flash-latest",
}
"""The default model for each key. The table turns a `-latest` name into the current one."""
SMALLEST = {"gemini": "gemini/gemini-flash-lite-latest", "groq": "groq/openai/gpt-oss-20b"}

ALIASES = {
    "claude": "claude-sonnet-latest",
    "sonnet": "claude-sonnet-latest",
    "haiku": "claude-haiku-latest",
    "opus": "claude-opus-latest",
    "gpt": "gpt-sol-latest",
    "gpt4o": "gpt-4o",
    "gpt4o-mini": "gpt-4o-mini",
    "gemini": "gemini/gemini-flash-latest",
    "flash": "gemini/gemini-flash-latest",
    "grok": "xai/grok-latest",
    "deepseek": "deepseek/deepseek-flash-latest",
}
BY_KEY = ("cheap", "fast")
"""Aliases for the smallest current model of the first vendor whose key is set."""

FAMILIES = {
    "openai": ("gpt-", "chatgpt-", "ft:", "o1-", "o3-", "o4-"),
    "anthropic": ("claude-",),
    "gemini": ("gemini-",),
    "xai": ("grok-",),
    "deepseek": ("deepseek-",),
    "mistral": ("mistral-", "ministral-", "magistral-", "codestral-", "devstral-", "pixtral-"),
}


def route(session: Session, name: str) -> Model:
    name = name.strip()
    own = dict(session.settings["model_aliases"])
    while name in own:
        name = own.pop(name)
    provider = session.settings["provider"]
    if provider and not name.startswith(f"{provider}/"):
        builtin = _split(current(ALIASES[name])) if name in ALIASES else None
        name = f"{provider}/{builtin.id if builtin and builtin.vendor == provider else name}"
    elif name in ALIASES:
        name = current(ALIASES[name])
    elif name in BY_KEY:
        vendor = keyed_vendor(session) or "openai"
        name = current(SMALLEST.get(vendor, EVERYDAY[vendor]))
    model = _split(name)
    if not model.id:
        raise AiaError(f"'{name}' names no model. Write it as PROVIDER/MODEL.")
    # These names are the table's own, which no vendor would know.
    if "-latest" in model.id and "alias_of" in (entry := table.find(model.vendor, model.id) or {}):
        return model._replace(id=entry["alias_of"].removeprefix(f"{model.vendor}/"))
    return model


def aliases(session: Session) -> list[str]:
    return list(dict.fromkeys([*session.settings["model_aliases"], *ALIASES, *BY_KEY]))


def usable_aliases(session: Session) -> dict[str, str]:
    endpoints = session.service(Endpoints)
    vendors = endpoints.vendors(session) if endpoints else []
    own = session.settings["model_aliases"]
    models = {alias: route(session, alias) for alias in aliases(session)}
    return {alias: model.name for alias, model in models.items() if alias in own or model.vendor in vendors}


def is_makers_own(name: str) -> bool:
    """Whether `vendor/id` is served by the maker of its family, so that the id alone names it."""
    vendor, _, id = name.partition("/")
    return "/" not in id and _maker(id) == vendor


def default_model(session: Session) -> str | None:
    vendor = session.settings["provider"] or keyed_vendor(session)
    if vendor and vendor not in EVERYDAY:
        raise AiaError(f"There is no default model for {vendor}. Name one with -m.")
    return current(EVERYDAY[vendor]) if vendor else None


def keyed_vendor(session: Session) -> str | None:
    endpoints = session.service(Endpoints)
    keyed = endpoints.vendors(session) if endpoints else []
    return next((vendor for vendor in EVERYDAY if vendor in keyed), None)


def current(name: str) -> str:
    """The model that stands for this name today: past aliases, and past those that are retired."""
    for _ in range(5):
        entry = table.row(name) or {}
        name = entry.get("alias_of") or (table.is_retired(entry) and entry.get("successor_model")) or name
    return name


def _split(name: str) -> Model:
    vendor, slash, id = name.partition("/")
    if slash:
        return Model(name, vendor.lower(), id)
    return Model(name, _maker(name) or table.vendor_of(table.row(name) or {}), name)


def _maker(id: str) -> str | None:
    # A tag, as in deepseek-r1:8b, marks a model of Ollama's: it must not go to a hosted namesake.
    if (":" in id and not id.startswith("ft:")) or id.startswith("gpt-oss"):
        return None
    return next((vendor for vendor, prefixes in FAMILIES.items() if id.startswith(prefixes)), None)
