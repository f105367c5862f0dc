"""The subscriber that puts a session's events on its `Screen`."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from aia.spec.screen import Activity, AnswerStream
from aia.spec.turn_events import (
    CallEnded,
    CallMade,
    Progress,
    ReasoningWritten,
    RoundEnded,
    RoundStarted,
    TextWritten,
    TurnEvent,
    WorkEnded,
    WorkStarted,
)

if TYPE_CHECKING:
    from aia.engine.answer import Answer
    from aia.engine.session import Session
    from aia.engine.turn import Turn


class _Shown:
    """One robot's work on the screen: a live line, and a stream if its answer is shown as it comes."""

    def __init__(
        self, line: AbstractContextManager[Activity], answer: Answer | None, turn: Turn | None
    ) -> None:
        self.line = line
        self.activity = line.__enter__()
        self.answer = answer
        self.turn = turn
        self.stream: AnswerStream | None = None
        self.ended = False
        self._gap = ""
        """What parts the next words from those before the last tool call."""
        self._running: dict[str, str] = {}
        """The names of the calls under way, by id."""

    def hear(self, event: TurnEvent) -> None:
        activity = self.activity
        if isinstance(event, TextWritten):
            self._write(event)
        elif isinstance(event, ReasoningWritten):
            activity.show("thinking")
            if self.stream and event.wanted:
                self.stream.think(event.text)
        elif isinstance(event, RoundStarted):
            activity.show("waiting")
        elif isinstance(event, RoundEnded) and event.usage:
            activity.tokens = (activity.tokens or 0) + event.usage.output
        elif isinstance(event, CallMade):
            if self.stream and not self._running:
                self.stream.pause()
            self._gap = "\n\n" if activity.pieces else ""
            self._running[event.call.id] = event.call.name
            self._show_running()
        elif isinstance(event, CallEnded):
            self._running.pop(event.call.id, None)
            self._show_running()

    def _show_running(self) -> None:
        names = ", ".join(self._running.values())
        self.activity.show(f"running {names}" if names else "waiting")

    def _write(self, event: TextWritten) -> None:
        stream = self.stream if event.origin.kind == "answer" else None
        self.activity.show("writing", hidden=stream is not None)
        if stream:
            stream.write(event.text)
        else:
            self.activity.write(self._gap + event.text)
            self._gap = ""


class Presenter:
    """A turn shows one answer as it is written. Those that overlap it are shown whole, after it."""

    def __init__(self, session: Session) -> None:
        self.streams: dict[str, AnswerStream] = {}
        """Where a caller wants a work's text, by its key."""
        self._session = session
        self._at_work: dict[str, _Shown] = {}
        self._waiting: dict[str, list[_Shown]] = {}
        """The answers that are not yet wholly on the screen, by their turn."""

    def __call__(self, event: TurnEvent) -> None:
        if isinstance(event, Progress):
            self._session.show(event.text)
        elif isinstance(event, WorkStarted):
            self._start(event)
        elif isinstance(event, WorkEnded):
            self._end(event)
        elif shown := self._at_work.get(event.origin.key):
            shown.hear(event)

    def _start(self, event: WorkStarted) -> None:
        origin, answer = event
        line = self._session.screen.activity(f"{origin.robot} [{origin.model}]")
        shown = self._at_work[origin.key] = _Shown(line, answer, self._session.open_turns.get(origin.turn))
        shown.activity.is_markdown = True
        shown.activity.is_draft = origin.kind == "draft"
        shown.stream = self.streams.pop(origin.key, None)
        if answer:
            waiting = self._waiting.setdefault(origin.turn, [])
            if answer.streams and not waiting:
                shown.stream = self._open(shown.turn, answer)
            waiting.append(shown)

    def _end(self, event: WorkEnded) -> None:
        origin, failure = event
        shown = self._at_work.pop(origin.key)
        shown.ended = True
        traceback = failure.__traceback__ if failure else None  # a context manager gives the failure this one
        shown.line.__exit__(type(failure) if failure else None, failure, traceback)
        if shown.answer:
            self._show_whole(self._waiting[origin.turn])
            if not self._waiting[origin.turn]:
                del self._waiting[origin.turn]

    def _show_whole(self, waiting: list[_Shown]) -> None:
        for shown in list(waiting):
            if not shown.ended:
                if shown.stream or self._session.screen.in_order:
                    return
                continue
            waiting.remove(shown)
            if shown.stream:
                shown.stream.close()
            elif shown.answer and shown.answer.text:
                stream = self._open(shown.turn, shown.answer)
                stream.write(shown.answer.text)
                stream.close()

    def _open(self, turn: Turn | None, answer: Answer) -> AnswerStream:
        if turn is None:
            return self._session.screen.answer(answer.label)
        return AnswerStream() if turn.quiet or turn.printer else turn.open_answer(answer.label)
