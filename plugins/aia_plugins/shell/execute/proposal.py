"""Gets a command from the chief, and does with it what the user says."""

from __future__ import annotations

import asyncio
import json
import os
import platform
import re
from contextlib import suppress

from aia import (
    AiaError,
    Material,
    Message,
    Robot,
    Session,
    code_blocks,
    in_thread,
    printable,
    tagged,
    terminal_path,
    user_shell,
)

_NO_COMMAND = "NO COMMAND:"
_PROPOSE = f"""You write one command for the {{shell}} shell on {{system}}. It will run in the user's folder.
Reply with the command alone, in one code block, with no explanation.
Join several steps as that shell does. Use the programs that come with that system.
If no command can do what is asked, reply "{_NO_COMMAND}" and the reason."""
_EXPLAIN = """You explain a command for the {shell} shell on {system}, briefly and part by part.
Say first if it deletes or changes anything."""
_ONCE_MORE = "Reply with the one command alone, between ``` lines."
_QUESTION = "[r]un, [e]dit, e[x]plain, [c]opy or [Q]uit? "
_CHOICES = {"r": "run", "e": "edit", "x": "explain", "c": "copy", "q": "quit", "n": "quit", "": "quit"}


async def propose(session: Session, wish: str, piped: Material, *, as_json: bool = False) -> int:
    """Returns the command's exit status if it is run, and otherwise 0."""
    if not wish.strip():
        raise AiaError('Say what the command should do, as in: aia -e "find the big files"')
    await session.start()
    await session.check_crew()
    command = await _command_for(session, wish, piped)
    if as_json:
        session.screen.write(json.dumps({"command": command}))
        return 0
    if not (session.screen.can_ask and session.screen.out_width):
        session.screen.write(command)
        return 0
    while True:
        match await _choice(session, command):
            case "run":
                return await _run(session, command)
            case "edit":
                command = (await session.screen.edit(command) or "").strip() or command
            case "explain":
                session.screen.write_markdown(await _robot(session, _EXPLAIN).ask(command))
            case "copy":
                if await _copied(session, command):
                    return 0
            case _:
                return 0


def _robot(session: Session, brief: str) -> Robot:
    """The chief without tools, so that nothing runs before the user has seen it."""
    system = platform.system().replace("Darwin", "macOS")
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    instructions = brief.format(shell=os.path.basename(user_shell()), system=system)
    return session.robot(session.crew[0]._replace(instructions=instructions)).but(tools=())


async def _command_for(session: Session, wish: str, piped: Material) -> str:
    if piped.text.strip():
        wish = f"{tagged('input', piped.text)}\n\n{wish}"
    robot = _robot(session, _PROPOSE).but(attachments=piped.attachments)
    reply = await robot.ask(wish)
    if not (_command_in(reply) or _NO_COMMAND in reply):
        exchange = (Message("user", wish, piped.attachments), robot.message(reply))
        reply = await robot.but(history=(*robot.history, *exchange), attachments=()).ask(_ONCE_MORE)
    if _NO_COMMAND in reply:
        raise AiaError(f"The model has no command for that. {reply.rpartition(_NO_COMMAND)[2].strip()}")
    if not (command := _command_in(reply)):
        raise AiaError(f"The model's reply is not one whole command:\n{reply.strip()}")
    if printable(command) != command:  # what the user sees must be what runs
        raise AiaError(f"The model's command holds control characters: {command!r}")
    session.refuse_placeholder(command, "The command")
    return command


def _command_in(reply: str) -> str:
    """Its one code block, or its one line if that is no sentence. Prose must never reach a shell."""
    if blocks := list(code_blocks(reply)):
        return blocks[0].code.strip() if len(blocks) == 1 and blocks[0].closed else ""
    line = reply.strip()
    if "\n" in line or re.match(r"[A-Z][a-z'’]*[ ,.!:]", line):
        return ""
    in_backticks = re.fullmatch(r"`([^`]+)`", line)  # a shell would go on to run its output
    return in_backticks[1] if in_backticks else line


async def _choice(session: Session, command: str) -> str:
    while True:
        typed = (await session.screen.ask(f"\n{command}\n\n{_QUESTION}") or "").strip().lower()
        if (choice := _CHOICES.get(typed, typed)) in _CHOICES.values():
            return choice


async def _run(session: Session, command: str) -> int:
    """The command has the terminal to itself, as if it had been typed."""
    with session.screen.released(), open(terminal_path(), "rb", buffering=0) as keyboard:
        try:
            process = await asyncio.create_subprocess_exec(user_shell(), "-c", command, stdin=keyboard)
        except OSError as error:
            raise AiaError(f"Cannot run your shell, {user_shell()}: {error.strerror}.") from None
        try:
            status = await process.wait()
        except asyncio.CancelledError:  # Ctrl+C has reached the command too, which decides what it means
            status = await process.wait()
    return status if status >= 0 else 128 - status


async def _copied(session: Session, command: str) -> bool:
    import pyperclip

    try:
        await in_thread(pyperclip.copy, command)
    except pyperclip.PyperclipException:
        session.warn("There is no clipboard here. On Linux, install wl-clipboard or xclip.")
        return False
    session.notice("Copied.")
    return True
