"""The line under the chat's input."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from aia.base.errors import describe
from aia.base.text import printable, shorten
from aia.spec.extensions import Status

if TYPE_CHECKING:
    from aia.engine.session import Session

_MARK = "◆ "
_GAP = " · "
_SHORTEST_PART = 8


def status_line(session: Session, width: int) -> str:
    """What the plugins say. Where it is too long, the longest part gives way."""
    parts = [part for status in session.registry.all(Status) if (part := _text(session, status))]
    if not parts:
        return ""
    excess = len(_MARK + _GAP.join(parts)) - width
    longest = max(parts, key=len)
    parts[parts.index(longest)] = shorten(longest, max(len(longest) - excess, _SHORTEST_PART))
    return _MARK + _GAP.join(parts)


def _text(session: Session, status: Status) -> str:
    try:
        return shorten(printable(session.secrets.redact(status.text(session) or "")), 200)
    except Exception as error:  # a plugin's fault must not take the input line down
        warning = f"A plugin's status failed: {describe(error)}"
        asyncio.get_running_loop().call_soon(session.warn_once, warning, error)  # once the line is drawn
        return ""
