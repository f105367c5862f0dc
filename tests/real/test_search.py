"""Search by meaning, with the real embedded model."""

import json

import pytest


@pytest.fixture
def search(aia, write, hub_env):
    write("notes/pets.md", "Our kitten naps on the windowsill.")
    write("notes/money.md", "Invoices are due within thirty days.")
    write("notes/errors.md", "| E4021 | The disk is full. |")
    write("notes/zh.md", "请求失败之后系统会自动重试三次。")
    write("notes/weather.md", "今天天气很好。")

    def best(query, **env):
        result = aia("--docs", "notes", "--search", query, "--json", env=hub_env | env)
        return [json.loads(line)["path"] for line in result.stdout.splitlines()][:1], result.stderr

    return best


@pytest.mark.parametrize(
    ("query", "name"),
    [("sleeping cat", "pets"), ("when must a bill be paid?", "money"), ("E4021", "errors"), ("重试", "zh")],
)
def test_the_right_passage_comes_first(search, query, name):
    assert search(query) == ([f"notes/{name}.md"], "")


def test_without_the_model_keywords_still_work(search, tmp_path):
    found, told = search("kitten", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert found == ["notes/pets.md"]
    assert "keywords alone" in told


def test_the_runtime_leaves_nothing_of_its_telemetry(search, scratch_home):
    search("kitten")
    assert not [path for path in scratch_home.rglob("*") if "microsoft" in str(path).lower()]
