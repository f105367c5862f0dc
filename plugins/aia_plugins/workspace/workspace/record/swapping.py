"""Taking a turn's steps back, or making them again. What is in the way is moved aside, and never deleted."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from ..folder import is_plain
from .journal import Journal
from .naming import name_of
from .states import State, Step, are_alike, look


class Looker:
    """Looks at paths, but not through a link in one of their folders."""

    def __init__(self) -> None:
        self._is_plain = cache(is_plain)

    def state(self, path: Path, *likely: State | None) -> State | None:
        """Content is read only if it may be that of a likely state."""
        if not self._is_plain(path.parent):
            return None
        return look(path, max((each.size for each in likely if each and each.digest), default=-1)).state


class Swap:
    """One undo or redo of one turn."""

    def __init__(self, journal: Journal, root: Path, *, undo: bool) -> None:
        self.done: list[Step] = []
        self.moved: list[Step] = []
        """Those that had a file in their way."""
        self.failures: dict[str, str] = {}
        """The cause, for each name that stays as it is."""
        self.aside = next(path for n in count(1) if not (path := journal.folder / f"aside-{n}").exists())
        self._journal = journal
        self._root = root
        self._undo = undo
        self._parked: dict[Path, Path] = {}

    def make(self, steps: Iterable[Step]) -> None:
        """A folder is opened and made before what it holds, and is removed or given its mode after."""
        inwards = sorted(steps, key=lambda step: step.path.parts)
        inwards = self._each(self._open, inwards)
        inwards = self._each(self._take_away, inwards[::-1])[::-1]
        inwards = self._each(self._bring, inwards)
        self.done = self._each(self._set_mode, inwards[::-1])
        for step in self.done:
            aside = self._parked.get(step.path, step.aside)
            self._journal.mark(step._replace(aside=aside), undone=self._undo)

    def _each(self, act: Callable[[Step, State | None, State | None], None], steps: list[Step]) -> list[Step]:
        """Returns the steps for which it worked."""
        self._looker = Looker()
        worked = []
        for step in steps:
            try:
                act(step, *((step.after, step.before) if self._undo else (step.before, step.after)))
            except OSError as error:
                self.failures[name_of(step.path, self._root)] = error.strerror or str(error)
            else:
                worked.append(step)
        return worked

    def _open(self, step: Step, old: State | None, new: State | None) -> None:
        if old and old.is_folder and are_alike(self._looker.state(step.path), old):
            step.path.chmod(stat.S_IMODE(old.mode) | stat.S_IRWXU)

    def _take_away(self, step: Step, old: State | None, new: State | None) -> None:
        if not old or (new and new.is_folder == old.is_folder):
            return
        now = self._looker.state(step.path, old)
        if not now or are_alike(now, new):
            return
        if now.is_folder and old.is_folder:
            try:
                step.path.rmdir()
            except OSError:
                step.path.chmod(stat.S_IMODE(old.mode))
                raise OSError("it holds other files") from None
        else:
            _expect(now, old)
            shutil.move(step.path, self._park(step))

    def _bring(self, step: Step, old: State | None, new: State | None) -> None:
        if not new:
            return
        if not is_plain(step.path.parent):
            raise OSError("a link has taken the place of one of its folders")
        step.path.parent.mkdir(parents=True, exist_ok=True)
        now = self._looker.state(step.path, old, new)
        if now and now.has_content_of(new):
            return
        if now:
            _expect(now, old)
        if new.is_folder:
            step.path.mkdir(0o700)
        else:
            self._replace(step, now, new)

    def _replace(self, step: Step, now: State | None, new: State) -> None:
        """The new file takes the old one's place in one step, so a kill leaves one of them."""
        # The next try finds by its name a draft that a kill has left.
        draft = step.path.with_name(f".aia-{self._journal.folder.name}-{step.number}.tmp")
        source = self._draft(step, new, draft)
        try:
            if now and now.inode and now.inode == new.inode:  # its other hard links change with it
                shutil.copy2(step.path, self._park(step))
                shutil.copyfile(draft, step.path)
                draft.unlink()
                return
            if now:
                _link_or_copy(step.path, self._park(step))
            draft.rename(step.path)
        except OSError:
            shutil.move(draft, source) if source else draft.unlink()
            raise

    def _draft(self, step: Step, state: State, draft: Path) -> Path | None:
        """Makes the draft from what was moved aside, whose place it returns, or else from the journal."""
        if not state.digest:
            if step.aside and are_alike(look(draft, -1).state, state):
                return step.aside
            if not (step.aside and are_alike(look(step.aside, -1).state, state)):
                raise OSError("its copy is gone")
            shutil.move(step.aside, draft)
            return step.aside
        data = self._journal.content(state)
        draft.unlink(missing_ok=True)
        try:
            if stat.S_ISLNK(state.mode):
                os.symlink(data, draft)
            else:
                draft.touch(0o600, exist_ok=False)
                draft.write_bytes(data)
                with suppress(OSError):  # as when root undoes a change to a user's file
                    owner = (step.path if step.path.exists() else step.path.parent).lstat()
                    os.chown(draft, owner.st_uid, owner.st_gid)
                draft.chmod(stat.S_IMODE(state.mode))
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        if step.aside and are_alike(look(step.aside, state.size).state, state):
            step.aside.unlink()  # it is back in the workspace
        return None

    def _set_mode(self, step: Step, old: State | None, new: State | None) -> None:
        if new and not stat.S_ISLNK(new.mode) and step.path.lstat().st_mode != new.mode:
            step.path.chmod(stat.S_IMODE(new.mode))

    def _park(self, step: Step) -> Path:
        place = self.aside / name_of(step.path, self._root).lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        self._parked[step.path] = place
        self.moved.append(step)
        if not step.is_kept:  # the journal must lead to the only copy, even after a kill
            self._journal.mark(step._replace(aside=place), undone=not self._undo)
            self._journal.commit()
        return place


def _link_or_copy(path: Path, place: Path) -> None:
    try:
        os.link(path, place, follow_symlinks=False)
    except OSError:  # as from another disk
        shutil.copy2(path, place, follow_symlinks=False)


def _expect(now: State, expected: State | None) -> None:
    if not are_alike(now, expected):
        raise OSError("it was changed just now")
