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
