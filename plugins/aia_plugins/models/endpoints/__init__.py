"""Where each provider is, and the key for it."""

from __future__ import annotations

import asyncio
import os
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
)

from .vendors import OTHER_NAMES, VENDORS, Vendor

FIELDS = ("url", "key_command", "protocol")


def checked_providers(given: dict[str, Any]) -> dict[str, dict[str, str]]:
    for name, fields in given.items():
        if not isinstance(fields, dict) or not all(isinstance(value, str) for value in fields.values()):
            raise ValueError(f"expected text for {', '.join(FIELDS)} under '{name}'")
        for field in fields.keys() - set(FIELDS):
            hint = did_you_mean(str(field), FIELDS).rstrip("?") or f" It takes {', '.join(FIELDS)}"
            raise ValueError(f"'{name}' has the unknown field '{field}'.{hint}")
        if fields.get("protocol", "openai") not in ("openai", "anthropic"):
            raise ValueError(f"expected openai or anthropic as the protocol of '{name}'")
    return {name.lower(): fields for name, fields in given.items()}


def without_password(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|\?\S*=\S*", "", url)


def without_secrets(providers: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    def spells_out_key(field: str, value: str) -> bool:
        # The key itself, or the token that unlocks it, as in `BW_SESSION=... bw get`.
        literal = r"\b(echo|printf|Bearer)\b|<<|(?<!\S)\w*(KEY|TOKEN|SECRET|PASS|SESSION)\w*="
        return field == "key_command" and bool(re.search(literal, value))

    return {
        name: {f: without_password(value) for f, value in fields.items() if not spells_out_key(f, value)}
        for name, fields in providers.items()
    }


class Place:
    """One provider, as the table, the config file and the environment describe it."""

    def __init__(self, session: Session, name: str) -> None:
        self.name = OTHER_NAMES.get(name, name)
        self.config: dict[str, str] = session.settings["providers"].get(self.name, {})
        self.vendor = VENDORS.get(self.name, Vendor("", needs_key=False))
        spoken = self.vendor.protocol if self.name in VENDORS else None
        self.protocol: str | None = self.config.get(
            "protocol", spoken or ("openai" if "url" in self.config else None)
        )
        prefix = self.name.upper().replace("-", "_")
        self.key_variables = (f"{prefix}_API_KEY", *self.vendor.key_variables)
        self.url_variables = (f"{prefix}_API_BASE", *self.vendor.url_variables)
        self.key_variable = first_set(self.key_variables)
        self.url_variable = first_set(self.url_variables)
        self.own_url = (
            os.environ[self.url_variable].strip() if self.url_variable else self.config.get("url", "")
        )

    @property
    def has_key(self) -> bool:
        return bool(self.key_variable or self.config.get("key_command"))

    def url(self) -> str:
        """The address up to where the protocol's own path starts."""
        from urllib.parse import urlsplit

        if not self.protocol or not self.own_url:
            return self.own_url or self.vendor.url
        url, usual = self.own_url.rstrip("/"), urlsplit(self.vendor.url)
        if "://" not in url and not self.vendor.needs_key:
            url = f"http://{url}" + (f":{usual.port}" if usual.port and not {":", "/"} & set(url) else "")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or " " in url or not url.isprintable():
            source = self.url_variable or f"providers.{self.name}.url"
            raise AiaError(f"{source} is not an address such as https://host/v1: '{without_password(url)}'.")
        if self.protocol == "anthropic":
            return url.removesuffix("/v1")
        path = usual.path or "/v1"
        if self.name in ("ollama", "lms"):
            return url.removesuffix(path) + path
        # OpenAI's own SDK takes an address as it stands. The others add their usual path.
        is_partial = self.name != "openai" and path.startswith(parts.path)
        return url + path.removeprefix(parts.path) if is_partial else url

    async def key(self, session: Session) -> str:
        command = self.config.get("key_command")
        if self.key_variable:
            key, source = os.environ[self.key_variable].strip(), self.key_variable
        elif command:
            key, source = await key_from(session, command), f"providers.{self.name}.key_command"
        elif self.vendor.needs_key:
            other_way = f"providers.{self.name}.key_command in {session.settings.file}"
            raise AiaError(f"No key for {self.name}. Set {self.key_variables[0]}, or {other_way}.")
        else:
            return ""
        if not (key and key.isascii() and key.isprintable()):
            raise AiaError(f"{source} gives no usable key: it must be one line of plain ASCII.")
        return key


def first_set(variables: tuple[str, ...]) -> str:
    return next((name for name in variables if os.environ.get(name, "").strip()), "")


async def key_from(session: Session, command: str) -> str:
    """The first line of its output. It runs once, however many robots are waiting."""
    keys: dict[str, str] = session.state("endpoints.keys", dict)
    async with session.state("endpoints.lock", asyncio.Lock):
        if command not in keys:
            keys[command] = (await session.inputs.command(command)).strip().partition("\n")[0].strip()
            session.secrets.add(keys[command])
    return keys[command]


def places(session: Session) -> list[Place]:
    return [Place(session, name) for name in VENDORS | session.settings["providers"]]


class Directory:
    def protocol(self, session: Session, model: Model) -> str | None:
        return Place(session, model.vendor).protocol

    def is_custom(self, session: Session, model: Model) -> bool:
        place = Place(session, model.vendor)
        return not place.vendor.needs_key or place.url() != place.vendor.url

    def vendors(self, session: Session) -> list[str]:
        return [place.name for place in places(session) if place.has_key]

    async def endpoint(self, session: Session, model: Model) -> Endpoint:
        place = Place(session, model.vendor)
        if place.protocol and not place.url():
            raise AiaError(f"No address for {place.name}. Set {place.url_variables[0]}.")
        return Endpoint(place.url(), await place.key(session))


def list_providers(session: Session, _: str) -> str:
    rows: list[tuple[str, ...]] = [("PROVIDER", "KEY", "ADDRESS")]
    for place in places(session):
        if place.has_key:
            key = f"{place.key_variable or 'key_command'} (set)"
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
    return f"{columns(rows)}\n\nReached through:\n{columns(plugins, '  ')}"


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
            "For each provider, or a server of your own: its url, key_command and protocol",
            parse=checked_providers,
            without_secrets=without_secrets,
        ),
        Action(
            ("--list-providers",),
            "List the providers, with their keys' variables and addresses",
            list_providers,
        ),
    ]
