"""What can be known of plugins that no session has loaded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from aia.host.discovery import PluginSource
from aia.host.loading import Loader, texts_of
from aia.spec.options import Action, Setting


def declared_by(built_ins: Iterable[PluginSource]) -> list[Setting | Action]:
    """The settings and actions of built-in plugins, and then the actions' own options."""
    loader = Loader()
    adds: list[object] = []
    for source in built_ins:
        with suppress(Exception):  # a session that loads it will name the error
            adds += loader.load(source, again=False).adds
    declared = [item for item in adds if isinstance(item, Setting | Action)]
    options = [option for item in declared if isinstance(item, Action) for option in item.options]
    return [*declared, *options]


def setting_keys_of(sources: Sequence[PluginSource]) -> set[str]:
    """The keys that these plugins may declare.

    Someone else's plugin may be turned off so that it never runs. Any name in quotes in its source counts.
    """
    built_ins = [source for source in sources if source.origin == "built-in"]
    settings = [item for item in declared_by(built_ins) if isinstance(item, Setting)]
    keys = {key for setting in settings for key in (setting.key, *setting.aliases)}
    for source in sources:
        for text in () if source in built_ins else texts_of(source):
            keys.update(re.findall(r"""["']([\w.]+)["']""", text))
    return keys
