"""The turns that were made while `save` was off, which no later save may write."""

from __future__ import annotations

from collections.abc import Iterator

from aia import Message, Rewound, Session, Transcript, Turn, unabridged


def private_turns(session: Session) -> PrivateTurns:
    return session.state("saved_chats.private", PrivateTurns)


class PrivateTurns:
    def __init__(self) -> None:
        self.retrying = False
        """Whether the turn under way asks one of their messages again."""
        self._questions: set[tuple[float, str]] = set()

    def add(self, turn: Turn) -> None:
        self.retrying = False
        self._questions.update((message.time, message.text) for message in turn.messages[:1])

    def follow(self, event: Rewound, kept: Transcript) -> None:
        if self._questions and event.reason == "retry":
            taken_back = unabridged(event.before)[len(unabridged(kept)) :]
            self.retrying = any(map(self._holds, taken_back))

    def left_out_of(self, transcript: Transcript) -> Transcript:
        return tuple(self._others(transcript)) if self._questions else transcript

    def may_be_told_by(self, step: Message, before: Transcript) -> bool:
        """Whether it is a robot's notes on a conversation that has any of them."""
        return step.aside == "summary" and any(map(self._holds, unabridged(before)))

    def _others(self, transcript: Transcript) -> Iterator[Message]:
        private = False
        follows_one = False
        for message in transcript:
            if message.role == "user" and not message.aside:
                private = self._holds(message)
            if any(map(self._holds, unabridged(message.replaces))):
                follows_one = True
                yield from self._others(message.replaces)  # the summary tells of them too
            elif private:
                follows_one = True
            elif not (follows_one and message.aside == "summary"):
                yield message

    def _holds(self, message: Message) -> bool:
        return (message.time, message.text) in self._questions
