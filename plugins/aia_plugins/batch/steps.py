"""The steps of one row's conversation. A row that broke off goes on from them, and repeats no change."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from aia import (
    AiaError,
    CallEnded,
    CallMade,
    Incomplete,
    Message,
    MessageAdded,
    Progress,
    ProviderError,
    Refused,
    RequestEnded,
    Session,
    ToolUse,
    Turn,
    TurnEvent,
    WorkEnded,
    WorkStarted,
)

from . import checks_of
from .journal import Journal
from .saved_steps import (
    Step,
    message_as_json,
    message_from,
    owed_tools,
    request_from,
    unended_changes,
    worth_keeping,
)

_BAD_REQUEST = (400, 413, 422)


class Steps:
    """Hears a conversation's events, and keeps them in the journal under its row's key."""

    def __init__(self, journal: Journal, key: str, way_to_ask: str) -> None:
        self.failure: Exception | None = None
        """Why a robot got no reply, even if a mode went on without it."""
        self._declined: list[CallEnded] = []
        self._journal = journal
        self._key = key
        self._way_to_ask = way_to_ask
        self._saved = self._load() if journal.lasts else []
        self._waiting = {step["work"] for step in self._saved if step["kind"] == "change"}
        """The robots' work that made earlier changes, and that this run has not come to yet."""
        self._owed = owed_tools(self._saved)
        self._changes = len(self._waiting)
        """How many calls may have changed something. Earlier runs' count too."""
        self._changes_begun = 0
        self._keeps_steps = journal.lasts
        self._trouble: AiaError | None = None
        self._open_changes: set[tuple[str, str]] = set()
        self._drafts: list[tuple[str, str]] = []
        self._billed = 0

    @property
    def objection(self) -> str:
        """Why the row must not run, if it has changed something and cannot go on from there."""
        tool = self._journal.change(self._key) if self._journal.lasts else None
        if not tool or self._waiting:
            return ""
        return (
            f"Not run again, since an earlier run of it may have changed something with {tool}. {self._hint}"
        )

    @property
    def is_stuck(self) -> bool:
        """Whether the row can only start over. One that can go on does, even if it may start over."""
        return bool(self.objection) or (self._journal.lasts and f"stuck {self._key}" in self._journal)

    def started_over(self) -> Steps:
        with self._journal.at_once():
            self._journal.replace_steps(self._key)
            self._journal.forget_change(self._key)
            self._journal.forget(f"stuck {self._key}")
        return Steps(self._journal, self._key, self._way_to_ask)

    @property
    def unfinished(self) -> str:
        """Why the row has not done its work, whatever its model says."""
        if self._declined:
            first = self._declined[0]
            return f"The call of {first.call.name} was declined: {first.result.text.removeprefix('Error: ')}"
        if self._waiting:
            return self._other_course
        if self._owed:
            return f"The call of {min(self._owed)} was declined earlier, and not made since. {self._hint}"
        return ""

    @property
    def recalled(self) -> list[RequestEnded]:
        """The requests that earlier runs paid for."""
        return [request_from(each) for step in self._saved for each in step.get("bill", ())]

    @property
    def _other_course(self) -> str:
        return f"This row changed something in an earlier run, and now takes another course. {self._hint}"

    @property
    def _hint(self) -> str:
        return f"Add {self._way_to_ask} to run it from its start."

    def follow(self, conversation: Session) -> None:
        self._conversation = conversation
        saved_steps: dict[str, list[Message]] = {}
        for step in self._saved:
            if step["kind"] == "message":
                saved_steps.setdefault(step["work"], []).append(message_from(step["message"]))
        conversation.saved_steps = saved_steps
        checks_of(conversation).append(self.check)
        conversation.subscribe(self._hear)

    def check(self, use: ToolUse) -> None:
        """Refuses a call that could repeat a change of an earlier run."""
        if use.tool.read_only:
            return
        if self._trouble:  # a change that is not on record could be made twice
            raise Refused(str(self._trouble))
        if self._waiting:
            raise Refused(self._other_course)
        for step in unended_changes(self._saved):
            if (step["tool"], step["arguments"]) == (use.tool.name, use.arguments):
                raise Refused(
                    f"An earlier run was stopped during this call, which may have worked. {self._hint}"
                )

    def excuse_all_but(self, robots: Collection[str]) -> None:
        """Lets the row pass despite its failed requests, and the declined calls of other robots."""
        self.failure = None
        self._declined = [each for each in self._declined if each.origin.robot in robots]

    def price_drafts(self, turn: Turn) -> None:
        """Gives each draft the requests that earlier runs made for it."""
        works = [work for turn_id, work in self._drafts if turn_id == turn.id]
        if not self._saved or len(works) != len(turn.drafts):
            return
        for number, (work, draft) in enumerate(zip(works, turn.drafts, strict=True)):
            bills = [each for step in self._saved if step["work"] == work for each in step.get("bill", ())]
            turn.drafts[number] = draft._replace(requests=(*map(request_from, bills), *draft.requests))

    def note_other_changes(self) -> None:
        """No saved step covers what a mode changes by itself, so its row cannot go on after a break."""
        turn = self._conversation.turn or self._conversation.last_turn
        mode = self._conversation.registry.modes.get(turn.mode) if turn else None
        has_changed = (mode and mode.changes_files) or self._conversation.changes_made > self._changes_begun
        if has_changed and self._keeps_steps:
            self._keeps_steps = False
            with self._journal.at_once():
                self._journal.note_change(self._key, f"the mode {mode.name}" if mode else "a tool")
                self._journal.replace_steps(self._key)

    def close(self, error: str) -> None:
        """Call it once the row's result is safe."""
        if not self._journal.lasts:
            return
        cause = self.failure.__cause__ if isinstance(self.failure, Incomplete) else self.failure
        if not error:
            self._journal.replace_steps(self._key)
        elif self._hint in error:
            self._journal.put(f"stuck {self._key}", True)
        elif self.failure is None or getattr(cause, "status", None) in _BAD_REQUEST:
            self._add("fault", "")  # the replies themselves would fail it again

    def _hear(self, event: TurnEvent) -> None:
        try:
            self._note(event)
        except AiaError as error:
            self._trouble = error

    def _note(self, event: TurnEvent) -> None:
        if isinstance(event, MessageAdded) and event.origin.key and not _broke_off(event.message):
            self._add_message(event)
        elif isinstance(event, CallMade) and event.tool and not event.tool.read_only:
            self._begin_change(event)
        elif isinstance(event, CallEnded):
            self._end_call(event)
        elif isinstance(event, WorkStarted):
            self._waiting.discard(event.origin.key)
            self.note_other_changes()
        elif isinstance(event, Progress):
            self.note_other_changes()
        elif isinstance(event, WorkEnded):
            if event.origin.kind == "draft":
                self._drafts.append((event.origin.turn, event.origin.key))
            if isinstance(event.failure, ProviderError | Incomplete | Refused):
                self.failure = self.failure or event.failure

    def _add_message(self, event: MessageAdded) -> None:
        if self._journal.lasts:
            bill = [each for each in self._conversation.ledger[self._billed :] if not each.error]
            self._billed = len(self._conversation.ledger)
            self._add("message", event.origin.key, message=message_as_json(event.message), bill=bill)

    def _begin_change(self, event: CallMade) -> None:
        """It is on record before it can start, since a kill may come at any moment."""
        self._changes += 1
        self._changes_begun += 1
        self._open_changes.add((event.origin.key, event.call.id))
        if self._journal.lasts:
            with self._journal.at_once():
                self._journal.note_change(self._key, event.call.name)
                call = {"call": event.call.id, "tool": event.call.name, "arguments": event.arguments}
                self._add("change", event.origin.key, **call)

    def _end_call(self, event: CallEnded) -> None:
        name, has_started = event.call.name, event.seconds is not None
        if event.status == "declined":
            self._declined.append(event)
        elif event.status == "done":
            self._owed.discard(name)
        ending = {"call": event.call.id, "tool": name, "status": event.status, "has_started": has_started}
        self._add("ending", event.origin.key, **ending)
        if (event.origin.key, event.call.id) in self._open_changes:
            self._open_changes.remove((event.origin.key, event.call.id))
            self._changes_begun -= not has_started
            self._changes -= not has_started
            if not self._changes and self._keeps_steps:
                self._journal.forget_change(self._key)

    def _add(self, kind: str, work: str, **fields: Any) -> None:
        if self._keeps_steps:
            self._journal.add_step(self._key, {"kind": kind, "work": work, **fields})

    def _load(self) -> list[Step]:
        saved = self._journal.steps(self._key)
        kept = worth_keeping(saved)
        if kept != saved:
            self._journal.replace_steps(self._key, kept)
        return kept


def _broke_off(message: Message) -> bool:
    return message.role == "assistant" and bool(message.error)
