"""What a chat has changed in files, for /diff and for putting them back."""

from __future__ import annotations

import time
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, Session, Transcript, in_thread, unabridged

from . import is_on, records
from .changes import Change, readable_diff


class _Entry(NamedTuple):
    change: Change
    time: float


class Journal:
    """The changes, from the oldest."""

    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        self.taken_back: list[Change] = []
        """What the last rewind has undone."""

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

    def take_back(self, paths: Container[Path], since: float) -> None:
        self.entries = [each for each in self.entries if each.time < since or each.change.path not in paths]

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


async def save_last_turn(session: Session) -> None:
    asked = max(question_times(session.transcript), default=0)
    if asked and session.settings["flags.save"]:
        runs = journal_of(session).runs(asked).values()
        if changes := [change for each in runs for change in each]:
            await in_thread(records.save, asked, changes)


def load_turns(session: Session) -> None:
    """Takes up the changes of a chat that is continued."""
    journal = journal_of(session)
    for asked in question_times(session.transcript):
        try:
            journal.entries += [_Entry(change, asked) for change in records.load(asked)]
        except AiaError as error:
            session.warn(str(error))
    if journal.entries and not is_on(session):
        session.notice("This chat has changed files. For the robots to go on, add -w or type /workspace.")


def question_times(transcript: Transcript) -> list[float]:
    """When each turn began, also those that a summary stands for."""
    questions = (each for each in unabridged(transcript) if each.role == "user" and not each.replaces)
    return [each.time for each in questions if each.time]
