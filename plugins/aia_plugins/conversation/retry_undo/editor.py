"""/edit: a message written in the user's editor."""

from __future__ import annotations

import asyncio
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from aia import AiaError, Expander, Line, Session, decode, terminal_path


async def edit(session: Session, start: str) -> None:
    unsent: list[str] = session.state("retry_undo.draft", list)
    saved = await _edited(session, start or "".join(unsent))
    unsent[:] = [saved.decode("utf-8-sig", errors="replace").strip()]
    try:
        text = decode(saved, "The message").strip()
        expander = session.service(Expander)
        prompt = await expander.expand_line(session, Line(text)) if expander else text
    except AiaError as error:
        raise AiaError(f"{error} /edit opens the message again.") from error
    unsent.clear()
    if not prompt.strip():
        return session.notice("The message is empty, so nothing is sent.")
    session.show(text)
    await session.send(prompt, written=text)


async def _edited(session: Session, text: str) -> bytes:
    import tempfile

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not session.interactive:
        raise AiaError("/edit needs a terminal, or a command in $EDITOR that needs none.")
    with tempfile.TemporaryDirectory(prefix="aia-") as folder:
        draft = Path(folder, "message.md")
        draft.write_text(text and text + "\n", encoding="utf-8", errors="replace")
        with session.screen.released():
            status = await _run(editor or "vi", draft, on_terminal=session.interactive)
        if status:
            cause = "was not found; set $EDITOR" if status == 127 else f"ended with status {status}"
            raise AiaError(f"The editor ({editor or 'vi'}) {cause}. Nothing is sent.")
        return session.inputs.data(draft)


async def _run(editor: str, file: Path, *, on_terminal: bool) -> int:
    with ExitStack() as stack:
        terminal = asyncio.subprocess.DEVNULL
        if on_terminal:  # standard input and output may be pipes
            with suppress(OSError):
                terminal = stack.enter_context(open(terminal_path(), "r+b", buffering=0)).fileno()
        # As git does: the variable is a shell line, such as `code --wait`, and the file is an argument.
        process = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", f'exec {editor} "$@"', "sh", file, stdin=terminal, stdout=terminal
        )
        try:
            return await process.wait()
        finally:
            if process.returncode is None:
                process.terminate()
