"""Keeping a session's turns up to date on disk. All of it blocks, and runs on the record's one thread."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from aia import Session, cache_dir, config_dir, counted, data_dir

from ..folder import Workspace
from ..walk import Walk
from . import legacy, shelf
from .interim import Interim
from .journal import Journal
from .naming import groups, is_within, name_of, with_reasons
from .repository import Repository
from .shelf import Lock, Shelf
from .snapshot import Snapshot
from .states import REPOSITORY, Step

Tell = Callable[[str], None]


class Place(NamedTuple):
    """The turn that a change belongs to."""

    turn: str
    saved: bool


class Abandoned(Exception):
    """The session closed while a snapshot was being made ahead of need."""


class Recorder:
    def __init__(self, session: Session, notice: Tell, warn: Tell) -> None:
        self.shelf = Shelf()
        self.turns: set[str] = set()
        """The turns of this chat that may have changed files."""
        self.closing = False
        self._session = session
        self._notice = notice
        self._warn = warn
        self._lock: Lock | None = None
        self._snapshot: Snapshot | None = None
        self._walk: Walk | None = None
        self._interim: Interim | None = None
        self._repository: Repository | None = None
        """Set while commands run that can write it."""
        self._unsaved: dict[Path, bytes] = {}
        """The user's unsaved text on which the edit under way builds."""
        self._commands = 0
        """How many are running."""
        self._told: set[str] = set()
        """The names and folders of which the user knows that they are not kept."""

    # Commands and edits

    def prepare(self, workspace: Workspace, place: Place, find_keys: bool) -> None:
        """Does the slow part of the next command's beginning. An edit may be under way, and stays so."""
        if not self._commands:
            walk = self._catch_up(workspace, self._enter(place))
            if find_keys and not self.closing:
                _ = walk.keys

    def name_the_unkept(self) -> None:
        if not self._snapshot:
            return
        unkept = self._snapshot.newly_unkept
        if untold := {name: reason for name, reason in unkept.items() if not is_within(name, self._told)}:
            self._notice(f"If a command changes these, /undo cannot bring them back: {with_reasons(untold)}.")
            self._told.update(groups(untold))
        unkept.clear()

    def begin_command(self, workspace: Workspace, place: Place) -> Walk:
        try:
            folder = self._enter(place)
            self._settle(folder)
            walk = self._catch_up(workspace, folder)
        finally:
            self._commands += 1
        self.name_the_unkept()
        with Journal(folder) as journal:
            journal.command_root = workspace.root
        if self._commands == 1:
            self._watch_repository(workspace)
        return walk

    def end_command(self) -> None:
        self._commands -= 1
        self.settle()
        if self._repository and self._lock and (parts := self._repository.changed_parts()):
            with Journal(self._lock.folder) as journal:
                journal.add_git_parts(parts)

    def _watch_repository(self, workspace: Workspace) -> None:
        if workspace.sandboxed:
            self._repository = None
            return
        if not (self._repository and self._repository.is_of(workspace.root)):
            self._repository = Repository(workspace.root)
        self._repository.changed_parts()  # what came before is the user's

    def begin_edit(self, paths: Iterable[Path], root: Path, place: Place) -> None:
        folder = self._enter(place)
        self._settle(folder)
        with Journal(folder) as journal:
            for path in paths:
                if (state := journal.watch(path).state) and state.unkept:
                    name = with_reasons({name_of(path, root): state.unkept})
                    self._notice(f"No copy is kept of {name}, so /undo cannot take this change back.")

    def note_unsaved(self, path: Path, data: bytes) -> None:
        self._unsaved[path] = data

    def settle(self) -> None:
        """Adds what the edits and the commands that have ended did."""
        if self._lock and self._lock.folder.exists():
            self._settle(self._lock.folder)

    def _settle(self, folder: Path) -> None:
        with self._journal(folder) as journal:
            journal.settle_edits(unsaved=self._unsaved)
            self._unsaved = {}
            root = journal.command_root
        if root and not self._commands:
            self._catch_up(
                self._snapshot.workspace if self._snapshot else Workspace(self._session, root), folder
            )

    def _catch_up(self, workspace: Workspace, folder: Path) -> Walk:
        """Walks the workspace. What has changed goes in the journal, if a command has run since the last."""
        if self._snapshot and self._snapshot.workspace.root != workspace.root:
            self._snapshot.path.unlink()
            self._forget_snapshot()
        last = self._walk if self._snapshot else None
        self._snapshot = snapshot = self._snapshot or Snapshot(workspace, folder)
        try:
            self._walk = walk = Walk(workspace.root, last, self._own_folders(workspace.root))
            with self._journal(folder) as journal:
                steps = self._compare(snapshot, walk, journal)
                if not self._commands:
                    journal.command_root = None
            snapshot.commit()  # second, so that a kill in between loses nothing
        except BaseException:
            self._forget_snapshot()
            raise
        self._report(steps, workspace)
        return walk

    def _compare(
        self, snapshot: Snapshot, walk: Walk, journal: Journal, doubtful: bool = False
    ) -> list[Step]:
        has_run = journal.command_root == walk.folder
        steps = []
        for name, before, after in snapshot.catch_up(walk):
            if has_run:
                steps.append(
                    journal.add(walk.folder / name, before, after, doubtful=doubtful, by_command=True)
                )
            elif self.closing:
                raise Abandoned
        return [step for step in steps if step]

    def _report(self, steps: list[Step], workspace: Workspace) -> None:
        lost = {}
        for step in steps:
            if step.before and step.loses_content:
                lost[name_of(step.path, workspace.root)] = step.before.unkept
            elif step.after and step.after.unkept == REPOSITORY and workspace.sandboxed:
                name = name_of(step.path, workspace.root)
                self._warn(f"The command made {name}. Git runs what its config names, so read that first.")
        if lost:
            self._warn(f"The command changed what /undo cannot bring back: {with_reasons(lost)}.")

    def _journal(self, folder: Path) -> Journal:
        """One that is about to get steps."""

        def keep(path: Path, data: bytes) -> None:
            if not (self._interim and self._interim.turn_folder == folder):
                workspace = (
                    self._snapshot.workspace if self._snapshot else Workspace(self._session, path.parent)
                )
                self._interim = Interim(workspace, folder, self._warn)
            self._interim.keep(path, data)

        return Journal(folder, keep)

    def _own_folders(self, root: Path) -> set[str]:
        folders = (config_dir(), data_dir(), cache_dir(), *self.shelf.places)
        return {name_of(Path(os.path.realpath(folder)), root) for folder in folders}

    # Turns

    def _enter(self, place: Place) -> Path:
        """The turn's folder, to which the lock and the snapshot move."""
        if self._snapshot and not self._snapshot.path.exists():  # the user has emptied the shelf
            self._forget_snapshot()
        if self._lock and self._lock.folder.name == place.turn and self._lock.folder.exists():
            return self._lock.folder
        self.settle()
        lock = Lock(self.shelf.find(place.turn) or self.shelf.make(place.turn, saved=place.saved))
        self.turns.add(place.turn)
        try:
            if self._snapshot:
                self._snapshot.move_to(lock.folder)
        except BaseException:
            self._forget_snapshot()
            raise
        finally:
            self._leave(lock)
        return lock.folder

    def _leave(self, next_lock: Lock | None) -> None:
        lock, self._lock = self._lock, next_lock
        if lock:
            with closing(lock):
                shelf.clear_out(lock.folder)

    def _forget_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.close()
        self._snapshot = None

    def resume(self, turn: str) -> None:
        """Takes up a turn of a continued chat, with whatever a kill cut short."""
        if turn in self.turns:
            return
        legacy.migrate(turn, self.shelf)
        if not (folder := self.shelf.find(turn)):
            return
        self.turns.add(turn)
        try:
            lock = Lock(folder)
        except BlockingIOError:
            return  # another AIA is at work on it
        with closing(lock):
            with self._journal(folder) as journal:
                journal.settle_edits(doubtful=True)
                if (root := journal.command_root) and root.is_dir():
                    self._recover(root, journal)
            shelf.clear_out(folder)

    def _recover(self, root: Path, journal: Journal) -> None:
        with closing(Snapshot(Workspace(self._session, root), journal.folder)) as snapshot:
            steps = self._compare(snapshot, Walk(root, skip=self._own_folders(root)), journal, doubtful=True)
        journal.command_root = None
        if steps:
            self._notice("AIA was stopped during a command. /diff has all that has changed since that began.")

    def folders(self, turns: Iterable[str]) -> list[Path]:
        """Those of the turns that are on the shelf, from the oldest."""
        found = (self.shelf.find(turn) for turn in sorted(self.turns.intersection(turns), key=float))
        return [folder for folder in found if folder]

    def prune(self, most_bytes: float) -> None:
        pruned = [turn for place in self.shelf.places for turn in shelf.prune(place, most_bytes)]
        if own := self.turns.intersection(pruned):
            turns = counted(len(own), "earlier turn")
            self._notice(
                f"/undo no longer covers the files of {turns} (workspace.keep_mb, or {shelf.DAYS} days)."
            )

    def close(self) -> None:
        with closing(self.shelf):
            try:
                self.settle()
            finally:
                self._forget_snapshot()
                self._leave(None)
