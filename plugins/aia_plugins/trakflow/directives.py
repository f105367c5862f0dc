"""`/tasks`, `/task` and `/plan`. What they show never reaches a model."""

from __future__ import annotations

from collections.abc import Callable

from aia import AiaError, Session, shorten

from . import listing
from .board import Board
from .recorder import recorder_of
from .task import TITLE_WIDTH
from .tracker import in_background


async def list_tasks(session: Session, args: str) -> None:
    match args.strip().lower():
        case "":
            await _show(session, lambda board: listing.ready_list(board.ready()))
        case "summary":
            await _show(session, lambda board: listing.summary(board.counts()))
        case _:
            raise AiaError("Usage: /tasks [summary]. /task TITLE creates a task, and `aia-tf` does the rest.")


async def create_task(session: Session, args: str) -> None:
    if not args.strip():
        raise AiaError("Usage: /task TITLE")
    await _create(session, args.strip(), "")


async def create_from_description(session: Session, args: str) -> None:
    if not (description := args.strip()):
        raise AiaError("Usage: /plan DESCRIPTION")
    await _create(session, shorten(description.splitlines()[0], TITLE_WIDTH), description)


async def _create(session: Session, title: str, description: str) -> None:
    def create(board: Board) -> str:
        redact = session.secrets.redact
        return listing.news("created", board.add(redact(title), description=redact(description)))

    await _show(session, create, write=True)


async def _show(session: Session, work: Callable[[Board], str], *, write: bool = False) -> None:
    with session.screen.activity("TrakFlow"):
        await recorder_of(session).caught_up()
        text = await in_background(session.folder, work, write=write)
    session.show(text)
