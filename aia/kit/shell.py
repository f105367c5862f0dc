"""The user's shell."""

import os


def user_shell() -> str:
    """The program in `$SHELL`, or else `/bin/sh`."""
    return os.environ.get("SHELL") or "/bin/sh"
