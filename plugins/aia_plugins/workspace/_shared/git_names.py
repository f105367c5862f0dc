"""The files that a Git command lists."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from aia import git


def git_names(folder: Path, subcommand: str, *words: str, **options: Any) -> list[str]:
    """Their names, whatever characters they hold. The options are those of `git`."""
    return os.fsdecode(git(folder, subcommand, "-z", *words, **options)).split("\0")[:-1]
