"""Robots' names: Tobor for the chief, and for the others a name by model family."""

from __future__ import annotations

import zlib

from aia import hookimpl

# The first entry whose words are all in the model's name wins.
_FAMILIES = (
    ("gpt-4o-mini", "Spark"),
    ("gpt-4o", "Flash"),
    ("haiku", "Zen"),
    ("sonnet", "Lyric"),
    ("opus", "Maestro"),
    ("gemini flash", "Prism"),
    ("gemini", "Castor"),
    ("deepseek", "Diver"),
    ("llama", "Sherpa"),
    ("qwen", "Jade"),
    ("mistral", "Gale"),
    ("grok", "Quip"),
)
_OTHERS = (
    *("Amber", "Bolt", "Cosmo", "Dynamo", "Ember", "Fable", "Gizmo", "Halo", "Iris", "Juno", "Kite"),
    *("Lumen", "Mica", "Nova", "Onyx", "Pixel", "Quartz", "Rivet", "Sage", "Tango", "Vega", "Wren"),
)


@hookimpl
def aia_robot_name(model: str, index: int) -> str:
    if index == 0:
        return "Tobor"
    bare = model.lower().rstrip("/").rpartition("/")[2]  # `ollama/` is no sign of a Llama
    for words, name in _FAMILIES:
        if all(word in bare for word in words.split()):
            return name
    return _OTHERS[zlib.crc32(ascii(bare).encode()) % len(_OTHERS)]  # `hash` differs from run to run
