"""The transport of `http_client`."""

from __future__ import annotations

import httpx2

from aia.base.errors import AiaError
from aia.kit.network import proxy_for, tls_context

_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=50)


class ProxyRoutes(httpx2.AsyncBaseTransport):
    """Chooses the proxy for each request. httpx2's own choice would send it this machine's traffic too."""

    def __init__(self) -> None:
        self._tls = tls_context()
        self._routes: dict[str, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = proxy_for(str(request.url))
        if proxy not in self._routes:
            way = self._checked(proxy) if proxy else None
            self._routes[proxy] = httpx2.AsyncHTTPTransport(verify=self._tls, proxy=way, limits=_LIMITS)
        try:
            return await self._routes[proxy].handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            if not proxy:
                raise
            reason = str(error).rstrip(".") or "it timed out"
            without_login = httpx2.Proxy(proxy).url
            raise type(error)(f"{reason} (through the proxy {without_login})") from error

    def _checked(self, proxy: str) -> httpx2.Proxy:
        try:
            return httpx2.Proxy(proxy, ssl_context=self._tls if proxy.startswith("https") else None)
        except (ValueError, httpx2.InvalidURL):  # whose message may hold the proxy's password
            examples = "such as http://host:3128 or socks5://host"
            raise AiaError(f"HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an address {examples}.") from None

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()
