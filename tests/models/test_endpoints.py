import json
import os
import subprocess
import sys

import pytest

from aia import AiaError, Endpoints, Model
from aia_plugins.models.endpoints.vendors import VENDORS
from aia_plugins.models.litellm import load
from support.common import write_config
from support.standin import OPENAI_KEY, Reply, StandIn

HOSTED = [name for name, vendor in VENDORS.items() if vendor.needs_key]


def endpoint(chat, vendor):
    return chat.run(chat.session.service(Endpoints).endpoint(chat.session, Model("", vendor, "m")))


@pytest.mark.parametrize("vendor", HOSTED)
def test_addresses_and_key_variables_are_litellms(scratch_home, monkeypatch, vendor):
    litellm, ours = load(), VENDORS[vendor].url
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", "key")
    _, _, key, theirs = litellm.get_llm_provider(f"{vendor}/m")
    assert key in ("key", None)
    if vendor == "openrouter":
        theirs = litellm.llms.openrouter.common_utils._DEFAULT_API_BASE
    elif vendor in ("openai", "anthropic", "gemini"):
        theirs = litellm.ProviderConfigManager.get_provider_model_info(
            "m", litellm.LlmProviders(vendor)
        ).get_api_base()
    # litellm uses Gemini's native API and DeepSeek's beta, on the same hosts.
    other_api = {"gemini": "/v1beta/openai", "deepseek": "/v1"}.get(vendor, "")
    assert ours.removesuffix(other_api) == theirs.removesuffix("/beta")


@pytest.mark.parametrize("vendor", VENDORS)
def test_every_vendor_is_reached_directly_with_its_own_key(talk, server, monkeypatch, vendor):
    monkeypatch.setenv(f"{vendor.upper()}_API_BASE", server.url)
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", f" own-{vendor}\n")
    assert talk(f"{vendor}/org/model:1", plugins__disabled=["litellm"]).send() == "OK"
    [request] = server.requests
    assert request.model == "org/model:1"
    assert request.headers.get("x-api-key", request.headers.get("authorization")).endswith(f"own-{vendor}")
    assert ("stream_options" in request.body) == (vendor not in ("mistral", "anthropic"))


@pytest.mark.parametrize(
    ("variable", "given", "url"),
    [
        ("OLLAMA_API_BASE", "http://box:1", "http://box:1/v1"),
        ("OLLAMA_API_BASE", "http://box:1/v1/", "http://box:1/v1"),
        ("OLLAMA_API_BASE", "https://box/ollama", "https://box/ollama/v1"),
        ("OLLAMA_HOST", "0.0.0.0", "http://0.0.0.0:11434/v1"),
        ("OLLAMA_HOST", "box:99", "http://box:99/v1"),
        ("LMS_API_BASE", "", "http://localhost:1234/v1"),
        ("OPENAI_BASE_URL", "https://gateway/team", "https://gateway/team"),
        ("ANTHROPIC_BASE_URL", "https://gateway/v1", "https://gateway"),
        ("GEMINI_API_BASE", "https://gateway/v1beta", "https://gateway/v1beta/openai"),
        ("GROQ_BASE_URL", "https://gateway", "https://gateway/openai/v1"),
    ],
)
def test_addresses_as_people_write_them(chat, monkeypatch, variable, given, url):
    vendor = variable.partition("_")[0]
    monkeypatch.setenv(variable, given)
    monkeypatch.setenv(f"{vendor}_API_KEY", "key")
    assert endpoint(chat, vendor.lower()).url == url


@pytest.mark.parametrize("given", ["gateway/v1", "http://", "http://a:port", "http://[::1", "http://a b"])
def test_a_bad_address_names_its_variable(chat, monkeypatch, given):
    monkeypatch.setenv("OPENAI_BASE_URL", given)
    with pytest.raises(AiaError, match="OPENAI_BASE_URL is not an address"):
        endpoint(chat, "openai")


@pytest.mark.parametrize(
    ("model", "disabled", "variable"),
    [
        ("gpt-4o-mini", "litellm", "OPENAI_API_KEY"),
        ("gpt-4o-mini", "direct", "OPENAI_API_KEY"),
        ("gpt-4o-mini", "endpoints", "OPENAI_API_KEY"),
        ("azure/deployment", "local", "AZURE_API_KEY"),
        ("hosted_vllm/model", "litellm", "HOSTED_VLLM_API_BASE"),
        ("lm_studio/model", "endpoints", "LM_STUDIO_API_BASE"),
    ],
)
def test_what_is_missing_is_named_before_any_request(talk, server, monkeypatch, model, disabled, variable):
    monkeypatch.delenv(variable, raising=False)
    chat = talk(model, plugins__disabled=[disabled])
    chat.send()
    assert variable in chat.said and not server.requests


def test_a_key_that_no_header_could_carry_is_not_shown(talk, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "“sk-quoted”")
    chat = talk("gpt-4o-mini")
    chat.send()
    assert "OPENAI_API_KEY gives no usable key" in chat.said and "quoted" not in chat.said


