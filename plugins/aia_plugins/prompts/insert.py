"""Files, the clipboard, images and PDFs, brought into the conversation as they are."""

from __future__ import annotations

import os
from pathlib import Path

from aia import (
    AiaError,
    Attachment,
    Directive,
    Listener,
    Session,
    TemplateHelper,
    TurnEnded,
    as_material,
    hookimpl,
    in_thread,
)


def matches(folder: Path, arguments: tuple[object, ...]) -> list[tuple[str, bool]]:
    """Each file's name, and whether a pattern found it. Quotes work as in a shell, but are never needed."""
    import glob
    import shlex

    def exists(name: str) -> bool:
        return os.path.lexists(folder / os.path.expanduser(name))

    found: dict[str, bool] = {}
    for text in filter(None, map(str, arguments)):
        try:
            words = [text] if exists(text) else shlex.split(text)
        except ValueError:
            words = [text]
        if not any(exists(word) or glob.escape(word) != word for word in words):
            words = words if len(words) == 1 else [text]  # One missing file with spaces in its name.
        for word in words:
            name = os.path.expanduser(word)
            if exists(word) or glob.escape(word) == word:
                found[name] = False
                continue
            files = [
                file
                for file in glob.iglob(name, root_dir=folder, recursive=True)
                if (folder / file).is_file()
            ]
            if not files:
                raise AiaError(f"No file matches {word}.")
            found = found | dict.fromkeys(sorted(files), True) | found
    return list(found.items())


def insert(session: Session, folder: Path, *names: object) -> str:
    files = matches(folder, names)
    if not files:
        raise AiaError("Usage: /insert FILE...")
    parts, size = [], 0
    for name, by_pattern in files:
        data = session.inputs.data(folder / name)
        shown = os.fsencode(name).decode(errors="replace")
        try:
            material = as_material(data, shown)
            if material.attachments:
                raise AiaError(f"{shown} is an image or a PDF. Use /attach for it.")
        except AiaError as error:
            if not by_pattern:
                raise
            session.warn(f"Left out: {error}")
            continue
        size += len(data)
        session.inputs.check_size(size, "The text of these files")
        if len(files) == 1 and not by_pattern:
            return material.text
        parts.append(f"File: {shown}\n" + material.text.removesuffix("\n"))
    if not parts:
        raise AiaError("None of those files is text.")
    return "\n\n".join(parts)


async def insert_typed(session: Session, args: str) -> str:
    text = insert(session, Path(), args)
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


def attach(session: Session, folder: Path, *names: object) -> str:
    attachments: list[Attachment] = []
    for name, _ in matches(folder, names):
        data = session.inputs.data(folder / name)
        try:
            (attachment,) = as_material(data, os.fsencode(name).decode(errors="replace")).attachments
        except (AiaError, ValueError):
            raise AiaError(f"{name} is no PNG, JPEG, GIF, WebP or PDF. For text, use /insert.") from None
        attachments.append(attachment)
        session.inputs.check_size(sum(len(each.data) for each in attachments), "The sum of these files")
    session.attachments = tuple(dict.fromkeys([*session.attachments, *attachments]))
    return ""


async def attach_typed(session: Session, args: str) -> None:
    if args == "--clear":
        session.attachments = ()
    else:
        attach(session, Path(), args)
    names = ", ".join(attachment.name for attachment in session.attachments)
    session.show(f"Attached to your next message: {names}" if names else "Nothing is attached.")


def mention_leftovers(session: Session, event: TurnEnded) -> None:
    """After a failed turn they would otherwise go with the next message unannounced."""
    if session.attachments and not event.turn.messages and session.conversing:
        names = ", ".join(attachment.name for attachment in session.attachments)
        session.notice(f"Still attached: {names}. /attach --clear drops that.")


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("insert", "Add the raw text of files; globs work", insert_typed, ("read",), "FILE..."),
        Directive("paste", "Add the clipboard's text", paste, ("clipboard",)),
        Directive(
            "attach", "Send images or PDFs with the next message", attach_typed, usage="FILE... | --clear"
        ),
    ]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [
        TemplateHelper("insert", "The raw text of files; globs work", insert),
        TemplateHelper("paste", "The clipboard's text", paste),
        TemplateHelper("attach", "Sends images or PDFs with the prompt", attach),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, mention_leftovers)]
