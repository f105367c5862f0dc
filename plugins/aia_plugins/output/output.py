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
    Message,
    Refused,
    Rewound,
    Session,
    SessionClosing,
    SessionStarted,
    Setting,
    Transcript,
    Turn,
    TurnEnded,
    TurnStarted,
    hookimpl,
    unabridged,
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
        self.resumed: Transcript = ()
        """The conversation of earlier runs."""
        self.logs: set[Path] = set()
        """Files that hold its record, which even a one-shot run adds to."""


def _record(session: Session) -> _Record:
    return session.state("output", _Record)


def _identity(file: Path | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def refuse_as_input(session: Session, path: Path | int) -> None:
    identity = _identity(path)
    if output := session.settings["output.file"]:
        _refuse_among(output, {identity})
    _record(session).read.add(identity)


def _refuse_among(output: Path, inputs: set[tuple[int, int] | None]) -> None:
    if (identity := _identity(output)) and identity in inputs:
        raise Refused(f"{output} cannot be both an input and the output file.")


def check(session: Session, _: SessionStarted) -> None:
    path = session.settings["output.file"]
    if not path and session.root is not session:
        return
    refuse_as_input(session, 0)
    refuse_as_input(session, session.settings.file)
    if path and (
        os.path.isdir(path) or not os.access(path if os.path.exists(path) else path.parent, os.W_OK)
    ):
        cause = "it is a folder" if os.path.isdir(path) else "its folder is missing, or it is not writable"
        raise AiaError(f"Cannot write the output file {path}: {cause}.")


def keep_going(session: Session, _: TurnStarted) -> None:
    if session.settings["output.file"]:
        session.outlives_reader = True  # as in `aia -o full.md ... | head -1`


def note_turn(session: Session, event: TurnEnded) -> None:
    path = session.settings["output.file"]
    turn = event.turn
    if not path or not turn.text:
        return
    record = _record(session)
    is_first = path not in record.begun and path not in record.held
    try:
        if is_first:
            _refuse_among(path, record.read)
    except Refused as refusal:
        session.report(refusal)
        return
    earlier = record.resumed if is_first else ()
    is_chat = session.conversing or session.settings["flags.chat"]
    present = _text_in(path) if earlier and not _told_to_replace(session) else ""
    if _is_log(present):
        record.begun.add(path)
        record.logs.add(path)
        earlier = ()
    elif not is_chat and _is_prose(turn) and _holds_an_answer(present, earlier):
        record.begun.add(path)
        record.held[path] = [""]  # for a blank line
        if not session.settings["output.append"]:
            session.notice(
                f"{path} holds an earlier answer, so this one follows it. --no-append replaces it."
            )
    if is_chat or path in record.logs:
        answers = [f"{answer.label}\n{answer.text}".strip() for answer in turn.answers if answer.text]
        _write(session, path, session.secrets.redact(_log_of(earlier) + _entry(turn.prompt, answers)))
    else:
        record.held.setdefault(path, []).append(turn.text.removesuffix("\n") + "\n")


def note_resumed(session: Session, event: Rewound) -> None:
    if event.reason == "resume":
        _record(session).resumed = session.transcript


def _entry(question: str, answers: list[str]) -> str:
    return f"You: {question.rstrip()}\n\nAI: " + "\n\n".join(answers) + "\n\n"


def _told_to_replace(session: Session) -> bool:
    settings = session.settings
    return settings.source("output.append") == "command line" and not settings["output.append"]


def _text_in(path: Path) -> str:
    with suppress(OSError):
        return path.read_bytes().decode(errors="replace") if path.is_file() else ""
    return ""


def _is_log(text: str) -> bool:
    """Whether it is the record of a chat."""
    return "\nYou: " in f"\n{text}" and "\n\nAI: " in text


def _is_prose(turn: Turn) -> bool:
    """Code or data would be spoilt by following its earlier version."""
    return turn.schema is None and turn.shape is str


def _holds_an_answer(text: str, transcript: Transcript) -> bool:
    """One line is enough, since the user may have edited the file."""
    lines = {line.strip() for line in text.splitlines() if any(map(str.isalnum, line))}
    answers = (message.text for message in unabridged(transcript) if message.role == "assistant")
    return any(line.strip() in lines for answer in answers for line in answer.splitlines())


def _log_of(transcript: Transcript) -> str:
    turns: list[tuple[str, list[Message]]] = []
    for message in unabridged(transcript):
        if message.role == "user" and message.aside in ("", "steering"):
            turns.append((message.text, []))
        elif turns and message.role == "assistant" and message.text.strip():
            turns[-1][1].append(message)
    return "".join(_entry(question, _labelled(answers)) for question, answers in turns if answers)


def _labelled(answers: list[Message]) -> list[str]:
    if len({answer.robot for answer in answers}) == 1:
        return [answer.text.strip() for answer in answers]
    return [f"**{answer.robot} [{answer.model}]**:\n{answer.text.strip()}" for answer in answers]


def write_held(session: Session, _: SessionClosing) -> None:
    incomplete = bool(session.last_turn and session.last_turn.error)
    for path, answers in _record(session).held.items():
        if (session.failed or incomplete) and os.path.exists(path):
            session.notice(f"The run failed, so {path} is left as it was.")
            continue
        try:
            _write(session, path, "\n".join(answers))
        except AiaError as error:
            session.report(error)
            continue
        if incomplete:
            session.notice(f"The run failed, so {path} holds only what came before that.")


def _write(session: Session, path: Path, text: str) -> None:
    begun = _record(session).begun
    data = text.encode(errors="replace")
    try:
        if session.settings["output.append"] or path in begun or not path.is_file():
            with path.open("ab") as file:
                file.write(data)
        else:
            write_whole(path.resolve(), data, stat.S_IMODE(path.stat().st_mode))
    except OSError as error:
        raise AiaError(f"Cannot write the output file {path}: {error.strerror}.") from None
    begun.add(path)


def _unless_standard_output(path: Path | None) -> Path | None:
    """The answer goes there anyway."""
    return None if str(path) in ("-", "/dev/stdout") else path


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "output.file",
            Path,
            None,
            "Also write the answer, or the chat, to FILE (by default temp.md)",
            ("-o", "--output"),
            "--no-output",
            "[FILE]",
            implied="temp.md",
            parse=_unless_standard_output,
            in_working_folder=True,
            inherited=False,
            incidental=True,
        ),
        Setting(
            "output.append",
            bool,
            False,
            "Add to the output file",
            ("-a", "--append"),
            "--no-append",
            incidental=True,
        ),
    ]


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_read=refuse_as_input)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check),
        Listener(Rewound, note_resumed),
        Listener(TurnStarted, keep_going),
        Listener(TurnEnded, note_turn),
        Listener(SessionClosing, write_held),
    ]
