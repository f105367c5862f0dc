import json

import pytest


@pytest.fixture(autouse=True)
def keywords_only(scratch_home, monkeypatch):
    """The embedded model is a download, so tests/real has its tests."""
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "false")


@pytest.fixture
def found(chat):
    """The passages that `--search` gives for a query, in `notes` unless other paths are given."""

    def search(query, *paths):
        flags = [word for path in paths or ["notes"] for word in ("--docs", path)]
        result = chat.command(*flags, "--search", query, "--json")
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return search


@pytest.fixture
def sent(chat, write):
    """The text that a model gets of a file."""

    def send(name, content, *flags):
        result = chat.command(*flags, "read this", str(write(name, content)))
        assert result.returncode == 0, result.stderr
        return chat.requests[-1].messages[-1].text.removeprefix(f"read this\n\nFile: {name}\n")

    return send


@pytest.fixture
def pdf_text(chat, write):
    def insert(content):
        write("a.pdf", content)
        chat.type("/insert a.pdf")
        return "[Page 1]" + chat.requests[-1].messages[-1].text.partition("[Page 1]")[2]

    return insert
