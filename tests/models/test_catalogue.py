import json
import re
from datetime import UTC, datetime

import pytest

from aia import Attachment, Catalogue, Usage, price
from aia_plugins.models.catalogue import facts, history, names, prices, table
from aia_plugins.models.endpoints.vendors import VENDORS
from aia_plugins.models.litellm import load
from support.standin import Reply

IMAGE = Attachment("dot.png", "image/png", b"\x89PNG\r\n")
PDF = Attachment("paper.pdf", "application/pdf", b"%PDF-1")


@pytest.fixture(scope="module")
def everything():
    return json.loads(table.path().read_bytes())


def route(chat, name):
    return chat.session.service(Catalogue).route(chat.session, name)


@pytest.mark.parametrize(
    ("name", "vendor", "id"),
    [
        ("gpt-4o-mini", "openai", "gpt-4o-mini"),
        ("gpt-99", "openai", "gpt-99"),
        ("o3", "openai", "o3"),
        ("claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("gemini-2.5-flash", "gemini", "gemini-2.5-flash"),
        ("Groq/openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
        ("ollama/sonnet", "ollama", "sonnet"),
        ("deepseek-r1:8b", "", "deepseek-r1:8b"),
        ("gpt-oss", "", "gpt-oss"),
        ("sample_spec", "", "sample_spec"),
    ],
)
def test_routing(chat, name, vendor, id):
    assert route(chat, name) == (name, vendor, id)


def test_built_in_aliases_and_defaults_name_current_models(chat):
    for name in [
        *names.ALIASES,
        *names.BY_KEY,
        *map(names.current, [*names.EVERYDAY.values(), *names.SMALLEST.values()]),
    ]:
        model = route(chat, name)
        assert route(chat, model.name) == model
        if model.vendor != "openrouter":  # its router is in no catalogue
            entry = table.find(model.vendor, model.id)
            assert entry["mode"] == "chat" and not table.is_retired(entry), name


def test_an_alias_moves_on_when_its_model_retires(chat, monkeypatch, everything):
    monkeypatch.setattr(table, "is_retired", lambda entry: entry == everything["gpt-4o"])
    assert route(chat, "gpt4o").name == everything["gpt-4o"]["successor_model"]
    assert route(chat, "gpt-4o").id == "gpt-4o"


def test_the_tables_own_latest_names_are_resolved_and_a_vendors_are_not(chat, everything):
    assert route(chat, "anthropic/claude-opus-latest").id == everything["claude-opus-latest"]["alias_of"]
    assert route(chat, "mistral/mistral-small-latest").id == "mistral-small-latest"


def test_your_aliases_win_and_may_chain_or_loop(chat):
    chat.start(model_aliases={"cheap": "ollama/qwen3", "mine": "cheap", "a": "b", "b": "a"})
    assert route(chat, "mine") == ("ollama/qwen3", "ollama", "qwen3")
    assert route(chat, "cheaper").name == "cheaper"
    assert route(chat, "a").name == "a"


def test_provider_takes_every_name(chat):
    chat.start(provider="lms")
    assert route(chat, "openai/gpt-oss-20b") == ("lms/openai/gpt-oss-20b", "lms", "openai/gpt-oss-20b")
    assert route(chat, "lms/qwen") == route(chat, "qwen") == ("lms/qwen", "lms", "qwen")


@pytest.mark.parametrize("vendor", names.EVERYDAY)
def test_the_key_that_is_set_chooses_the_default_and_the_cheap_model(chat, monkeypatch, vendor):
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", "key")
    default = chat.start(None).crew[0].model
    assert route(chat, default).vendor == route(chat, "cheap").vendor == vendor


def test_with_no_model_and_no_key_a_one_shot_run_lists_the_ways(aia):
    result = aia("say hello")
    assert result.returncode == 1 and "No model is set" in result.stderr


@pytest.mark.parametrize(
    ("name", "hint"), [("sonet", "Did you mean sonnet"), ("olama/x", "Did you mean ollama")]
)
def test_a_misspelt_name_gets_the_nearest(talk, server, name, hint):
    chat = talk(name)
    chat.send()
    assert hint in chat.said and not server.requests


def test_a_retired_model_is_still_asked_and_its_successor_is_named(talk, server, everything):
    server.script(Reply(status=404, error="model: claude-sonnet-4-5"))
    chat = talk("claude-sonnet-4-5")
    chat.send()
    assert server.requests[0].model == "claude-sonnet-4-5"
    assert f"successor is {everything['claude-sonnet-4-5']['successor_model']}" in chat.said


def test_searching_the_file_finds_what_parsing_it_does(everything):
    for key in list(everything)[::37]:
        if key not in ("sample_spec", "fallback_generalizations"):
            assert table.row(key) == everything[key]
    assert table.row("search_context_cost_per_query") is None
    assert table.row('odd " \\ näme') is None


@pytest.mark.parametrize("directive", ["/models", "/available_models", "/am", "/llms"])
def test_models_shows_context_and_price(chat, directive):
    screen = chat.type(f"{directive} OpenAI/gpt-5.4-mini -2026 -/openai")
    assert re.search(r"^openai/gpt-5.4-mini +272,000 +0.75 +4.5 +tools, images, pdf", screen, re.MULTILINE)
    assert "2026" not in screen and not chat.requests


def test_models_shows_aliases_and_says_when_nothing_matches(chat):
    assert "sonnet = claude-sonnet" in chat.type("/models sonnet")
    assert "No model in the catalogue matches 'zzyzx'" in chat.type("/models zzyzx")


@pytest.mark.parametrize("flag", ["--list-models", "--available-models"])
def test_the_listing_flags(aia, flag):
    result = aia(flag, "anthropic/", "haiku")
    assert result.returncode == 0 and "anthropic/claude-haiku-4-5 " in result.stdout
    assert "sonnet" not in result.stdout


def test_the_banner_dates_the_catalogue(terminal, server):
    assert re.search(
        r"DB: refreshed \d{4}-\d\d-\d\d at \d\d:\d\d, with litellm \d", terminal("--chat").ready()
    )


@pytest.mark.parametrize(
    ("model", "file"), [("gpt-3.5-turbo", IMAGE), ("gpt-3.5-turbo", PDF), ("ollama/new", PDF)]
)
def test_a_file_that_the_model_cannot_take_is_refused_before_the_request(
    talk, server, monkeypatch, model, file
):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    chat = talk(model)
    chat.send("Look", file)
    assert f"{model} does not take" in chat.said and file.name in chat.said
    assert not server.requests


def test_an_unlisted_model_works_takes_images_and_has_no_price(talk, server):
    chat = talk("openai/house-model")
    assert chat.send("Look", IMAGE) == "OK"
    assert (
        chat.session.service(Catalogue).cost(chat.session, route(chat, "openai/house-model"), Usage(9, 9))
        is None
    )


USAGES = (
    Usage(1000, 200),
    Usage(9000, 700, cache_read=4000, reasoning=300),
    Usage(9000, 700, cache_read=4000, cache_write=2000),
    Usage(200_000, 10),
    Usage(300_000, 900, cache_read=100_000, reasoning=400),
)


def test_undated_prices_agree_with_litellms_own_calculation(chat, monkeypatch):
    monkeypatch.setattr(history, "as_of", lambda model, entry, moment: entry)
    litellm, catalogue, compared = load(), chat.session.service(Catalogue), 0
    vendors = {*VENDORS, "azure", "bedrock", "vertex_ai"} - {"ollama"}  # litellm would ask the server
    for number, (name, entry) in enumerate(table.chat_models()):
        vendor = table.vendor_of(entry)
        if vendor not in vendors or (vendor not in names.FAMILIES and number % 7):
            continue
        for usage in USAGES:
            if (ours := catalogue.cost(chat.session, route(chat, name), usage)) is None:
                continue
            counted = litellm.Usage(
                prompt_tokens=usage.input,
                completion_tokens=usage.output,
                total_tokens=usage.input + usage.output,
                prompt_tokens_details={
                    "cached_tokens": usage.cache_read,
                    "cache_creation_tokens": usage.cache_write,
                },
                completion_tokens_details={"reasoning_tokens": usage.reasoning},
            )
            theirs = litellm.cost_per_token(
                name, usage.input, usage.output, custom_llm_provider=vendor, usage_object=counted
            )
            assert ours == pytest.approx(sum(theirs)), (name, usage)
            compared += 1
    assert compared > 2000


def test_prices_follow_the_clock():
    entry = {
        "litellm_provider": "any",
        "input_cost_per_token": 4,
        "output_cost_per_token": 0,
        "off_peak_pricing": {
            "input_cost_per_token": 1,
            "windows": [{"hours_utc": "22:00-02:00", "weekdays": [1]}],
        },
        "scheduled_pricing": [{"effective_at": "2030-01-08T00:00:00Z", "input_cost_per_token": 9}],
    }
    moments = [(7, 1), (7, 2), (7, 23), (8, 1)]  # the 7th is a Monday
    costs = [prices.cost(entry, Usage(1), datetime(2030, 1, day, hour, tzinfo=UTC)) for day, hour in moments]
    assert costs == [1, 4, 1, 9]


def test_a_model_that_only_genai_prices_knows_has_its_price(chat, monkeypatch):
    model = chat.session.route("gpt-6-luna")
    usages = [Usage(1000, 500, 200, 300, 100), Usage(300_000, 500, 200)]
    listed = [price(chat.session, model, usage) for usage in usages]
    monkeypatch.setattr(facts, "entry_for", lambda model: None)
    assert [price(chat.session, model, usage) for usage in usages] == pytest.approx(listed)
    assert price(chat.session, chat.session.route("my-openai/gpt-6-luna"), usages[0]) is None


@pytest.mark.parametrize("model", ["gemini", "deepseek"])
def test_only_a_models_first_answer_pays_for_a_slow_import(aia, server, model):
    vendor = model.upper()
    env = {f"{vendor}_API_KEY": "a-key-0123456789", f"{vendor}_API_BASE": server.url + "/v1"}
    aia("-m", model, "--json", "say hi", env=env)
    result = aia("-m", model, "--json", "say hi", env=env | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(result.stdout)["cost"] > 0
    assert not re.findall(r"genai_prices|pydantic|zoneinfo", result.stderr)


def test_a_plugin_that_cannot_list_its_models_leaves_the_rest_listed(aia, scratch_home):
    plugin = scratch_home / ".config/aia/plugins/more.py"
    plugin.parent.mkdir(parents=True)
    plugin.write_text(
        "from aia import Service, hookimpl\n"
        "@hookimpl\n"
        "def aia_services():\n"
        "    return [Service('models.listed', lambda _: 1 / 0), Service('models.listed', lambda _: ONE)]\n"
        "ONE = [('more/zebra', 'tools')]\n"
    )
    result = aia("--list-models", "zebra")
    assert "more/zebra" in result.stdout and "cannot list its models" in result.stderr
