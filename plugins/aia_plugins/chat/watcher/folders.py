"""Wakes the host when a plugin's file changes. The host alone decides what changed."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from aia import Session

# Opening a file is an event too, and each sync opens them all.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]
_SETTLE_SECONDS = 0.04  # an editor's save is several events, with the file missing or empty between them


class Watcher(events.FileSystemEventHandler):
    """Watches the plugins directory and every editable plugin, until it is closed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._watches: dict[tuple[Path, bool, int], ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()
        session.host.after_sync = self._follow
        self._follow()

    def close(self) -> None:
        self._session.host.after_sync = lambda: None
        self._observer.stop()
        self._observer.join()
        if self._timer:
            self._timer.cancel()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))
        if event.is_directory or any(path.endswith(".py") for path in paths):
            self._loop.call_soon_threadsafe(self._sync_soon)

    def _sync_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(_SETTLE_SECONDS, self._sync)

    def _sync(self) -> None:
        self._session.background(self._session.follow_plugins())

    def _follow(self) -> None:
        """Moves the watches to the folders that matter now."""
        try:
            # The inode tells a folder from one that replaced it.
            wanted = {(folder, deep, folder.stat().st_ino) for folder, deep in self._folders()}
            for key in self._watches.keys() - wanted:
                self._observer.unschedule(self._watches.pop(key))
            for key in wanted - self._watches.keys():
                folder, deep, _ = key
                self._watches[key] = self._observer.schedule(
                    self, str(folder), recursive=deep, event_filter=_CHANGES
                )
                self._sync_soon()  # for what was saved before the watch began
        except OSError as error:
            self._session.warn_once(f"Plugins reload only at each message: cannot watch them ({error}).")

    def _folders(self) -> set[tuple[Path, bool]]:
        """Each folder, and whether to watch below it."""
        deep: set[Path] = set()
        flat: set[Path] = set()
        if directory := self._session.settings["paths.plugins_dir"]:
            directory = Path(os.path.realpath(directory))
            # Its parent tells when the directory itself is made, replaced or removed.
            flat.add(next(parent for parent in (*directory.parents, directory) if parent.is_dir()))
            if directory.is_dir():
                deep.add(directory)
        editable = (status.source for status in self._session.host.plugins if status.source.files)
        for top in {source.path.rsplit("/", source.package.count("."))[0] for source in editable}:
            path = Path(os.path.realpath(top))
            if path.is_dir():
                deep.add(path)
            else:
                flat.add(path.parent)
        return {(folder, folder in deep) for folder in deep | flat if deep.isdisjoint(folder.parents)}
