"""Models behind a company's proxy."""

import os
import socket

import pytest

from aia import proxy_for
from aia_plugins.models.litellm import load
from support.network import HOST, Authority, http_proxy
from support.servers import free_port
from support.socks import socks_proxy
from support.standin import StandIn


@pytest.fixture(autouse=True)
def no_proxies(scratch_home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    return authority


@pytest.fixture
def lab(talk):
    """Says hi to a server on another machine. Gives the answer, and what else was said."""

    def ask(url=f"https://{HOST}", through="direct"):
        if through == "litellm":
            load().in_memory_llm_clients_cache.flush_cache()  # its clients keep their first proxies
        disabled = ["direct"] if through == "litellm" else []
        chat = talk("lab/model", providers={"lab": {"url": url}}, plugins__disabled=disabled, retries=1)
        return chat.send(), chat.said

    return ask


@pytest.mark.parametrize("through", ["direct", "litellm"])
def test_a_tunnel_with_a_login_and_a_private_authority(lab, server, monkeypatch, authority, through):
    with http_proxy(server.port, inspects=authority.tls) as (address, heads):
        monkeypatch.setenv("HTTPS_PROXY", address.replace("//", "//me:p%40ss@"))
        assert lab(through=through) == ("OK", "")
    assert heads[0].startswith(f"CONNECT {HOST}:443") and "Basic bWU6cEBzcw==" in heads[0]
    assert "proxy-authorization" not in server.requests[0].headers


def test_a_proxy_that_is_itself_behind_tls(lab, server, monkeypatch, authority):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", os.environ["SSL_CERT_FILE"])
    monkeypatch.delenv("SSL_CERT_FILE")
    with (
        StandIn(tls=authority.tls) as secure,
        http_proxy(secure.port, tls=authority.tls) as (address, _),
    ):
        monkeypatch.setenv("HTTPS_PROXY", address)
        assert lab() == ("OK", "")


def test_an_authority_that_is_not_trusted_is_named(lab, server, monkeypatch, tmp_path):
    with http_proxy(server.port, inspects=Authority(tmp_path).tls) as (address, _):
        monkeypatch.setenv("HTTPS_PROXY", address)
        _, said = lab()
    assert "SSL_CERT_FILE" in said and "Retrying" not in said


@pytest.mark.parametrize("status", [403, 407])
def test_a_proxy_that_refuses_is_named_and_not_asked_again(lab, server, monkeypatch, status):
    with http_proxy(server.port, status=status) as (address, heads):
        monkeypatch.setenv("HTTPS_PROXY", address.replace("//", "//me:hunter2@"))
        _, said = lab()
    assert (
        f"{status} As you see (through the proxy {address})" in said
        and "hunter2" not in said
        and len(heads) == 1
    )


@pytest.mark.parametrize(
    ("scheme", "through"), [("socks5", "litellm"), ("socks5h", "direct"), ("socks", "direct")]
)
def test_a_socks_proxy_is_used(lab, server, monkeypatch, scheme, through):
    with socks_proxy(server.port) as (address, hosts):
        monkeypatch.setenv("ALL_PROXY", address.replace("socks5", scheme))
        assert lab(f"http://{HOST}", through) == ("OK", "")
    assert hosts == [HOST]


def test_a_proxy_of_another_kind_than_its_address_says_is_named(lab, server, monkeypatch):
    with http_proxy(server.port, status=400) as (address, _):
        monkeypatch.setenv("ALL_PROXY", address.replace("http", "socks5"))
        assert "Cannot connect" in lab()[1]


def test_a_bad_address_of_a_proxy_that_is_not_needed_does_no_harm(lab, server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    monkeypatch.setenv("HTTP_PROXY", server.url)
    assert lab(f"http://{HOST}") == ("OK", "")


@pytest.mark.parametrize("exempt", [None, HOST, "a.example, .invalid", "*"])
def test_a_host_in_no_proxy_is_reached_directly(lab, server, monkeypatch, exempt):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: look_up("127.0.0.1", *rest, **more)
    )
    if exempt:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
        monkeypatch.setenv("NO_PROXY", exempt)
    assert lab(f"http://{HOST}:{server.port}") == ("OK", "")


@pytest.mark.parametrize(
    ("exempt", "inside", "outside"),
    [
        ("lab.invalid", "a.lab.invalid", "collab.invalid"),
        ("*.Lab.invalid", "a.lab.invalid", "collab.invalid"),
        ("lab.invalid:8000", "lab.invalid:8000", "lab.invalid:9000"),
        ("a.invalid, 192.0.2.0/24", "192.0.2.7:8000", "198.51.100.7"),
        ("2001:db8::/64", "[2001:db8::7]", "[2001:db8:1::7]"),
        ("", "[::1]:8000", "lab.invalid"),
    ],
)
def test_which_hosts_no_proxy_covers(monkeypatch, exempt, inside, outside):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for(f"https://{inside}/v1") == ""
    assert proxy_for(f"https://{outside}/v1") == "http://proxy.invalid:3128"


def test_a_bad_address_of_a_proxy_is_named_without_its_password(lab, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "ftp://me:hunter2@127.0.0.1:1")
    _, said = lab()
    assert "is not an address" in said and "hunter2" not in said
