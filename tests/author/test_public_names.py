"""The public API changes only on purpose, and what was released stays."""

import importlib
from pathlib import Path

import pytest

from support.command import ROOT


def listed(name):
    return set(Path(__file__).with_name(name).read_text(encoding="utf-8").split())


@pytest.fixture
def public(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return set(importlib.import_module("api_reference").public_names())


def test_every_released_name_is_still_public(public):
    assert listed("released_names.txt") - public == set()


def test_no_name_is_public_by_accident(public):
    """To make a name public, mark it in the source and add it to unreleased_names.txt."""
    assert public - listed("released_names.txt") == listed("unreleased_names.txt")
