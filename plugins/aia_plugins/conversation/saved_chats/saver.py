"""Keeps one session and its saved chat in step."""

from __future__ import annotations

from aia import AiaError, Checkpoint, MessageAdded, Rewound, Session, Turn, shorten

from . import database, lineup
from .chat import Chat, State
from .private import private_turns
from .store import store_of

_LONGEST_NAME = 80
_ORIGINS = ("", "one-shot", "script", "chat")
"""A chat that is continued in another way counts as the later of the two."""


class Saver:
    def __init__(self, session: Session) -> None:
        self.chat = Chat(State())
        self._session = session
        self._public = private_turns(session).left_out_of
        self._recruits = session.recruits
        """As they were at the last save, or once the chat was resumed."""
        self._turn: str | None = None
        """The turn whose steps are being saved."""
        self._answered = False
        """Whether a robot has taken a step in that turn."""
        self._left: list[Chat] = []
        """Chats that the session has left, until all of each is written."""

    # Saving

    def save(self, *, answered: bool = False) -> None:
        """Until a resumed chat gets an answer, it keeps its own crew and not that of the command line."""
        session = self._session
        chat = self.chat
        settled = answered or not chat.saved
        state = chat.state._replace(
            transcript=self._public(session.transcript),
            checkpoints=tuple(Checkpoint(name, self._public(each)) for name, each in session.checkpoints),
            settings=chat.state.settings | lineup.settings_to_save(session, answered=settled),
        )
        if settled or session.recruits != self._recruits:
            state = state._replace(recruits=lineup.recruits_to_save(session))
        if settled:
            state = state._replace(origin=max(state.origin, _origin(session), key=_ORIGINS.index))
        chat.state = state
        self._recruits = session.recruits
        self._left = [each for each in self._left if each.is_due]
        for each in (*self._left, chat):
            if each.is_due:
                store_of(session).save(session, each)

    def save_step(self, step: MessageAdded) -> None:
        """Costs the same at any length of the turn. A turn within a turn is saved only when it ends."""
        steps = self.chat.steps
        if self._turn is None:
            if step.origin.key:  # saving was off when its turn began
                return
            self._turn = step.origin.turn
            self._answered = False
            steps.clear()
        if step.origin.turn != self._turn:
            return
        if private_turns(self._session).may_be_told_by(step.message, self._session.transcript):
            return
        steps.all.append(step)
        if not self._answered:  # the message, and the first reply
            self._answered = bool(step.origin.key)
            self.save(answered=self._answered)
        elif self.chat.is_due:
            store_of(self._session).save(self._session, self.chat)

    def end_turn(self, turn: Turn) -> None:
        """Its steps give way to its messages. A message stays if a signal ends the run before its answer."""
        if turn.id != self._turn:
            return
        self._turn = None
        if turn.messages or not turn.cancelled or self._session.interactive:
            self.chat.steps.clear()

    def follow(self, event: Rewound) -> None:
        chat = self.chat
        before = self._public(event.before)
        if before and not (chat.saved and chat.saved.transcript == before):
            chat.set_aside.append(before)
        if event.reason == "clear" and not chat.is_empty:
            # It is saved while still empty, or --continue would bring back what was cleared.
            self._move_to(Chat(State(settings=chat.state.settings), even_if_empty=True))

    def _move_to(self, chat: Chat) -> None:
        self._left.append(self.chat)
        self.chat = chat

    # Naming and forking

    def name(self, name: str) -> None:
        if name:
            self.chat.state = self.chat.state._replace(name=_free_name(name, self.chat.id))
            self.save()
        name = self.chat.state.name
        if name:
            self._session.show(f"Chat {self.chat.id} is named '{name}'.")
        else:
            self._session.show(f"Chat {self.chat.id} has no name. /name NAME gives it one.")

    def fork(self, name: str) -> None:
        if not self._session.transcript:
            raise AiaError("There is no conversation to fork yet.")
        original = self.chat
        self._move_to(Chat(original.state._replace(name=name and _free_name(name, None))))
        self.save()
        self._session.show(f"This is now chat {self.chat.id}, a copy of {original.id}.")

    # Resuming

    async def resume(self, words: str | None) -> None:
        """Puts a saved chat into the session: with no id or name, the latest in this directory."""
        session = self._session
        with database.reading() as db:
            db.execute("BEGIN")  # one moment's state, whoever writes meanwhile
            chat = Chat.read(db, database.latest_here(db, session) if words is None else words)
            session.ledger[:] = chat.requests(db)
        lineup.restore(session, chat.state.settings, chat.state.recruits)
        self.chat = chat
        self._recruits = session.recruits
        await session.rewind(chat.state.transcript, "resume", chat.state.checkpoints)


def _origin(session: Session) -> str:
    if session.interactive:
        return "chat"
    return "script" if session.conversing else "one-shot"


def _free_name(name: str, chat_id: str | None) -> str:
    name = " ".join(name.split())
    if len(name) > _LONGEST_NAME or not name.isprintable() or name.startswith("-"):
        raise AiaError(
            f"'{shorten(name, 40)}' cannot be a name: it takes up to {_LONGEST_NAME} printable characters, "
            "and does not start with a hyphen."
        )
    with database.reading() as db:
        holder = database.named(db, name)
    if holder not in (None, chat_id):
        raise AiaError(f"Chat {holder} is named '{name}' already. Choose another name.")
    return name
