"""One provider, as the table, the config file and the environment describe it."""

from __future__ import annotations

import asyncio
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from aia import AiaError, Endpoint, Provider, Session, is_secret_name
from aia_plugins.models._shared.stored_keys import stored_keys

from .vendors import OTHER_NAMES, VENDORS, Vendor

OWN_SERVER = Vendor("", needs_key=False)
STORED = "--set-key"


class Place:
    def __init__(self, session: Session, name: str) -> None:
        self._session = session
        self.name = OTHER_NAMES.get(name, name)
        self.config: dict[str, Any] = session.settings["providers"].get(self.name, {})
        self.vendor = VENDORS.get(self.name) or plugins_vendors(session).get(self.name, OWN_SERVER)
        prefix = self.name.upper().replace("-", "_")
        self.key_variables = (f"{prefix}_API_KEY", *self.vendor.key_variables)
        self.url_variables = (f"{prefix}_API_BASE", *self.vendor.url_variables)

    @property
    def protocol(self) -> str | None:
        if self.name in VENDORS or ("url" in self.config and self.vendor is OWN_SERVER):
            return str(self.config.get("protocol", self.vendor.protocol))
        return self.config.get("protocol")

    async def endpoint(self) -> Endpoint:
        url = self.url()
        if self.protocol and not url:
            raise AiaError(f"No address for {self.name}. Set {self.url_variables[0]}.")
        headers = self._headers()
        key = await self._key()
        if self.vendor.needs_key and not key and not any(map(is_secret_name, headers)):
            raise AiaError(
                f"No key for {self.name}. Set {self.key_variables[0]}, or run `aia --set-key {self.name}`."
            )
        return Endpoint(url, key, headers)

    def url(self) -> str:
        """The address up to where the protocol's own path starts."""
        variable = first_set(self.url_variables)
        given = os.environ[variable].strip() if variable else self.config.get("url", "")
        if not self.protocol or not given:
            return given or self.vendor.url
        url = given.rstrip("/")
        usual = urlsplit(self.vendor.url)
        if "://" not in url and not self.vendor.needs_key:
            lacks_port = usual.port and not {":", "/"} & set(url)
            url = f"http://{url}:{usual.port}" if lacks_port else f"http://{url}"
        if not is_address(url):
            source = variable or f"providers.{self.name}.url"
            raise AiaError(f"{source} is not an address such as https://host/v1: '{without_password(url)}'.")
        url, mark, query = url.partition("?")
        return self._with_usual_path(url.rstrip("/"), usual.path or "/v1") + mark + query

    def _with_usual_path(self, url: str, path: str) -> str:
        if self.protocol == "anthropic":
            return url.removesuffix("/v1")
        if self.name in ("ollama", "lms"):
            return url.removesuffix(path) + path
        # OpenAI's own SDK takes an address as it stands. The others add their usual path.
        start = urlsplit(url).path
        is_partial = self.name != "openai" and f"{path}/".startswith(f"{start}/")
        return url + path.removeprefix(start) if is_partial else url

    @cached_property
    def key_source(self) -> str:
        """A variable's name, `key_command` or `--set-key`; '' if there is no key."""
        if variable := first_set(self.key_variables):
            return variable
        if self.config.get("key_command"):
            return "key_command"
        if self._stored_key:
            return STORED
        return first_set((*self.vendor.token_variables, *self.vendor.borrowed_variables))

    @cached_property
    def _stored_key(self) -> str:
        keys = stored_keys()
        return next((key for name, key in keys.items() if OTHER_NAMES.get(name, name) == self.name), "")

    async def _key(self) -> str:
        source = self.key_source
        if not source or source in self.vendor.token_variables:
            return ""
        if source == "key_command":
            key = await key_from(self._session, self.config["key_command"])
            source = f"providers.{self.name}.key_command"
        elif source == STORED:
            key = self._stored_key
        else:
            key = os.environ[source].strip()
        if not (key and is_header_text(key)):
            raise AiaError(f"{source} gives no usable key: it must be one line of plain ASCII.")
        self._hide(key, source)
        return key

    def _headers(self) -> dict[str, str]:
        """The headers that the vendor's own SDK takes from the environment, and then the config file's."""
        headers = {}
        for variable, name in self.vendor.header_variables:
            if value := os.environ.get(variable, "").strip():
                headers[name] = value
        if variable := first_set(self.vendor.token_variables):
            headers["authorization"] = f"Bearer {os.environ[variable].strip()}"
        if variable := first_set(self.vendor.header_list_variables):
            lines = (line.partition(":") for line in os.environ[variable].splitlines())
            headers |= {name.strip().lower(): value.strip() for name, colon, value in lines if colon}
        for name, value in self.config.get("headers", {}).items():
            headers[name.lower()] = re.sub(r"\$\{(\w+)\}", self._variable, value).strip()
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and is_header_text(value)):
                raise AiaError(f"The header '{name}' for {self.name} must be one line of plain ASCII.")
            if is_secret_name(name):
                self._hide(value.rpartition(" ")[2], f"the header {name}")
        return headers

    def _variable(self, mention: re.Match[str]) -> str:
        if mention[1] not in os.environ:
            raise AiaError(
                f"providers.{self.name}.headers needs the variable {mention[1]}, which is not set."
            )
        return os.environ[mention[1]]

    def _hide(self, key: str, source: str) -> None:
        hidden: set[str] = self._session.shared("endpoints.hidden", set)
        if key not in hidden:  # this runs for every request
            hidden.add(key)
            self._session.secrets.add(key, source)


def plugins_vendors(session: Session) -> dict[str, Vendor]:
    """The providers that plugins add with an address."""
    return {each.name: Vendor(each.url) for each in session.registry.all(Provider) if each.url}


def is_header_text(text: str) -> bool:
    return text.isascii() and text.isprintable()


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_valid and " " not in url and url.isprintable()


def without_password(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|\?\S*=\S*", "", url)


def first_set(variables: tuple[str, ...]) -> str:
    for name in variables:
        if os.environ.get(name, "").strip():
            return name
    return ""


async def key_from(session: Session, command: str) -> str:
    """The first line of its output. It runs once, however many robots are waiting."""
    keys: dict[str, str] = session.shared("endpoints.keys", dict)
    async with session.shared("endpoints.lock", asyncio.Lock):
        if command not in keys:
            # In the current directory, `python -m keyring` could run a stranger's file.
            folder = session.settings.file.parent
            output = await session.inputs.command(command, cwd=folder if folder.is_dir() else Path.home())
            keys[command] = output.strip().partition("\n")[0].strip()
    return keys[command]
