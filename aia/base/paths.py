"""Where AIA keeps things, by the XDG rules on every system."""

from __future__ import annotations

import os
from pathlib import Path


def xdg_dir(variable: str, default: str) -> Path:
    # XDG ignores a relative path, which would otherwise load files from the current directory.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "aia"


def config_dir() -> Path:
    """`~/.config/aia`, or its place under `XDG_CONFIG_HOME`."""
    return xdg_dir("XDG_CONFIG_HOME", ".config")


def data_dir() -> Path:
    """`~/.local/share/aia`, or its place under `XDG_DATA_HOME`."""
    return xdg_dir("XDG_DATA_HOME", ".local/share")


def packages_dir() -> Path:
    """Where `--install` puts plugins, each in `NAME/site-packages`."""
    return data_dir() / "packages"


def anchored(name: str, folder: Path | None = None) -> str:
    """A name that is an id or a path, with a path made absolute from `folder` or the current directory.

    `./a` and `../a` are paths. So are `a/b` and `a.md`, if a folder is given and holds them.
    """
    is_there = folder and ("/" in name or name.endswith(".md")) and os.path.exists(folder / name)
    if name.startswith(("./", "../")) or is_there:
        return os.path.abspath((folder or Path()) / name)
    return name
