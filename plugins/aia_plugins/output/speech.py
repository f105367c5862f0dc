"""Reading aloud: /say and --speak."""

from __future__ import annotations

import asyncio
import os
import re
import sys

from aia import (
    AiaError,
    Directive,
    Listener,
    Session,
    Setting,
    TurnEnded,
    code_blocks,
    hookimpl,
    process_group,
    shorten,
)


def _words(line: str) -> list[str]:
    import shlex

    return shlex.split(line)


def _command_line(line: str) -> str:
    if not _words(line):
        raise ValueError("expected a command")
    return line


async def speak(session: Session, text: str) -> None:
    """The text goes to the command's standard input, where it is neither an option nor shell code."""
    line, voice = session.settings["audio.speak_command"], session.settings["audio.voice"]
    program, *options = _words(line or ("say" if sys.platform == "darwin" else "espeak-ng"))
    # Both `say` and `espeak-ng` take what stands in double brackets for an instruction.
    words = re.sub(r"\[(?=\[)", "[ ", session.secrets.redact(text))
    group = process_group(
        [os.path.expanduser(program), *options, *(("-v", voice) if voice else ())],
        f"the speak command {program}",
        hint="Install it, or set --speak-command.",
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        cwd=session.settings.path("audio.speak_command", "."),
    )
    async with group as process:
        with session.screen.activity("Speaking") as activity:
            activity.show("Ctrl+C stops")
            _, errors = await process.communicate(words.encode(errors="replace") + b"\n")
    if process.returncode:
        cause = shorten(errors.decode(errors="replace"), 200) or f"status {process.returncode}"
        raise AiaError(f"The speak command {program} failed: {cause}")


def _for_the_ear(markdown: str) -> str:
    """Without code blocks, addresses of links, and marks that a voice would spell out."""
    prose = []
    position = 0
    for block in code_blocks(markdown):
        prose.append(markdown[position : block.start])
        position = block.end
    text = "Code block.".join([*prose, markdown[position:]])
    text = re.sub(r"\[([^][\n]+)\]\([^()\s]+\)", r"\1", text)
    return re.sub(r"(?m)^ *+(?:#++|[>*-]) +|`|(?<!\S)\*{1,3}(?=\w)|(?<=\S)\*{1,3}(?!\w)", "", text)


async def say(session: Session, text: str) -> None:
    if not text:
        raise AiaError("/say needs the text to speak.")
    await speak(session, text)


async def speak_answer(session: Session, event: TurnEnded) -> None:
    if session.settings["flags.speak"] and event.turn.text and not event.turn.cancelled:
        await speak(session, _for_the_ear(event.turn.text))


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "flags.speak",
            bool,
            False,
            "Read every answer aloud",
            ("--speak",),
            "--no-speak",
            inherited=False,
            incidental=True,
        ),
        Setting(
            "audio.voice",
            str,
            None,
            "The speak command's voice",
            ("--voice",),
            metavar="NAME",
            incidental=True,
        ),
        Setting(
            "audio.speak_command",
            str,
            None,
            "A command that speaks its standard input; by default say on macOS, and espeak-ng elsewhere",
            ("--speak-command",),
            metavar="COMMAND",
            parse=_command_line,
            incidental=True,
        ),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("say", "Speak the text aloud", say, usage="TEXT")]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, speak_answer)]
