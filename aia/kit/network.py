"""The way to a server: which proxy leads there, and which certificates are trusted."""

from __future__ import annotations

import asyncio
import os
import ssl
import sys
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from aia.base.concurrency import in_thread, stop
from aia.base.errors import AiaError

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

CONNECT_SECONDS = 8
_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, and any in SSL_CERT_FILE, REQUESTS_CA_BUNDLE and their like."""
    places = {os.environ[name]: name for name in _VARIABLES if os.environ.get(name)}
    if sys.platform == "linux":
        # Named here, the file is read once and off the interpreter lock. A variable's is read below.
        system = ssl.get_default_verify_paths()
        cafile = None if system.cafile in places else system.cafile
        context = ssl.create_default_context(cafile=cafile, capath=system.capath)
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for place, variable in places.items():
        try:
            if variable == "SSL_CERT_DIR" or os.path.isdir(place):
                context.load_verify_locations(capath=place)
            else:
                context.load_verify_locations(cafile=place)
        except OSError as error:
            raise AiaError(f"Cannot read the certificates in {variable} ({place}): {error}.") from None
    return context


def is_this_machine(host: str) -> bool:
    """Whether a host name is the loopback, whose traffic must never go through a proxy."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str:
    """The proxy that HTTPS_PROXY, NO_PROXY and their like choose for an address, or '' for none."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_this_machine(host):
        return ""
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return ""
    from urllib.request import getproxies, proxy_bypass  # which also read the settings of macOS

    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return ""
    if any(_covers(entry.strip(), host) for entry in proxies.get("no", "").split(",")):
        return ""
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://")  # as GNOME writes it


def _covers(entry: str, host: str) -> bool:
    """The entries of NO_PROXY that `urllib` does not know: wildcards, networks and IPv6 addresses."""
    if entry.startswith("*"):
        return host.endswith(entry[1:].lower())
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    return False


def http_client(**options: Any) -> httpx2.AsyncClient:
    """An httpx2 client that trusts what `tls_context` does, and takes the proxy that `proxy_for` gives."""
    return _client(None, **options)


def _client(tls: ssl.SSLContext | None, **options: Any) -> httpx2.AsyncClient:
    import httpx2

    from aia.kit.proxy_routes import ProxyRoutes

    return httpx2.AsyncClient(transport=ProxyRoutes(tls), trust_env=False, **options)


class SharedClient:
    """The client for model servers. Its library and the certificates load side by side, off the loop."""

    def __init__(self) -> None:
        self._library: asyncio.Task[None] | None = None
        self._certificates: asyncio.Task[ssl.SSLContext] | None = None
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    def warm_up(self, url: str) -> None:
        if url.startswith("https") and not self._certificates:
            self._certificates = _started(tls_context)  # first, since OpenSSL needs no interpreter lock
        if not self._library:
            self._library = _started(_import_library)

    async def ready(self, url: str) -> httpx2.AsyncClient:
        is_secure = url.startswith("https")
        if is_secure not in self._clients:
            self.warm_up(url)
            assert self._library
            await asyncio.shield(self._library)
            tls = await asyncio.shield(self._certificates) if is_secure and self._certificates else None
            import httpx2

            client = _client(tls, timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS))
            self._clients.setdefault(is_secure, client)
        return self._clients[is_secure]

    async def aclose(self) -> None:
        await stop([task for task in (self._library, self._certificates) if task])
        for client in self._clients.values():
            await client.aclose()


def _started(function: Callable[[], T]) -> asyncio.Task[T]:
    return asyncio.create_task(in_thread(function))


def _import_library() -> None:
    import httpcore2  # noqa: F401 (httpx2 would import it at its first request)
    import httpx2  # noqa: F401
