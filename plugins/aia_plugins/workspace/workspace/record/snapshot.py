"""The workspace as a command will find it: every entry's stamp, and as much content as there is room for."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..folder import Workspace
from ..walk import Stamp, Walk, differing
from .database import connect
from .naming import is_within
from .states import LARGEST_MB, NO_ROOM, REPOSITORY, TOO_LARGE, Held, has_content, state_of, take

FILE = "snapshot.db"
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, stamp TEXT, digest, unkept, recent, data BLOB);
"""
_OPAQUE = Stamp(0, 0, 0, 0, 0, 0)
"""The stamp of a `.git`, of which only the coming and going is noticed."""
_FILL = 0.9
"""The share of the room that a full snapshot uses, so that not every new file calls for a new choice."""
_SECOND = 10**9

Difference = tuple[str, Held, Held]


class Snapshot:
    """It is on disk, so that memory stays level and a kill loses nothing. After a failure, open it anew."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace = workspace
        self.path = folder / FILE
        self.newly_unkept: dict[str, str] = {}
        """Names whose content is not kept, each with its reason, until the user has been told."""
        self._db = connect(self.path, _SCHEMA)
        self._stamps: dict[str, Stamp] = {}
        self._kept: set[str] = set()
        self._used = 0
        self._recent: set[str] = set()
        """Files as new as the walk that saw them. Another write in that tick would leave the same stamp."""
        rows = self._db.execute("SELECT name, stamp, digest, unkept, recent FROM entries")
        for name, stamp, digest, unkept, recent in rows:
            self._note(os.fsdecode(name), Stamp(*json.loads(stamp)), digest, unkept, recent)

    def commit(self) -> None:
        self._db.commit()

    def close(self) -> None:
        self._db.close()

    def move_to(self, folder: Path) -> None:
        self.close()
        shutil.move(self.path, folder / FILE)
        self.path = folder / FILE
        self._db = connect(self.path, _SCHEMA)

    def catch_up(self, walk: Walk) -> Iterator[Difference]:
        """Takes in a new walk, and gives each name that may have changed, with what it was and is."""
        stamps = self._stamps_in(walk)
        changed = differing(self._stamps, stamps) | self._recent
        wanted = self._worth_keeping(stamps, changed, walk)
        if wanted is not None:
            for name in (self._kept ^ wanted) - changed:  # they are as they were, but gain or lose their room
                self._drop(name)
                self._store(name, stamps[name], self._read(name, stamps[name], name in wanted), walk)
        for name in sorted(changed):
            old = self._stamps.get(name)
            new = stamps.get(name)
            before = self._drop(name)
            after = Held(None)
            if new:
                after = self._read(name, new, wanted is None or name in wanted)
                self._store(name, new, after, walk)
            if not (old and new and _is_only_linked(old, new) and before.data is None):
                yield name, _recordable(before), _recordable(after)
        self._stamps = stamps  # equal by now, and so the walk's stamps are in memory only once
        walk.without_keys = self._kept

    def _stamps_in(self, walk: Walk) -> dict[str, Stamp]:
        stamps = walk.entries | dict.fromkeys(walk.repositories, _OPAQUE)
        # What a folder holds is not gone just because it can no longer be listed.
        if prefixes := tuple(name and f"{name}/" for name in walk.unlisted):
            stamps |= {
                name: self._stamps[name] for name in self._stamps.keys() - stamps if name.startswith(prefixes)
            }
        return stamps

    def _worth_keeping(self, stamps: dict[str, Stamp], changed: set[str], walk: Walk) -> set[str] | None:
        """`None` if all that has changed fits. Else the smallest files, with those that Git ignores last."""
        room = self.workspace.room
        freed = sum(self._stamps[name].size for name in changed & self._kept)
        if self._used - freed + sum(stamps[name].size for name in _keepable(changed, stamps)) <= room:
            return None
        ignored = set(self.workspace.ignored_entries(walk.repositories))
        ranks = {name: (is_within(name, ignored), stamps[name].size) for name in _keepable(stamps, stamps)}
        wanted = set()
        left = room * _FILL
        for name in sorted(ranks, key=ranks.__getitem__):
            if stamps[name].size <= left:
                left -= stamps[name].size
                wanted.add(name)
        return wanted

    def _read(self, name: str, stamp: Stamp, has_room: bool) -> Held:
        if not has_content(stamp):
            return Held(state_of(stamp, unkept=REPOSITORY if stamp == _OPAQUE else ""))
        if stamp.size > LARGEST_MB * 2**20:
            return Held(state_of(stamp, unkept=TOO_LARGE))
        if not has_room:
            return Held(state_of(stamp, unkept=NO_ROOM))
        return take(f"{self.workspace.root}/{name}", stamp)

    def _store(self, name: str, stamp: Stamp, held: Held, walk: Walk) -> None:
        assert held.state
        tick = _SECOND // 50 if stamp.changed % _SECOND else 2 * _SECOND  # some systems count whole seconds
        facts = (
            held.state.digest,
            held.state.unkept,
            held.data is not None and stamp.changed > walk.began - tick,
        )
        row = (os.fsencode(name), json.dumps(stamp), *facts, held.data)
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", row)
        self._note(name, stamp, *facts)

    def _note(self, name: str, stamp: Stamp, digest: str, unkept: str, recent: bool) -> None:
        self._stamps[name] = stamp
        if digest:
            self._kept.add(name)
            self._used += stamp.size
        elif unkept and unkept != REPOSITORY:
            self.newly_unkept[name] = unkept
        if recent:
            self._recent.add(name)

    def _drop(self, name: str) -> Held:
        if not (stamp := self._stamps.pop(name, None)):
            return Held(None)
        key = (os.fsencode(name),)
        query = "SELECT digest, unkept, data FROM entries WHERE name = ?"
        digest, unkept, data = self._db.execute(query, key).fetchone()
        self._db.execute("DELETE FROM entries WHERE name = ?", key)
        self._used -= stamp.size if digest else 0
        self._kept.discard(name)
        self._recent.discard(name)
        self.newly_unkept.pop(name, None)
        return Held(state_of(stamp, digest, unkept), data)


def _keepable(names: Iterable[str], stamps: dict[str, Stamp]) -> Iterator[str]:
    for name in names:
        if (stamp := stamps.get(name)) and has_content(stamp) and stamp.size <= LARGEST_MB * 2**20:
            yield name


def _is_only_linked(old: Stamp, new: Stamp) -> bool:
    """Whether a hard link that came or went explains the new stamp."""
    return old.links != new.links and old._replace(changed=new.changed, links=new.links) == new


def _recordable(held: Held) -> Held:
    """A socket or a pipe holds nothing, and counts as absent."""
    state = held.state
    return held if state and (state.digest or state.unkept or state.is_folder) else Held(None)
