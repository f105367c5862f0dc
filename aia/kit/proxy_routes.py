"""The transport of `http_client`."""

from __future__ import annotations

import socket
import ssl

import httpx2

from aia.base.errors import AiaError
from aia.kit.network import proxy_for, tls_context

_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=50)
_SILENCE_BEFORE_PROBE: int = getattr(socket, "TCP_KEEPIDLE", 0) or vars(socket)["TCP_KEEPALIVE"]  # on macOS
_PROBES = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), (socket.IPPROTO_TCP, _SILENCE_BEFORE_PROBE, 60)]
"""Routers forget a connection that is silent for as long as a model may think."""


class ProxyRoutes(httpx2.AsyncBaseTransport):
    """Chooses the proxy for each request. httpx2's own choice would send it this machine's traffic too."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self._tls = tls
        self._routes: dict[tuple[str, str], httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = proxy_for(str(request.url))
        route = (proxy, request.url.scheme)
        if route not in self._routes:
            self._routes[route] = self._new_route(*route)
        try:
            return await self._routes[route].handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            if not proxy:
                raise
            reason = str(error).rstrip(".") or "it timed out"
            without_login = httpx2.Proxy(proxy).url
            raise type(error)(f"{reason} (through the proxy {without_login})") from error

    def _new_route(self, proxy: str, scheme: str) -> httpx2.AsyncHTTPTransport:
        # Loading the certificates takes longer than a plain request, whose context need trust nobody.
        tls = self._trusting() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        way = self._checked(proxy) if proxy else None
        return httpx2.AsyncHTTPTransport(verify=tls, proxy=way, limits=_LIMITS, socket_options=_PROBES)

    def _trusting(self) -> ssl.SSLContext:
        self._tls = self._tls or tls_context()
        return self._tls

    def _checked(self, proxy: str) -> httpx2.Proxy:
        try:
            return httpx2.Proxy(proxy, ssl_context=self._trusting() if proxy.startswith("https") else None)
        except (ValueError, httpx2.InvalidURL):  # whose message may hold the proxy's password
            examples = "such as http://host:3128 or socks5://host"
            raise AiaError(f"HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an address {examples}.") from None

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()
