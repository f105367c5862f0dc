"""An MCP server behind a company's proxy."""

import os
from urllib.parse import urlsplit

import pytest

from aia.testing import call
from support.mcp_http import TOKEN, Gate, serving
from support.network import HOST, Authority, http_proxy


class AnyHost(Gate):
    """The library's server takes only requests for the loopback."""

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            scope["headers"] = [*{**dict(scope["headers"]), b"host": b"127.0.0.1:1"}.items()]
        await super().__call__(scope, receive, send)


@pytest.fixture
def behind_proxy(chat, monkeypatch, tmp_path, request):
    """Starts the chat, and trusts the proxy's authority by the variable given."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    authority = Authority(tmp_path)
    with serving(gate=AnyHost, **getattr(request, "param", {})) as server:
        url = urlsplit(server.url)
        with http_proxy(url.port, inspects=authority.tls) as (address, _):
            monkeypatch.setenv("HTTPS_PROXY", address)

            def start(variable):
                monkeypatch.setenv(variable, str(authority.file))
                entry = {"name": "calc", "url": f"https://{HOST}{url.path}", "bearer_token": TOKEN}
                chat.start(mcp_servers=[entry])

            yield start
            chat.end()


@pytest.mark.parametrize("behind_proxy", [{}, {"sse": True}], ids=["http", "sse"], indirect=True)
def test_a_tool_is_called_through_a_proxy_with_a_private_authority(behind_proxy, use):
    behind_proxy("REQUESTS_CA_BUNDLE")
    assert use(call("add", a=2, b=3)) == ["5"]


def test_an_authority_that_is_not_trusted_is_named(behind_proxy, chat):
    behind_proxy("NO_SUCH_BUNDLE")
    chat.type("hello")
    assert "SSL_CERT_FILE" in chat.screen and "through the proxy" in chat.screen, chat.screen
