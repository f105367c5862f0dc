"""The `aia` command: loads the plugins, reads the flags that they declare, and runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from aia.base.errors import AiaError
from aia.base.version import VERSION
from aia.command import process
from aia.command.interrupts import run_to_the_end
from aia.command.run import run
from aia.engine.session import Session
from aia.kit.flags import CommandLine, parse, refuse_files_named_like_flags
from aia.spec.options import Action, Setting
from aia.spec.screen import Screen
from aia.terminal.console import Console

COMPLETION_VARIABLE = "_AIA_COMPLETE"
_USAGE_ERROR = 2


def main() -> None:
    process.prepare()
    words = sys.argv[1:]
    if COMPLETION_VARIABLE in os.environ:
        from aia.command.completion import complete

        process.leave(complete(Session(screen=Screen()), OWN_FLAGS, COMPLETION_VARIABLE), sys.stdout)
    console = Console(process.take_standard_output(), sys.stderr)
    try:
        refuse_files_named_like_flags(words)  # before `-c` loads anything
        early = {"flags.debug": True} if {"-d", "--debug"} & set(words) else {}
        config_file = _config_file_in(words)
        with process.naming_a_slow_plugin(lambda text: console.say(text, "notice")):
            session = Session(settings=early, config_file=config_file, screen=console)
    except AiaError as error:
        console.say(f"Error: {error}", "error")
        sys.exit(1)
    line = read_flags(session, words)
    if line is None:
        sys.exit(_USAGE_ERROR)
    process.begin_work(debug=session.settings["flags.debug"])
    status = run_to_the_end(run(session, console, line))
    process.leave(status, console.out)


def read_flags(session: Session, words: Sequence[str]) -> CommandLine | None:
    """Sets what the flags set. A mistake is reported, and gives `None`."""
    try:
        line = parse(session, words, OWN_FLAGS)
        line.settings.pop(_CONFIG_FILE.key, None)
        for key, value in line.settings.items():
            session.settings.set(key, value, "command line")
    except AiaError as error:
        session.report(error)
        return None
    for action, value in line.actions:
        if action in (_HELP, _VERSION):  # whatever else is asked
            return CommandLine({}, [(action, value)], [])
    return line


def _config_file_in(words: Sequence[str]) -> Path | None:
    """The value of `-c`. It is needed before the other flags exist, since it says which plugins there are."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--":
            break
        if word in _CONFIG_FILE.flags:
            name = following
        elif word.startswith("--config-file="):
            name = word.partition("=")[2]
        elif word.startswith("-c") and len(word.split()) == 1:
            name = word[2:]
        else:
            continue
        return Path(os.path.expanduser(name)) if name else None
    return None


def _help(session: Session, _: str) -> str:
    from aia.command.help import help_text

    return help_text(session, OWN_FLAGS)


def _completion_script(session: Session, shell: str) -> str:
    from aia.command.completion import script

    return script(shell, COMPLETION_VARIABLE)


_CONFIG_FILE = Setting(
    "config_file", Path, None, "Use FILE, not aia.yml and AIA_*", ("-c", "--config-file"), metavar="FILE"
)
_HELP = Action(("-h", "--help"), "Show this help", _help)
_VERSION = Action(("--version",), "Show the version", lambda *_: f"AIA v{VERSION}")
_COMPLETION = Action(
    ("--completion",), "Print the completion script for bash, zsh or fish", _completion_script, "SHELL"
)
OWN_FLAGS = (_CONFIG_FILE, _COMPLETION, _VERSION, _HELP)
