"""Files, the clipboard, images and PDFs, brought into the conversation as they are."""

from __future__ import annotations

import os
from pathlib import Path

import aia
from aia import (
    AiaError,
    Attachment,
    Directive,
    Listener,
    Material,
    Session,
    TemplateHelper,
    TurnEnded,
    hookimpl,
    in_thread,
    start_of_paths,
)


def _names(folder: Path, arguments: tuple[object, ...]) -> list[str]:
    """The files, folders and globs in the arguments. Quotes work as in a shell, but are never needed."""
    import shlex

    def exists(name: str) -> bool:
        return os.path.lexists(folder / os.path.expanduser(name))

    names: list[str] = []
    for text in filter(None, map(str, arguments)):
        try:
            words = [text] if exists(text) else shlex.split(text)
        except ValueError:
            words = [text]
        if len(words) > 1 and not any(exists(word) or _is_glob(folder, word) for word in words):
            words = [text]  # one missing file with spaces in its name
        names += map(os.path.expanduser, words)
    return names


def _is_glob(folder: Path, name: str) -> bool:
    return any(sign in name for sign in "*?[") and not os.path.lexists(folder / name)


async def insert(session: Session, folder: Path, *arguments: object) -> str:
    names = _names(folder, arguments)
    if not names:
        raise AiaError("Usage: /insert FILE...")
    first = names[0]
    if len(names) > 1 or _is_glob(folder, first) or os.path.isdir(folder / first):
        return await aia.texts_of(session, folder, names)
    return await in_thread(aia.text_of, session, folder / first, first)


async def insert_typed(session: Session, args: str) -> str:
    text = await insert(session, start_of_paths(session), args)
    if not text.strip():
        session.notice(f"{args} is empty, so nothing is sent.")
    return text


async def paste(session: Session, folder: object = None) -> str:
    import pyperclip

    try:
        text: str = await in_thread(pyperclip.paste)
    except pyperclip.PyperclipException:
        raise AiaError("There is no clipboard here. On Linux, install wl-clipboard or xclip.") from None
    except UnicodeDecodeError:
        raise AiaError("The clipboard holds no text. Save an image as a file, and /attach it.") from None
    if not text.strip():
        raise AiaError("The clipboard holds no text.")
    session.inputs.check_size(len(text.encode()), "The clipboard")
    return text


def _files_to_attach(session: Session, folder: Path, name: str) -> list[str]:
    if not _is_glob(folder, name):
        return [name]
    listing = aia.list_files(folder, name, look_inside=False)
    if not listing.files:
        raise AiaError(f"No file matches {name}. {listing.notice}".strip())
    if listing.notice:
        session.notice(listing.notice)
    return listing.files


def attach(session: Session, folder: Path, *arguments: object) -> str:
    names = [file for name in _names(folder, arguments) for file in _files_to_attach(session, folder, name)]
    attachments: list[Attachment] = []
    for name in names:
        data = session.inputs.data(folder / name)
        try:
            found = session.inputs.read(data, os.fsencode(name).decode(errors="replace")).attachments
        except AiaError:
            found = ()
        if not found:
            raise AiaError(f"{name} is no PNG, JPEG, GIF, WebP or PDF. For text, use /insert.")
        attachments += found
        session.inputs.check_size(sum(len(each.data) for each in attachments), "The sum of these files")
    session.attach(Material("", tuple(attachments)))
    return ""


async def attach_typed(session: Session, args: str) -> None:
    if args == "--clear":
        session.attachments = ()
    else:
        attach(session, start_of_paths(session), args)
    names = ", ".join(attachment.name for attachment in session.attachments)
    session.show(f"Attached to your next message: {names}" if names else "Nothing is attached.")


def mention_leftovers(session: Session, event: TurnEnded) -> None:
    """Says which attachments a failed turn has left, since they go with the next message."""
    if session.attachments and not event.turn.messages and session.conversing:
        names = ", ".join(attachment.name for attachment in session.attachments)
        session.notice(f"Still attached: {names}. /attach --clear drops that.")


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("insert", "Add the text of files, folders or globs", insert_typed, ("read",), "FILE..."),
        Directive("paste", "Add the clipboard's text", paste, ("clipboard",), bare=True),
        Directive(
            "attach", "Send images or PDFs with the next message", attach_typed, usage="FILE... | --clear"
        ),
    ]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [
        TemplateHelper("insert", "The text of files, folders or globs", insert),
        TemplateHelper("paste", "The clipboard's text", paste),
        TemplateHelper("attach", "Sends images or PDFs with the prompt", attach),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, mention_leftovers)]
