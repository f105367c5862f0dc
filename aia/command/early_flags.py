"""The flags that are needed before the plugins load: `-c` says which there are, and `-d` how they fail."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import click

from aia.command.command_line import read
from aia.command.parameters import Command, Declaration, mentioned
from aia.host.discovery import Finder
from aia.host.unloaded import declared_by
from aia.settings.core import KERNEL_SETTINGS
from aia.spec.options import Setting

_LETTERS = tuple(f"-{each}" for each in string.ascii_letters + string.digits)
# Any other letter may be a plugin's flag with a value joined to it, so the `c` of `-xconfig` is no flag.
_OTHER_LETTERS = Setting("other", str, None, "", _LETTERS, metavar="[VALUE]")


def early_settings(words: Sequence[str], own: Sequence[Declaration]) -> dict[str, Any]:
    """The settings that the words give, as far as that can be told without the user's plugins."""
    known = [*own, *KERNEL_SETTINGS]
    if any(_may_join_flags(word) for word in words):
        known += declared_by(source for source in Finder().sources(None) if source.origin == "built-in")
    command = Command(mentioned([*known, _OTHER_LETTERS], words))
    try:
        return read(command, words, lenient=True).settings
    except click.UsageError:  # it is named once all flags are known
        return {}


def _may_join_flags(word: str) -> bool:
    """Whether it looks like `-vc`, whose meaning depends on what `-v` takes."""
    return word.startswith("-") and word[1:2].isalnum() and len(word) > 2 and len(word.split()) == 1
