import asyncio

import pytest

from aia.testing import call
from support.mcp_http import TOKEN, serving
from support.servers import free_port


def start(chat, url, **entry):
    chat.start(mcp_servers=[{"name": "calc", "url": url, "bearer_token": TOKEN, **entry}])


@pytest.mark.parametrize("kind", [{}, {"old": True}, {"sse": True}], ids=["2026", "2025", "sse"])
def test_tools_resources_and_prompts_behind_a_token(chat, use, kind, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("CALC", TOKEN)
    with serving(**kind) as server:
        start(chat, server.url, bearer_token="${CALC}")
        assert use(call("add", a=2, b=3)) == ["5"]
        chat.type("/resource table://times/7", "/explain prime numbers")
        chat.end()
    assert chat.requests[-2].messages[-1].text.endswith("7 14 21")
    assert chat.requests[-1].messages[-1].text.endswith("Explain prime numbers simply.")
    assert "fail" not in chat.screen


@pytest.mark.parametrize("options", [{}, {"subscriptions": False}], ids=["notice", "expiry"])
def test_a_changed_list_is_fetched_again(chat, use, options):
    with serving(**options) as server:
        start(chat, server.url)
        use(call("learn"))
        assert any("Tools (4)" in chat.type("/tools") or chat.run(asyncio.sleep(0.05)) for _ in range(600))
        assert use(call("double", a="4")) == ["44"]
        chat.end()


def test_a_session_that_the_server_forgot_is_opened_again(chat, use):
    with serving(old=True) as server:
        start(chat, server.url)
        use(call("add", a=1, b=1))
        server.forget_sessions()
        assert use(call("add", a=1, b=2)) == ["3"]
        chat.end()
    assert len(server.sessions) == 2


def test_a_wrong_token_address_or_port_is_named(chat):
    with serving() as server:
        entries = [
            {"name": "token", "url": server.url, "headers": {"Authorization": "Bearer wrong-0123456789"}},
            {"name": "path", "url": server.url + "x", "bearer_token": TOKEN},
            {"name": "port", "url": f"http://127.0.0.1:{free_port()}/mcp"},
        ]
        chat.start(mcp_servers=entries)
        chat.type("hi")
    assert (
        "token failed: it answered HTTP 401 Unauthorized. Check its bearer_token or headers." in chat.screen
    )
    assert "path failed: it answered HTTP 404 Not Found. Check its url." in chat.screen
    assert "port failed: it cannot be reached" in chat.screen


def test_a_server_that_goes_away_gives_errors_and_the_chat_goes_on(chat, use):
    with serving() as server:
        start(chat, server.url)
        use(call("add", a=1, b=1))
    assert use(call("add", a=1, b=1))[0].startswith("Error: MCP server calc: it cannot be reached")
    assert chat.session.last_turn.text == "Done."


@pytest.mark.parametrize("old", [False, True])
def test_a_large_result_is_cut_and_one_past_the_input_limit_is_refused(chat, use, old):
    with serving(old=old) as server:
        chat.start(mcp_servers=[{"url": server.url, "bearer_token": TOKEN}], limits__input_mb=3)
        large, huge = use(call("zeros", count=1_200_000), call("zeros", count=4_000_000))
        assert use(call("add", a=1, b=1)) == ["2"]
        chat.end()
    assert large.startswith("000") and "[Cut: 1,100,000" in large
    assert huge.startswith("Error: MCP server") and len(huge) < 200


def test_an_answer_that_does_not_state_its_length_is_bounded_too(chat, use):
    with serving() as server:
        app = server.app

        async def chunked(scope, receive, send):
            async def without_length(event):
                headers = [pair for pair in event.get("headers", ()) if pair[0] != b"content-length"]
                await send({**event, "headers": headers})

            await app(scope, receive, without_length)

        server.app = chunked
        chat.start(mcp_servers=[{"url": server.url, "bearer_token": TOKEN}], limits__input_mb=0.1)
        huge, small = use(call("zeros", count=200_000), call("add", a=1, b=1))
        chat.end()
    assert "limits.input_mb" in huge and small == "2"