def test_a_key_command_runs_once_and_its_key_is_hidden(aia, server, monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY")
    (tmp_path / "vault").write_text("sk-from-the-vault-42\nuser: me\n")
    write_config(f"providers:\n  openai:\n    key_command: echo >> runs; cat {tmp_path}/vault\n")
    server.default = Reply(status=401, error="Wrong key sk-from-the-vault-42")
    result = aia("-m", "gpt-4o,gpt-4o-mini", "--debug", "say hello")
    assert {request.headers["authorization"] for request in server.requests} == {
        "Bearer sk-from-the-vault-42"
    }
    assert (tmp_path / "home/.config/aia/runs").read_text() == "\n"
    assert "Wrong key" in result.stderr and "vault-42" not in result.stderr + result.stdout


@pytest.mark.parametrize(
    ("command", "cause"), [("echo locked >&2; false", "locked"), ("true", "no usable key")]
)
def test_a_key_command_that_fails_says_why(talk, server, monkeypatch, command, cause):
    monkeypatch.delenv("OPENAI_API_KEY")
    chat = talk("gpt-4o-mini", providers={"openai": {"key_command": command}})
    chat.send()
    assert cause in chat.said and not server.requests


@pytest.mark.parametrize("disabled", ["direct", "litellm"])
@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_a_server_of_your_own_gets_nobody_elses_key(talk, server, protocol, disabled):
    own = {"lab": {"url": server.url, "protocol": protocol}}
    assert talk("lab/model", providers=own, plugins__disabled=[disabled]).send() == "OK"
    assert server.requests[0].protocol == protocol
    assert "standin" not in json.dumps(server.requests[0].headers)


def test_config_shows_no_key_or_password(chat):
    mine = {
        "a": {"key_command": "echo sk-plain"},
        "b": {"url": "http://me:hunter2@box", "key_command": "pass b"},
        "c": {"url": "http://box/v1?api-key=hunter2", "key_command": "BW_SESSION=hunter2 bw get c"},
    }
    chat.start(providers=mine)
    screen = chat.type("/config providers", "/config")
    assert "pass b" in screen and "sk-plain" not in screen and "hunter2" not in screen


def test_a_misspelt_field_is_named(chat):
    with pytest.raises(AiaError, match=r"unknown field 'key_comand'.*Did you mean key_command"):
        chat.start(providers={"openai": {"key_comand": "true"}})


def test_list_providers_shows_variables_and_no_secret(aia, server):
    result = aia("--list-providers", env={"OLLAMA_API_BASE": "http://me:hunter2@box", "XAI_API_BASE": "typo"})
    assert "OPENAI_API_KEY (set)" in result.stdout and "GROQ_API_KEY (not set)" in result.stdout
    assert "http://box/v1" in result.stdout and "XAI_API_BASE is not an address" in result.stdout
    assert OPENAI_KEY not in result.stdout and "hunter2" not in result.stdout


@pytest.mark.parametrize("disabled", ["direct", "litellm"])
def test_traffic_for_this_machine_goes_through_no_proxy(talk, server, monkeypatch, disabled):
    with StandIn() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("OLLAMA_API_BASE", server.url)
        assert talk("ollama/model", plugins__disabled=[disabled]).send() == "OK"
    assert not proxy.connections


def test_other_traffic_uses_the_proxy(talk, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    assert talk("lab/model", providers={"lab": {"url": "http://lab.invalid"}}).send() == "OK"
    assert server.requests[0].path == "http://lab.invalid/v1/chat/completions"


WATCHED_RUN = """
import os, sys

def watch(event, args):
    here = event == "open" and os.path.abspath(str(args[0])).startswith(os.getcwd() + "/.")
    if here or (event, args[:1]) == ("import", ("litellm",)):
        print("saw", args[0], file=sys.__stderr__)
    if event in ("socket.getaddrinfo", "socket.connect"):
        host, port = args[1][:2] if event == "socket.connect" else args[:2]
        print("saw", f"{host}:{port}", file=sys.__stderr__)
        if host != "127.0.0.1":
            raise OSError("not configured")

sys.addaudithook(watch)
from aia.command.cli import main
main()
"""


@pytest.mark.parametrize("disabled", ["direct", "local"])
def test_a_run_touches_only_what_was_configured(server, monkeypatch, tmp_path, disabled):
    (tmp_path / "work/.env").write_text("OPENAI_ORGANIZATION=from-the-directory\n")
    monkeypatch.setenv("AIA_PLUGINS__DISABLED", disabled)
    for name in [name for name in os.environ if name.startswith("LITELLM_")]:
        monkeypatch.delenv(name)
    command = [sys.executable, "-P", "-c", WATCHED_RUN, "say hello"]
    result = subprocess.run(command, input="", capture_output=True, text=True)
    imported = {"saw litellm"} if disabled == "direct" else set()
    assert set(result.stderr.splitlines()) == {f"saw {server.url.removeprefix('http://')}", *imported}
    assert result.stdout == "OK\n"
