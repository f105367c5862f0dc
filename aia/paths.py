"""Where AIA keeps things, by the XDG rules on every system."""

from __future__ import annotations

import os
from pathlib import Path


def _xdg(variable: str, default: str) -> Path:
    # XDG ignores a relative path, which would otherwise load files from the current directory.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "aia"


def config_dir() -> Path:
    """`~/.config/aia`, or its place under `XDG_CONFIG_HOME`."""
    return _xdg("XDG_CONFIG_HOME", ".config")


def data_dir() -> Path:
    """`~/.local/share/aia`, or its place under `XDG_DATA_HOME`."""
    return _xdg("XDG_DATA_HOME", ".local/share")


def cache_dir() -> Path:
    """`~/.cache/aia`, or its place under `XDG_CACHE_HOME`."""
    return _xdg("XDG_CACHE_HOME", ".cache")
