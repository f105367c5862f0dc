"""What a chat has changed in files, for /diff and for putting them back."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, Message, Session, Transcript, counted, in_thread

from .changes import Change, is_at, put, readable_diff


class _Entry(NamedTuple):
    change: Change
    time: float


class Journal:
    """The changes, from the oldest."""

    def __init__(self) -> None:
        self.entries: list[_Entry] = []

    def record(self, changes: Iterable[Change]) -> None:
        self.entries += [_Entry(change, time.time()) for change in changes]

    def runs(self, since: float = 0) -> dict[Path, list[Change]]:
        """Each file's changes, joined wherever nobody else changed it in between."""
        runs: dict[Path, list[Change]] = {}
        for change in (entry.change for entry in self.entries if entry.time >= since):
            its_runs = runs.setdefault(change.path, [])
            if its_runs and its_runs[-1].after == change.before:
                its_runs[-1] = its_runs[-1]._replace(after=change.after)
            else:
                its_runs.append(change)
        return runs

    def keep(self, since: float) -> None:
        """These changes stay in /diff, and are not offered back again."""
        self.entries = [each._replace(time=0) if each.time >= since else each for each in self.entries]


def journal_of(session: Session) -> Journal:
    return session.state("workspace.journal", Journal)


async def show_changes(session: Session) -> None:
    runs = journal_of(session).runs().values()
    # A file that the user changed between two edits has a diff for each, so that none shows their work.
    rounds = [[each[n] for each in runs if n < len(each)] for n in range(max(map(len, runs), default=0))]
    diffs = [await in_thread(readable_diff, changes, Path.cwd()) for changes in rounds]
    if diff := "\n".join(filter(None, diffs)):
        session.screen.say(session.screen.redact(diff), "diff")
    else:
        session.show("This chat has changed no file.")


async def offer_undo(session: Session, before: Transcript) -> None:
    """Offers to put back what was changed since the first message that the conversation has lost."""
    kept = {message.time for message in _originals(session.transcript)}
    lost = [message.time for message in _originals(before) if message.time and message.time not in kept]
    if not lost:
        return
    journal = journal_of(session)
    since = min(lost)
    try:
        await _offer(session, journal, since)
    finally:
        journal.keep(since)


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
    done = {change.path for change in _deletions_first(changes) if _put_back(session, change)}
    journal.entries = [each for each in journal.entries if each.time < since or each.change.path not in done]
    session.show(f"Put back {counted(len(done), 'file')}.")


def _deletions_first(changes: list[Change]) -> list[Change]:
    """From the newest, since a file may stand where a folder was, and a folder goes with its first file."""
    newest_first = changes[::-1]
    return sorted(newest_first, key=lambda change: change.before is not None)


def _put_back(session: Session, change: Change) -> bool:
    try:
        if not is_at(change.path, change.after):
            raise AiaError(f"{_name(change.path)} was changed just now, so it stays as it is.")
        put(change.path, change.before, change.new_folders)
    except AiaError as error:
        session.warn(str(error))
        return False
    return True


def _originals(transcript: Transcript) -> Iterator[Message]:
    for message in transcript:
        yield from _originals(message.replaces) if message.replaces else [message]


def _name(path: Path) -> str:
    return os.path.relpath(path)
