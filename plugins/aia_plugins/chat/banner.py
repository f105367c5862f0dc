"""The banner that opens a chat, and /robot."""

from __future__ import annotations

import sys
import textwrap
from importlib.util import find_spec
from itertools import zip_longest
from pathlib import Path

from aia import VERSION, BannerWanted, ChatOpened, Directive, Listener, Session, hookimpl

_MASCOT = r"""
      o   o
     __\_/__
    | ^   ^ |
    |  \_/  |
   .-'-----'-.
 o=|{name:^9}|=o
   '--.---.--'
     _|   |_
"""
_MASCOT_WIDTH = 19
_ORDER = ("Models", "DB", "Libs", "Tools", "MCP")


def _mascot(session: Session) -> list[str]:
    return _MASCOT.format(name=session.crew[0].name[:9]).strip("\n").split("\n")


def _libraries() -> str:
    found = [f"Python {sys.version.split()[0]}"]
    for name in ("pluggy", "prompt_toolkit"):
        # Importing them for their versions would delay the input line.
        spec = find_spec(name)
        folder = Path(spec.origin or "").parent.parent if spec else Path()
        found += [path.stem.replace("-", " v") for path in folder.glob(f"{name}-*.dist-info")]
    return ", ".join(found)


async def draw(session: Session, _: ChatOpened) -> None:
    crew = session.crew
    facts = {
        "Models": ", ".join(member.model for member in crew if member.position is not None),
        "Libs": _libraries(),
    }
    await session.emit(BannerWanted(facts.__setitem__))
    facts["Crew"] = " ".join(f"@{member.name.lower()}" for member in crew)
    width = max(30, (session.screen.width or 80) - _MASCOT_WIDTH - 1)
    lines = [f"AIA v{VERSION} is Online", ""]
    for label in sorted(facts, key=lambda label: (*_ORDER, label).index(label)):
        lines += textwrap.wrap(
            f"{label}: {facts[label]}", width, subsequent_indent="  ", break_on_hyphens=False
        )
    rows = zip_longest(_mascot(session), lines, fillvalue="")
    session.show("\n".join(f"{art:{_MASCOT_WIDTH}}{line}".rstrip() for art, line in rows) + "\n")


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(ChatOpened, draw)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "robot",
            "Draw the mascot",
            lambda session, _: session.show("\n".join(_mascot(session))),
            bare=True,
        )
    ]
