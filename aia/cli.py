"""The `aia` command: loads the plugins, reads the flags that they declare, and runs."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import os
import sys
from contextlib import suppress

import click

from aia.concurrency import threads_left
from aia.errors import AiaError
from aia.flags import COMPLETION_VARIABLE, config_file_in, parameters
from aia.interrupts import run_to_the_end
from aia.options import Action
from aia.run import run
from aia.screen import Screen
from aia.session import Session
from aia.terminal.console import Console
from aia.version import VERSION

_HELP = """Ask one model, or a crew of them.

\b
  aia "why is the sky blue?"        one answer
  git diff | aia "review this"      with piped text
  aia PROMPT_ID FILES...            with a prompt file
  aia --chat                        a conversation; /help lists its directives
"""


def main() -> None:
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (s or open(os.devnull, "w") for s in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    console, words = Console(sys.stdout, sys.stderr), sys.argv[1:]
    screen = Screen() if COMPLETION_VARIABLE in os.environ else console
    gc.disable()  # starting makes many objects and no garbage
    try:
        early = {"flags.debug": True} if {"-d", "--debug"} & set(words) else {}
        session = Session(settings=early, config_file=config_file_in(words), screen=screen)
    except AiaError as error:
        console.say(f"Error: {error}", "error")
        sys.exit(1)
    command = build_command(session, console)
    gc.freeze()
    gc.set_threshold(50_000)  # nor do the libraries that are still to load
    gc.enable()
    try:
        command.main(words, "aia", COMPLETION_VARIABLE, windows_expand_args=False)
    except OSError as error:  # click writes the help itself
        session.report(error)
        os._exit(1)  # or Python complains as it flushes the rest


def build_command(session: Session, console: Console) -> click.Command:
    actions: list[tuple[Action, str]] = []

    def start(arguments: tuple[str, ...], **_: object) -> None:
        if not session.settings["flags.debug"]:
            logging.getLogger().addHandler(logging.NullHandler())  # or libraries print their warnings
        if actions and actions[-1][0].metavar.startswith("["):
            action, value = actions.pop()
            actions.append((action, " ".join([value, *arguments]).strip()))
        sys.stdout = sys.stderr  # a plugin's or a tool's print must not land in a piped answer
        status = run_to_the_end(run(session, console, actions, arguments))
        if console.output_error:  # or Python complains as it flushes the rest
            os.dup2(os.open(os.devnull, os.O_WRONLY), console.out.fileno())
        if threads_left():  # Python can crash if it is torn down under one, above all in an import
            atexit._run_exitfuncs()
            with suppress(OSError):
                console.out.flush()
                sys.stderr.flush()
            os._exit(status)
        gc.freeze()  # or the interpreter's exit walks every object
        sys.exit(status)

    params = parameters(session, actions.append)
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    command = click.Command("aia", settings, start, params, _HELP)
    return click.version_option(VERSION, message="AIA v%(version)s")(command)
