"""Putting files back when the conversation loses the turns that changed them."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Session, Transcript, counted

from . import records
from .changes import Change, deletions_first, is_at, put
from .contract import Contract
from .journal import Journal, journal_of, question_times, save_last_turn


async def follow(session: Session, before: Transcript) -> None:
    """Keeps the files in step with a conversation that has been rewound."""
    old = set(question_times(before))
    new = set(question_times(session.transcript))
    journal = journal_of(session)
    taken_back = journal.taken_back
    journal.taken_back = []
    if lost := old - new:
        try:
            await _offer(session, journal, min(lost))
        finally:
            journal.keep(min(lost))
        if journal.taken_back:
            for asked in lost:
                records.delete(asked)
    elif new - old and taken_back:
        await _make_again(session, journal, taken_back)


async def _offer(session: Session, journal: Journal, since: float) -> None:
    changes = []
    for path, runs in journal.runs(since).items():
        last = runs[-1]
        if len(runs) > 1 or not (is_at(path, last.after) or is_at(path, last.before)):
            session.warn(f"{_name(path)} has a later change, so it stays as it is.")
        elif not is_at(path, last.before):
            changes.append(last)
    if not changes:
        return
    lines = [f"  {'delete' if each.before is None else 'restore'} {_name(each.path)}" for each in changes]
    question = "\n".join([*lines, f"Put back {counted(len(changes), 'file')}?"])
    if await session.choose(question, "yn", "y") != "y":
        session.notice(f"The files stay as they are: {', '.join(_name(each.path) for each in changes)}.")
        return
    # From the newest, since a folder goes with its first file.
    done = _make(session, [change.opposite for change in reversed(changes)])
    journal.take_back({change.path for change in done}, since)
    journal.taken_back = [change.opposite for change in reversed(done)]
    session.show(f"Put back {counted(len(done), 'file')}.")


async def _make_again(session: Session, journal: Journal, changes: list[Change]) -> None:
    """A /retry that fails leaves the old answer in place, and so its changes return too."""
    done = _make(session, changes)
    journal.record(done)
    session.show(f"The old answer stays, and so do its changes to {counted(len(done), 'file')}.")
    await save_last_turn(session)


def _make(session: Session, changes: list[Change]) -> list[Change]:
    """Makes those that it can, and returns them."""
    done = []
    for change in deletions_first(changes):
        try:
            if not is_at(change.path, change.before):
                raise AiaError(f"{_name(change.path)} was changed just now, so it stays as it is.")
            put(change.path, change.after, change.new_folders)
        except AiaError as error:
            session.warn(str(error))
        else:
            done.append(change)
    Contract(session).forget_reading(change.path for change in done)
    return done


def _name(path: Path) -> str:
    return os.path.relpath(path)
