"""Reloads a plugin as soon as it is saved. Without this, a chat reloads at its next line."""

from __future__ import annotations

import asyncio
import importlib

from aia import ChatOpened, Listener, Session, hookimpl, in_thread

_AFTER_THE_INPUT_LINE = 0.05


async def _watch(session: Session) -> None:
    await asyncio.sleep(_AFTER_THE_INPUT_LINE)
    folders = await in_thread(importlib.import_module, f"{__name__}.folders")
    session.state("watcher", lambda: folders.Watcher(session))


def start(session: Session, _: ChatOpened) -> None:
    session.background(_watch(session))


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(ChatOpened, start)]
