"""Where each provider is, and the key for it."""

from __future__ import annotations

import re
from typing import Any

from aia import (
    Action,
    AiaError,
    Endpoint,
    Endpoints,
    Model,
    Provider,
    Service,
    Session,
    Setting,
    columns,
    did_you_mean,
    hookimpl,
    is_secret_name,
)

from .place import Place, plugins_vendors, without_password
from .vendors import VENDORS

FIELDS = ("url", "key_command", "protocol", "headers")
PROTOCOLS = ("openai", "responses", "anthropic")


def checked_providers(given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name.lower(): checked_provider(name, fields) for name, fields in given.items()}


def checked_provider(name: str, fields: Any) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise ValueError(f"expected any of {', '.join(FIELDS)} under '{name}'")
    for field, value in fields.items():
        if field not in FIELDS:
            hint = did_you_mean(str(field), FIELDS).rstrip("?") or f" It takes {', '.join(FIELDS)}"
            raise ValueError(f"'{name}' has the unknown field '{field}'.{hint}")
        if field != "headers" and not isinstance(value, str):
            raise ValueError(f"expected text for the {field} of '{name}'")
    if fields.get("protocol", "openai") not in PROTOCOLS:
        raise ValueError(f"expected openai, responses or anthropic as the protocol of '{name}'")
    headers = fields.get("headers", {})
    if not isinstance(headers, dict) or not all(
        isinstance(text, str) for text in (*headers, *headers.values())
    ):
        raise ValueError(f"expected `Name: text` for each header of '{name}'; put a number in quotes")
    return fields


def without_secrets(providers: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: _without_secrets(dict(fields)) for name, fields in providers.items()}


def _without_secrets(fields: dict[str, Any]) -> dict[str, Any]:
    if _spells_out_key(fields.get("key_command", "")):
        del fields["key_command"]
    for field in fields.keys() & {"url", "key_command"}:
        fields[field] = without_password(fields[field])
    if "headers" in fields:
        pairs = fields["headers"].items()
        fields["headers"] = {name: text for name, text in pairs if "${" in text or not is_secret_name(name)}
    return fields


def _spells_out_key(command: str) -> bool:
    """Whether it holds the key itself, or the token that unlocks it, as in `BW_SESSION=... bw get`."""
    assigned = re.findall(r"(?<!\S)(\w+)=", command)
    unlocks = any(is_secret_name(name) or "SESSION" in name for name in assigned)
    return unlocks or bool(re.search(r"\b(echo|printf|Bearer)\b|<<", command))


def places(session: Session) -> list[Place]:
    return [
        Place(session, name) for name in VENDORS | plugins_vendors(session) | session.settings["providers"]
    ]


class Directory:
    def protocol(self, session: Session, model: Model) -> str | None:
        return Place(session, model.vendor).protocol

    def is_custom(self, session: Session, model: Model) -> bool:
        place = Place(session, model.vendor)
        return not place.vendor.needs_key or place.url() != place.vendor.url

    def vendors(self, session: Session) -> list[str]:
        """A key that serves other products too does not show that the user has chosen its vendor."""
        keyed = (place for place in places(session) if place.key_source)
        return [place.name for place in keyed if place.key_source not in place.vendor.borrowed_variables]

    def key_sources(self, session: Session) -> dict[str, str]:
        return {place.name: place.key_source for place in places(session)}

    def address(self, session: Session, vendor: str) -> str:
        return Place(session, vendor).url()

    async def endpoint(self, session: Session, model: Model) -> Endpoint:
        return await Place(session, model.vendor).endpoint()


def list_providers(session: Session, _: str) -> str:
    rows: list[tuple[str, ...]] = [("PROVIDER", "KEY", "ADDRESS")]
    for place in places(session):
        if place.key_source:
            key = f"{place.key_source} (set)"
        else:
            key = f"{place.key_variables[0]} (not set)" if place.vendor.needs_key else "none needed"
        try:
            address = without_password(place.url()) or f"{place.url_variables[0]} (not set)"
        except AiaError as error:
            address = str(error)
        rows.append((place.name, key, address))
    plugins: list[tuple[str, ...]] = [
        (provider.name, provider.help) for provider in session.registry.all(Provider)
    ]
    details = [provider.details(session) for provider in session.registry.all(Provider) if provider.details]
    return "\n\n".join([columns(rows), f"Reached through:\n{columns(plugins, '  ')}", *details])


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Endpoints, Directory())]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "providers",
            dict,
            {},
            "For each provider, or a server of your own: its url, key_command, protocol and headers",
            parse=checked_providers,
            without_secrets=without_secrets,
        ),
        Action(
            ("--list-providers",),
            "List the providers, with their keys' variables and addresses",
            list_providers,
        ),
    ]
