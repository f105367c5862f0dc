"""The record of what a chat's edits and commands change, on which /diff, /undo and /redo stand.

Commands write to the real workspace. A walk before each brings the `snapshot` up to date, and a walk after
it puts the differences in the turn's `journal`. `shelf` says where both are kept.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from aia import AiaError, Session, Transcript, Turn, in_thread, unabridged

from ..folder import Workspace
from ..following import activity_of
from ..walk import Walk, stamp_at
from .database import FAILURES
from .journal import Journal
from .naming import name_of
from .recorder import Abandoned, Place, Recorder
from .shelf import key_of
from .states import State, are_alike, state_of

T = TypeVar("T")


class Record:
    """A session's recorder, with the thread that runs its work in order. A cancel cuts no work short."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread = ThreadPoolExecutor(1, "aia-record")
        self._loop = asyncio.get_running_loop()
        self.recorder = Recorder(session, self._on_loop(session.notice), self._on_loop(session.warn_once))
        self._has_prepared = False

    async def do(self, work: Callable[..., T], *args: object) -> T:
        try:
            return await asyncio.shield(self._start(work, *args))
        except FAILURES as error:
            raise _failure(error) from error

    async def try_to(self, work: Callable[..., T], *args: object) -> T | None:
        """As `do`, but a failure is a warning, and the robots' work goes on."""
        return await asyncio.shield(self.begin(work, *args))

    def begin(self, work: Callable[..., T], *args: object) -> asyncio.Future[T | None]:
        """As `try_to`, with no need to wait."""

        def guarded() -> T | None:
            try:
                return work(*args)
            except Abandoned:
                return None
            except (AiaError, *FAILURES) as error:
                self._on_loop(self._session.warn_once)(str(_failure(error)))
                return None

        return self._start(guarded)

    def place(self, turn: Turn | None = None) -> Place:
        """Work outside a turn counts as part of the last."""
        session = self._session
        turn = turn or session.turn
        asked = turn.time if turn else max(question_times(session.transcript), default=0)
        return Place(key_of(asked or time.time()), bool(session.settings["flags.save"]))

    def prepare(self, workspace: Workspace, turn: Turn | None = None) -> None:
        """Starts on the snapshot, so that the next command waits for little more than a walk."""
        self._has_prepared = True
        self.begin(self.recorder.prepare, workspace, self.place(turn), workspace.sandboxed)

    def prepare_too(self, work: Callable[[Workspace], None], workspace: Workspace) -> None:
        """Queues other work that the next command needs. Two threads that read many files slow each other."""

        def unless_closing() -> None:
            if not self.recorder.closing:
                with suppress(AiaError, OSError):  # the command will meet it again, and report it
                    work(workspace)

        self._start(unless_closing)

    async def resume(self) -> bool:
        """Takes up the turns of a continued chat. Returns whether any has changed files."""
        for asked in question_times(self._session.transcript):
            self.begin(self.recorder.resume, key_of(asked))
        return bool(await self.do(self.recorder.folders, self.recorder.turns))

    async def name_the_unkept(self, workspace: Workspace) -> None:
        """For before the user is asked about a command."""
        if not self._has_prepared:
            self.prepare(workspace)
        await self.try_to(self.recorder.name_the_unkept)

    async def end_turn(self) -> None:
        self.begin(self.recorder.settle)
        await self.try_to(self.recorder.prune, self._session.settings["workspace.keep_mb"] * 2**20)

    async def aclose(self) -> None:
        self.recorder.closing = True
        closed = self.begin(self.recorder.close)
        self._thread.shutdown(wait=False)
        await asyncio.shield(closed)

    def _start(self, work: Callable[..., T], *args: object) -> asyncio.Future[T]:
        self._loop = asyncio.get_running_loop()
        return self._loop.run_in_executor(self._thread, partial(work, *args))

    def _on_loop(self, tell: Callable[[str], None]) -> Callable[[str], None]:
        def post(text: str) -> None:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(tell, text)

        return post


def record_of(session: Session) -> Record:
    activity_of(session).has_record = True
    return session.state("workspace.record", lambda: Record(session))


@asynccontextmanager
async def recording(workspace: Workspace) -> AsyncIterator[Walk]:
    """Records whatever changes in the workspace during the block, and gives a fresh walk of it.

    The walk after the block runs while the model thinks. Nothing is recorded of a copy.
    """
    if workspace.is_copy:
        yield await in_thread(workspace.walk_anew)
        return
    record = record_of(workspace.session)
    activity_of(workspace.session).in_this_turn = True
    try:
        walk = await record.try_to(record.recorder.begin_command, workspace, record.place())
        yield walk or await in_thread(workspace.walk_anew)
    finally:
        record.begin(record.recorder.end_command)


async def watch(workspace: Workspace, paths: Sequence[Path]) -> None:
    """Keeps what stands at these paths, which are about to be written. `settle` notes what became of them."""
    if not workspace.is_copy:
        record = record_of(workspace.session)
        activity_of(workspace.session).in_this_turn = True
        await record.try_to(record.recorder.begin_edit, paths, workspace.root, record.place())


def note_unsaved(workspace: Workspace, path: Path, data: bytes) -> None:
    """The edit of a watched file builds on unsaved text. That is then what /diff and /undo start from."""
    record = record_of(workspace.session)
    record.begin(record.recorder.note_unsaved, path, data)


async def settle(workspace: Workspace) -> None:
    if not workspace.is_copy:
        record = record_of(workspace.session)
        await record.try_to(record.recorder.settle)


async def made_by_chat(workspace: Workspace) -> set[str]:
    """The names of the key files that this chat created, and that nobody else has changed since."""
    if workspace.is_copy:
        return set()
    record = record_of(workspace.session)
    paths = await record.try_to(_own_keys, record.recorder)
    return {name_of(path, workspace.root) for path in paths or () if path.is_relative_to(workspace.root)}


def _own_keys(recorder: Recorder) -> list[Path]:
    made: dict[Path, State | None] = {}
    for folder in recorder.folders(recorder.turns):
        with Journal(folder) as journal:
            steps = journal.steps_to_keys()
        for step in steps:
            follows = step.before is None or are_alike(made.get(step.path), step.before)
            made[step.path] = step.after if follows and not step.doubtful else None
    stamps = {path: stamp_at(path) for path in made}
    return [path for path, stamp in stamps.items() if stamp and are_alike(made[path], state_of(stamp))]


def question_times(transcript: Transcript) -> list[float]:
    """When each turn began, also those that a summary stands for."""
    questions = (each for each in unabridged(transcript) if each.is_question)
    return [each.time for each in questions if each.time]


def _failure(error: Exception) -> AiaError:
    cause = str(getattr(error, "strerror", None) or error).rstrip(".")
    return AiaError(f"/diff and /undo may leave out some changes, since their record failed: {cause}.")
