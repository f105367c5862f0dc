"""Keys, headers, prices and the default model, as a user sets them up."""

import json
from datetime import UTC, datetime

import pytest

from aia import AiaError, Catalogue, Usage, data_dir, model_info, price
from support.standin import Reply

KEY = "sk-stored-a1B2c3D4e5F6g7H8"


def test_a_key_is_typed_unseen_and_kept_private(terminal):
    screen = terminal("--set-key", "groq")
    screen.until("Key for groq")
    screen.send(KEY + "\r")
    assert KEY not in screen.until("is saved")
    assert (data_dir() / "keys").stat().st_mode & 0o777 == 0o600


def test_ctrl_c_leaves_the_question_for_a_key(terminal):
    screen = terminal("--set-key", "groq")
    screen.until("Key for groq")
    screen.send("\x03")
    assert screen.finish() == 1 and "nothing is changed" in screen.text


def test_a_piped_key_chooses_the_default_model_and_is_sent(aia, server):
    unset = {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": "", "AIA_MODEL": ""}
    assert aia("--set-key", "anthropic", input=f"\ufeff{KEY}\r\n", env=unset).returncode == 0
    server.script(Reply(status=401, error=f"Wrong key {KEY}"))
    result = aia("say hello", env=unset)
    assert server.requests[0].headers["x-api-key"] == KEY
    assert "Wrong key" in result.stderr and KEY not in result.stderr


@pytest.mark.parametrize(
    ("provider", "typed", "cause"), [("opnai", KEY, "Did you mean openai"), ("openai", "", "No key")]
)
def test_a_bad_use_of_set_key_changes_nothing(aia, provider, typed, cause):
    result = aia("--set-key", provider, input=typed)
    assert result.returncode and cause in result.stderr
    assert not (data_dir() / "keys").exists()


@pytest.mark.parametrize("disabled", ["direct", "litellm"])
def test_headers_go_to_their_own_provider(talk, server, monkeypatch, disabled):
    monkeypatch.setenv("TEAM", "blue")
    providers = {"openai": {"headers": {"X-Team": "team ${TEAM}"}}}
    for model in ("gpt-4o-mini", "claude-haiku-4-5"):
        talk(model, providers=providers, plugins__disabled=[disabled]).send()
    assert [request.headers.get("x-team") for request in server.requests] == ["team blue", None]


@pytest.mark.parametrize(("value", "cause"), [("a\r\nHost: b", "one line"), ("${UNSET_HERE}", "UNSET_HERE")])
def test_a_bad_header_is_named_before_the_request(talk, server, value, cause):
    chat = talk("gpt-4o-mini", providers={"openai": {"headers": {"X-Team": value}}})
    chat.send()
    assert cause in chat.said and not server.requests


def test_config_shows_no_secret_header(chat):
    chat.start(providers={"lab": {"headers": {"Api-Key": "hunter2", "X-Team": "blue"}}})
    screen = chat.type("/config providers")
    assert "blue" in screen and "hunter2" not in screen


@pytest.mark.parametrize("disabled", ["direct", "litellm"])
def test_anthropics_auth_token_is_enough(talk, server, monkeypatch, disabled):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token")
    assert talk("claude-haiku-4-5", plugins__disabled=[disabled]).send() == "OK"
    assert server.requests[0].headers["authorization"] == "Bearer gateway-token"


def test_google_api_key_chooses_no_model(chat, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "for-maps")
    assert chat.session.service(Catalogue).default_model(chat.session) is None


def test_google_api_key_serves_a_gemini_model_that_is_named(talk, server, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "for-gemini")
    monkeypatch.setenv("GEMINI_API_BASE", server.url)
    talk("gemini").send()
    assert server.requests[0].headers["authorization"] == "Bearer for-gemini"


def test_with_no_key_the_newest_chat_model_that_ollama_holds_answers(aia, server):
    models = [
        {"name": "old:latest", "modified_at": "2026-01"},
        {"name": "qwen3:latest", "modified_at": "2026-02"},
        {"name": "all-minilm:latest", "modified_at": "2026-03", "details": {"family": "bert"}},
        {"name": "large:latest", "modified_at": "2026-04", "remote_host": "https://ollama.com"},
    ]
    server.other_paths["/api/tags"] = 200, {"models": models}
    env = {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": "", "AIA_MODEL": "", "OLLAMA_HOST": server.url}
    result = aia("say hello", env=env)
    assert (result.stdout, server.requests[0].model) == ("OK\n", "qwen3")
    assert result.stderr.count("ollama/qwen3") == 1


def test_the_rate_is_that_of_the_requests_date(chat):
    model = chat.session.route("gemini/gemini-3.8-flash")
    days = (datetime(2026, 12, 31, tzinfo=UTC), datetime(2027, 1, 2, tzinfo=UTC))
    costs = [price(chat.session, model, Usage(10**5, 10**5), day.timestamp()) for day in days]
    assert costs == pytest.approx([0.45, 0.9])


def test_a_damaged_cache_of_prices_is_made_anew(aia, scratch_home):
    cache = scratch_home / ".cache/aia/prices-listed.json"
    cache.parent.mkdir(parents=True)
    cache.write_text('{"installed": ')
    assert aia("--list-models", "gemini/gemini-3.8-flash").returncode == 0
    assert json.loads(cache.read_text())["rates"]["gemini/gemini-3.8-flash"]


def test_the_user_can_give_a_models_price_and_context(chat):
    session = chat.start(model_info={"lab/big": {"context": 32768, "input_price": 1, "output_price": 4}})
    model = session.route("lab/big")
    assert price(session, model, Usage(10**6, 10**6, cache_read=10)) == pytest.approx(5)
    assert model_info(session, model).context == 32768
    assert ["lab/big", "32,768", "1", "4"] in [
        line.split() for line in chat.type("/models lab/big").splitlines()
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"input_price": 1}, "both"), ({"contxt": 1}, "Did you mean context"), ({"context": "8k"}, "number")],
)
def test_bad_model_info_is_named(chat, fields, cause):
    with pytest.raises(AiaError, match=cause):
        chat.start(model_info={"lab/big": fields})


def test_the_makers_own_models_are_listed_first(chat):
    lines = chat.type("/models sonnet").splitlines()
    assert next(line for line in lines if "/claude" in line).startswith("anthropic/")


def test_the_shell_completes_a_model(aia):
    result = aia(env={"_AIA_COMPLETE": "bash_complete", "COMP_WORDS": "aia -m son", "COMP_CWORD": "2"})
    assert "plain,sonnet" in result.stdout.split()
