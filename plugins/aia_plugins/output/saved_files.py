"""Saves the files that models and tools make, such as images, and says where they are."""

from __future__ import annotations

import re
from pathlib import Path

from aia import (
    AiaError,
    Attachment,
    Event,
    FileSaver,
    Listener,
    Service,
    Session,
    Setting,
    Turn,
    TurnEnded,
    data_dir,
    hookimpl,
    start_of_paths,
    write_whole,
)

_MEDIA = ("image/", "audio/", "video/", "application/pdf")


class Saver:
    def save(self, turn: Turn) -> list[Path]:
        settings = turn.session.settings
        messages = [message for answer in turn.answers for message in answer.messages]
        if not turn.session.root.settings["flags.save"] and settings.source("output.files_dir") == "default":
            # --no-save keeps no tool's file, such as a screenshot. A model's file is its answer.
            messages = [message for message in messages if message.role == "assistant"]
        made = dict.fromkeys(file for message in messages for file in message.attachments)
        return [
            _save(start_of_paths(turn.session) / (settings["output.files_dir"] or ""), file) for file in made
        ]


def announce(session: Session, event: TurnEnded) -> None:
    try:
        for path in Saver().save(event.turn):
            session.notice(f"Saved {path}")
    except AiaError as error:
        session.report(error)


def erase(session: Session, event: Event) -> None:
    """A deleted chat's files go with it. One that the user edited, or had saved elsewhere, is theirs."""
    for data in event.data["files"]:
        for path in _own_folder().glob(f"*-{_digest(data)}*"):
            try:
                if path.read_bytes() == data:
                    path.unlink()
                    session.notice(f"Erased {path}")
            except OSError as error:
                session.report(AiaError(f"Cannot erase {path}: {error.strerror}."))


def _own_folder() -> Path:
    return data_dir() / "files"


def _digest(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()[:10]


def _save(folder: Path, file: Attachment) -> Path:
    """The name holds a hash of the content, so a file is saved once, and takes no other's place."""
    import mimetypes

    stem = re.sub(r"[^\w-]+", "-", Path(file.name).stem)[:40].strip("-") or "file"
    name = f"{stem}-{_digest(file.data)}"
    # The name that a model gave could make it a program or a plugin.
    suffix = (file.media_type.startswith(_MEDIA) and mimetypes.guess_extension(file.media_type)) or ".bin"
    path = folder / f"{name}{suffix}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        copies = 1
        while path.exists() and path.read_bytes() != file.data:  # the user has edited it
            copies += 1
            path = folder / f"{name}-{copies}{suffix}"
        if not path.exists():
            write_whole(path, file.data)
    except OSError as error:
        raise AiaError(f"Cannot save {path}: {error.strerror}. --files-dir names another folder.") from None
    return path


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "output.files_dir",
            Path,
            _own_folder,
            "Where images and other files from models and tools are saved",
            ("--files-dir",),
            metavar="DIR",
            incidental=True,
        )
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, announce), Listener("chat.deleted", erase)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(FileSaver, Saver())]
