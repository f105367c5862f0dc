"""Finding the user's terminal when standard input is something else."""

from __future__ import annotations

import os
from contextlib import suppress

_ALIAS = "/dev/tty"


def terminal_path() -> str:
    """The device of the process's terminal, to open for its keys.

    It is the device's own name if a standard stream tells it, since macOS cannot poll `/dev/tty`.
    """
    for stream in (0, 1, 2):
        with suppress(OSError):
            os.tcgetpgrp(stream)  # fails for all but the process's own terminal
            name = os.ttyname(stream)
            if name != _ALIAS and os.access(name, os.R_OK | os.W_OK):  # after `su`, another user owns it
                return name
    return _ALIAS
