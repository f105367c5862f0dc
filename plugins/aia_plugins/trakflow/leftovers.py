"""The tasks that may hold a deleted chat's words. They stay, since other tasks and `tf` may rely on them."""

from __future__ import annotations

from aia import Event, Session, counted, in_thread, shorten

from .tracker import database_path, open_board

_WRITTEN_WITHIN = 60  # seconds after the chat's last save, since tasks are written in the background


async def name_leftovers(session: Session, event: Event) -> None:
    if not (event.data["questions"] and database_path().exists()):
        return
    start, end = min(event.data["questions"]), event.data["ended"] + _WRITTEN_WITHIN
    if ids := await in_thread(_created_between, start, end):
        session.warn(
            f"TrakFlow keeps {counted(len(ids), 'task')} from the time of this chat, which may quote it, "
            f"in {database_path()}: {shorten(', '.join(ids), 200)}"
        )


def _created_between(start: float, end: float) -> list[str]:
    """With no project's folder, since deleting a chat must neither mark one nor sync its tasks."""
    with open_board() as board:
        return board.created_between(start, end)
