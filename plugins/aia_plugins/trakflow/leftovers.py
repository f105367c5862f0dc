"""The tasks that may hold a deleted chat's words. They stay, since other tasks and `tf` may rely on them."""

from __future__ import annotations

from aia import Event, Session, counted, shorten

from .tracker import database_path, in_background

_WRITTEN_WITHIN = 60  # seconds after the chat's last save, since tasks are written in the background


async def name_leftovers(session: Session, event: Event) -> None:
    if not (event.data["questions"] and database_path().exists()):
        return
    start, end = min(event.data["questions"]), event.data["ended"] + _WRITTEN_WITHIN
    if ids := await in_background(session.folder, lambda board: board.created_between(start, end)):
        session.warn(
            f"TrakFlow keeps {counted(len(ids), 'task')} from the time of this chat, which may quote it, "
            f"in {database_path()}: {shorten(', '.join(ids), 200)}"
        )
