"""--output: the answer of a one-shot run, or the record of a chat, in a file."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from aia import (
    AiaError,
    Guard,
    Listener,
    Refused,
    Session,
    SessionClosing,
    SessionStarted,
    Setting,
    TurnEnded,
    hookimpl,
    write_whole,
)


class _Record:
    def __init__(self) -> None:
        self.begun: set[Path] = set()
        """Files that this session has written, which are added to from then on."""
        self.read: set[tuple[int, int] | None] = set()
        """The inputs so far, since a prompt's front matter or `/config` can name the output later."""
        self.held: dict[Path, list[str]] = {}
        """A one-shot run's answers, which wait for it to succeed."""


def _record(session: Session) -> _Record:
    return session.state("output", _Record)


def _identity(file: Path | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def refuse_as_input(session: Session, path: Path | int) -> None:
    identity, output = _identity(path), session.settings["output.file"]
    if output:
        _refuse_among(output, {identity})
    _record(session).read.add(identity)


def _refuse_among(output: Path, inputs: set[tuple[int, int] | None]) -> None:
    if (identity := _identity(output)) and identity in inputs:
        raise Refused(f"{output} cannot be both an input and the output file.")


def check(session: Session, _: SessionStarted) -> None:
    refuse_as_input(session, 0)
    refuse_as_input(session, session.settings.file)
    path = session.settings["output.file"]
    if path and (
        os.path.isdir(path) or not os.access(path if os.path.exists(path) else path.parent, os.W_OK)
    ):
        cause = "it is a folder" if os.path.isdir(path) else "its folder is missing, or it is not writable"
        raise AiaError(f"Cannot write the output file {path}: {cause}.")


def note_turn(session: Session, event: TurnEnded) -> None:
    path, turn = session.settings["output.file"], event.turn
    if not path or not turn.text:
        return
    try:
        if path not in _record(session).begun:
            _refuse_among(path, _record(session).read)
    except Refused as refusal:
        session.report(refusal)
        return
    if session.conversing or session.settings["flags.chat"]:
        answers = (f"{answer.label}\n{answer.text}".strip() for answer in turn.answers if answer.text)
        _write(
            session,
            path,
            session.secrets.redact(f"You: {turn.prompt.rstrip()}\n\nAI: " + "\n\n".join(answers)) + "\n\n",
        )
    else:
        _record(session).held.setdefault(path, []).append(turn.text.removesuffix("\n") + "\n")


def write_held(session: Session, _: SessionClosing) -> None:
    failed = session.failed or bool(session.last_turn and session.last_turn.error)
    for path, answers in _record(session).held.items():
        if failed and os.path.exists(path):
            session.notice(f"The run failed, so {path} is left as it was.")
        else:
            try:
                _write(session, path, "\n".join(answers))
            except AiaError as error:
                session.report(error)


def _write(session: Session, path: Path, text: str) -> None:
    begun, data = _record(session).begun, text.encode(errors="replace")
    try:
        if session.settings["output.append"] or path in begun or not path.is_file():
            with path.open("ab") as file:
                file.write(data)
        else:
            write_whole(path.resolve(), data, stat.S_IMODE(path.stat().st_mode))
    except OSError as error:
        raise AiaError(f"Cannot write the output file {path}: {error.strerror}.") from None
    begun.add(path)


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "output.file",
            Path,
            None,
            "Also write the answer, or the chat, to FILE",
            ("-o", "--output"),
            "--no-output",
            "FILE",
            in_working_folder=True,
            inherited=False,
        ),
        Setting("output.append", bool, False, "Add to the output file", ("-a", "--append"), "--no-append"),
    ]


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_read=refuse_as_input)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check),
        Listener(TurnEnded, note_turn),
        Listener(SessionClosing, write_held),
    ]
