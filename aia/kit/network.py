"""The way to a server: which proxy leads there, and which certificates are trusted."""

from __future__ import annotations

import os
import ssl
import sys
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from aia.base.errors import AiaError

if TYPE_CHECKING:
    import httpx2

_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, and any in SSL_CERT_FILE, REQUESTS_CA_BUNDLE and their like."""
    if sys.platform == "linux":
        context = ssl.create_default_context()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    places = {os.environ[name]: name for name in _VARIABLES if os.environ.get(name)}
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
    import httpx2

    from aia.kit.proxy_routes import ProxyRoutes

    return httpx2.AsyncClient(transport=ProxyRoutes(), trust_env=False, **options)
