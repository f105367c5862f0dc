"""The robots' words: answers as the agent's message, and drafts and reasoning as its thoughts."""

from __future__ import annotations

from collections import defaultdict

from acp import schema

from aia import (
    Origin,
    Printer,
    ReasoningWritten,
    RoundEnded,
    Session,
    TextWritten,
    TurnEvent,
    WorkEnded,
    WorkStarted,
)

from .editor import Editor, text_block

_BREAK = "\n\n"


class Channel:
    """One stream of text that several speak into. The first is heard live, and the rest wait their turn."""

    def __init__(
        self, editor: Editor, chunk: type[schema.AgentMessageChunk | schema.AgentThoughtChunk]
    ) -> None:
        self._editor = editor
        self._chunk = chunk
        self._unsent: dict[object, list[str]] = {}
        """Each speaker's words, in the order in which they began."""
        self._ended: set[object] = set()
        self._gap = ""

    def write(self, speaker: object, text: str, heading: str = "") -> None:
        self._unsent.setdefault(speaker, [heading + _BREAK] if heading else []).append(text)
        self._send()

    def end(self, speaker: object) -> None:
        if speaker in self._unsent:
            self._ended.add(speaker)
            self._send()

    def paragraph(self, text: str) -> None:
        """A whole text, which breaks into nobody's sentence."""
        speaker = object()
        self.write(speaker, text)
        self.end(speaker)

    def start_anew(self) -> None:
        """The next words open a message, and need nothing to part them from the last."""
        self._gap = ""

    def _send(self) -> None:
        for speaker, words in list(self._unsent.items()):
            if words:
                self._editor.update(self._chunk(content=text_block(self._gap + "".join(words))))
                self._gap = ""
                words.clear()
            if speaker not in self._ended:
                return
            self._ended.remove(speaker)
            del self._unsent[speaker]
            self._gap = _BREAK


class Speech:
    def __init__(self, editor: Editor) -> None:
        self.message = Channel(editor, schema.AgentMessageChunk)
        self.thoughts = Channel(editor, schema.AgentThoughtChunk)
        self._labels: dict[str, str] = {}
        """What goes above each answer that is shown, by the key of its work."""
        self._rounds: defaultdict[str, int] = defaultdict(int)

    def hear(self, session: Session, event: TurnEvent) -> None:
        origin = event.origin
        # Each round is a speech of its own, so that nobody waits while another robot's tools run.
        words = (origin.key, self._rounds.get(origin.key, 0))
        reasoning = (*words, "reasoning")
        if isinstance(event, WorkStarted):
            if event.answer and _shows_answers(session):
                among_others = not event.answer.streams and not (session.turn and session.turn.schema)
                self._labels[origin.key] = event.answer.label or (_name(origin) if among_others else "")
        elif isinstance(event, ReasoningWritten):
            self.thoughts.write(reasoning, event.text, f"{_name(origin)} thinks:")
        elif isinstance(event, TextWritten):
            self.thoughts.end(reasoning)
            if origin.kind == "draft":
                self.thoughts.write(words, event.text, _name(origin))
            elif origin.key in self._labels:
                self.message.write(words, event.text, self._labels[origin.key])
        elif isinstance(event, RoundEnded | WorkEnded):
            self.thoughts.end(reasoning)
            self.thoughts.end(words)
            self.message.end(words)
            self._rounds[origin.key] += 1
        if isinstance(event, WorkEnded):
            self._labels.pop(origin.key, None)
            del self._rounds[origin.key]

    def start_anew(self) -> None:
        self.message.start_anew()
        self.thoughts.start_anew()


def name_of(robot: str, model: str) -> str:
    return f"**{robot}** [{model}]"


def _name(origin: Origin) -> str:
    return name_of(origin.robot, origin.model)


def _shows_answers(session: Session) -> bool:
    """A printer, as for `--schema`, gives the outcome itself."""
    turn = session.turn
    return not (turn and turn.quiet) and not any(each.active(session) for each in session.services(Printer))
