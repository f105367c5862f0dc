"""Keeps what is typed at the input line from one chat to the next."""

from __future__ import annotations

from pathlib import Path

from aia import Setting, data_dir, hookimpl


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "output.history_file",
            Path,
            lambda: data_dir() / "history",
            "Where the last 50 typed entries are kept",
            ("--history-file",),
            "--no-history-file",
            metavar="FILE",
            incidental=True,
        ),
    ]
