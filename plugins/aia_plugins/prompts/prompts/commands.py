"""A prompt file that is named by its path. Its own content and mode are never enough to make it run."""

from __future__ import annotations

import os
from pathlib import Path

from aia import Session

from . import holds


def is_candidate(session: Session, argument: str) -> bool:
    """Whether the first argument may be a prompt file, and not a file to send."""
    return os.path.isfile(argument) and (session.settings["as_prompt"] or _looks_like_command(argument))


def is_trusted(session: Session, argument: str) -> bool:
    return is_candidate(session, argument) and (
        session.settings["as_prompt"] or holds(session, Path(argument))
    )


async def is_allowed(session: Session, argument: str) -> bool:
    """The system starts `./why` as `aia ./why`, which is also how a file is sent. So the user must say."""
    if is_trusted(session, argument):
        return True
    answer = await session.choose(
        f"Run {argument} as a prompt, with its commands? (n: send it as a file)", "yn", "n"
    )
    if answer is None:
        session.notice(
            f"{argument} is sent as a file. To run it, start it with #!/usr/bin/env -S aia --as-prompt"
        )
    return answer == "y"


def _looks_like_command(name: str) -> bool:
    # The system passes a command by its path. A bare `aia README.md` is data, whatever it starts with.
    if "/" not in name or not os.access(name, os.R_OK | os.X_OK):
        return False
    with open(name, "rb") as file:
        shebang = file.readline(1024)
    return shebang.startswith(b"#!") and b"aia" in map(os.path.basename, shebang[2:].split())
