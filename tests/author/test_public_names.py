"""The public API changes only on purpose, and what was released stays."""

import importlib
import re
from pathlib import Path

import pytest

from support.command import ROOT


def listed(name):
    return set(Path(__file__).with_name(name).read_text(encoding="utf-8").split())


@pytest.fixture
def public(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return set(importlib.import_module("api_reference").public_names())


def test_every_released_name_is_still_public_or_has_its_upgrade_step(public):
    newest = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split("\n## ")[1]
    mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", newest))))
    gone = listed("released_names.txt") - public
    # A class that is gone takes its members with it.
    lost = {name.rpartition(".")[2] for name in gone if name.rpartition(".")[0] not in gone}
    assert lost - mentioned == set()


def test_no_name_is_public_by_accident(public):
    """To make a name public, mark it in the source and add it to unreleased_names.txt."""
    assert public - listed("released_names.txt") == listed("unreleased_names.txt")
