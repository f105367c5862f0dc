import pytest


@pytest.fixture(autouse=True)
def without_introductions(scratch_home, monkeypatch):
    """So that a system prompt holds only what the test gave it."""
    monkeypatch.setenv("AIA_PLUGINS__DISABLED", "introductions")
