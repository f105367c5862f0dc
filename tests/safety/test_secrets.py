"""Real secrets are hidden, and no other text is changed."""

import json
import os
import random
import string
import uuid
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia.base.secrets import Secrets

KEY = "sk-proj-a1B2c3D4e5F6g7H8"
NAMES = [
    "PARTITION_KEY",
    "DB_PASSWORD",
    "LLM_MODEL_KEY",
    "MY_API_KEY",
    "APP_SECRET",
    "GH_TOKEN",
    "MAX_TOKENS",
]
WORDS = st.sampled_from(
    ["customer", "account", "id", "postgres", "Name", "Account", "gpt", "4o", "mini", "2024"]
)
ORDINARY = st.builds(
    str.join, st.sampled_from("_-./ "), st.lists(WORDS, min_size=1, max_size=5)
) | st.sampled_from(
    [
        "postgres1",
        "CustomerAccountIdByRegion",
        "Qwen3-30B-A3B-Q4_K_M",
        "internationalization2",
        "true",
        "4096",
    ]
)


def secrets_with(**variables):
    with patch.dict(os.environ, variables, clear=True):
        return Secrets()


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(NAMES), ORDINARY, min_size=1), ORDINARY)
def test_text_with_no_real_key_is_sent_printed_and_saved_unchanged(chat, variables, more):
    text = " ".join(f"row['{value}'] {name} {value}6 x={value}" for name, value in variables.items()) + more
    chat.model.default = f"```\n{text}\n```"
    with patch.dict(os.environ, variables):
        result = chat.command("--extract", text)
        chat.command("--continue", "and then?")
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{text}\n", "")
    assert [each.text for each in chat.requests[-1].messages[:2]] == [text, chat.model.default]


def test_generated_keys_are_hidden_everywhere():
    rng = random.Random(1)
    keys = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(100)]
    keys += [rng.randbytes(16).hex() for _ in range(100)]
    keys += ["".join(rng.choices(string.ascii_letters + string.digits, k=32)) for _ in range(100)]
    assert [key for key in keys if secrets_with(SOME_KEY=key).redact(f"a {key}.") != "a [secret]."] == []


@pytest.mark.parametrize(
    "text",
    ["DB_PASSWORD={}", "export DB_PASSWORD='{}'", '"DB_PASSWORD": "{}"', "DB_PASSWORD: {}", "pg://me:{}@db"],
)
def test_a_plain_secret_is_hidden_after_its_name_or_in_a_url(text):
    assert secrets_with(DB_PASSWORD="postgres1").redact(text.format("postgres1")) == text.format("[secret]")


def test_the_password_in_a_variables_url_is_hidden_there():
    secrets = secrets_with(DATABASE_URL="pg://me:hunter2@db")
    assert secrets.redact("hunter2 pg://me:hunter2@db") == "hunter2 pg://me:[secret]@db"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARTITION_KEY", "account_id"),
        ("MAX_TOKENS", "4096"),
        ("DESKTOP_SESSION", "ubuntu"),
        ("USE_TOKEN", "true"),
    ],
)
def test_a_value_that_is_no_secret_stays_even_after_its_name(name, value):
    assert secrets_with(**{name: value}).redact(f"{name} = {value}") == f"{name} = {value}"


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN_WORK", "SECRET_FOR_CI", "PRIVATE_KEY_B64", "DB_PASS", "api_key"]
)
def test_a_generated_value_is_hidden_under_any_secret_name(name):
    assert secrets_with(**{name: KEY}).redact(KEY) == "[secret]"


def test_a_key_in_use_is_hidden_only_where_it_stands_whole():
    secrets = secrets_with()
    secrets.add("postgres1")
    assert secrets.redact("postgres16 postgres1") == "postgres16 [secret]"


def test_a_chat_goes_on_when_a_variable_holds_its_model(chat, monkeypatch):
    monkeypatch.setenv("LLM_MODEL_KEY", "gpt-4o-mini")
    chat.command("-m", "gpt-4o-mini", "say hi")
    chat.command("--continue", "and again")
    assert chat.requests[-1].model.name == "gpt-4o-mini"


@pytest.mark.parametrize("flags", [["--extract"], ["--schema", "any.json"]])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_placeholder_that_aia_put_in_is_no_result(chat, write, monkeypatch, flags, resumed):
    monkeypatch.setenv("MY_API_KEY", KEY)
    write("any.json", "{}")
    chat.model.default = '```\n{"key": "[secret]"}\n```'
    if resumed:
        chat.command(f"note {KEY}")
    result = chat.command(*flags, *(["--continue", "tidy it"] if resumed else [f"tidy {KEY}"]))
    assert (result.returncode, result.stdout) == (1, "")
    assert "[secret] in place of a hidden key" in result.stderr


def test_a_placeholder_of_the_users_own_is_a_result(chat):
    chat.model.default = '```\n"[secret]"\n```'
    assert json.loads(chat.command("--extract", "mask it as [secret]").stdout) == "[secret]"


@pytest.mark.parametrize(
    "name", ["CACHE_KEY", "SSH_PUBLIC_KEY", "STRIPE_PUBLISHABLE_KEY", "GIT_COMMIT", "PWD"]
)
def test_a_hash_or_a_public_key_is_no_secret(name):
    assert secrets_with(**{name: "3f2a9c1d4e5b6a79"}).names_in(f"{name}=3f2a9c1d4e5b6a79") == []


def test_a_vendors_key_is_hidden_under_any_name():
    secrets = secrets_with(OPENAI_WORK=KEY, BRANCH="sk-1234-mend-the-login")
    assert secrets.redact(f"{KEY} sk-1234-mend-the-login") == "[secret] sk-1234-mend-the-login"


@pytest.mark.parametrize(
    "form", ["host=db password={} user=me", "Server=db;Password={};", "pg://db?password={}"]
)
def test_the_password_in_a_connection_string_is_hidden_there(form):
    value = form.format("hunter2")
    assert secrets_with(DSN=value).redact(f"hunter2 {value}") == f"hunter2 {form.format('[secret]')}"
