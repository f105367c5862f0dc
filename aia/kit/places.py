"""Folders that only plugins and the command use."""

from pathlib import Path

from aia.base.paths import xdg_dir


def cache_dir() -> Path:
    """`~/.cache/aia`, or its place under `XDG_CACHE_HOME`."""
    return xdg_dir("XDG_CACHE_HOME", ".cache")


def prompts_dir() -> Path:
    """`~/.prompts`, where prompts, roles and skills are unless a setting moves them."""
    return Path.home() / ".prompts"
