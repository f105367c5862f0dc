"""Folders that only plugins and the command use."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from aia.base.paths import xdg_dir

if TYPE_CHECKING:
    from aia.engine.session import Session


def cache_dir() -> Path:
    """`~/.cache/aia`, or its place under `XDG_CACHE_HOME`."""
    return xdg_dir("XDG_CACHE_HOME", ".cache")


def prompts_dir() -> Path:
    """`~/.prompts`, where prompts, roles and skills are unless a setting moves them."""
    return Path.home() / ".prompts"


def start_of_paths(session: Session) -> Path:
    """Where a typed path starts: the folder that the session was given, or else `.`, which keeps it short."""
    return session.own_folder or Path()
