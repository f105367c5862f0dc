"""The `aia` command: loads the plugins, reads the flags that they declare, and runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aia.base.errors import AiaError
from aia.base.version import VERSION
from aia.command import process
from aia.command.command_line import CommandLine, parse, refuse_files_named_like_flags
from aia.command.early_flags import early_settings
from aia.command.interrupts import run_to_the_end
from aia.command.run import run
from aia.command.unquoted_message import Words, unquoted_message
from aia.engine.session import Session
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
        early = early_settings(words, OWN_FLAGS)
        config_file = _config_file(early)
        debug = {"flags.debug": True} if early.get("flags.debug") else {}
        with process.naming_a_slow_plugin(lambda text: console.say(text, "notice")):
            session = Session(settings=debug, config_file=config_file, screen=console)
    except AiaError as error:
        console.say(f"Error: {error}", "error")
        sys.exit(1)
    line = read_flags(session, words, config_file)
    if line is None:
        sys.exit(_USAGE_ERROR)
    process.begin_work(debug=session.settings["flags.debug"])
    status = run_to_the_end(run(session, console, line))
    process.leave(status, console.out)


def config_file_in(words: Sequence[str]) -> Path | None:
    """The file that `-c` names, read before any plugin of the user's has loaded."""
    return _config_file(early_settings(words, OWN_FLAGS))


def read_flags(session: Session, words: Sequence[str], config_file: Path | None = None) -> CommandLine | None:
    """Applies the flags to a session that has read `config_file`. Reports a mistake, and gives `None`."""
    try:
        line = parse(session, words, OWN_FLAGS)
        if _config_file(line.settings) != config_file:
            raise AiaError("-c is read before the plugins load, so it cannot be joined to a plugin's flag.")
        line.settings.pop(_CONFIG_FILE.key, None)
        for key, value in line.settings.items():
            session.settings.set(key, value, "command line")
        _refuse_action_within_message(session, line)
    except AiaError as error:
        session.report(error)
        return None
    for action, value in line.actions:
        if action in (_SHORT_HELP, _HELP, _VERSION):  # whatever else is asked
            return CommandLine({}, [(action, value)], Words())
    return line


def _config_file(settings: Mapping[str, Any]) -> Path | None:
    path: Path | None = _CONFIG_FILE.convert(settings.get(_CONFIG_FILE.key))
    return path


def _refuse_action_within_message(session: Session, line: CommandLine) -> None:
    """Raises for an action's flag among plain words, as in `aia what does ls -h mean`."""
    late = set(line.arguments.flags_after_first)
    # An action that takes words judges them itself.
    if any(late.intersection(action.flags) and not action.arguments for action, _ in line.actions):
        unquoted_message(session, line.arguments)


def _short_help(session: Session, _: str) -> str:
    from aia.command.help import short_help

    return short_help(session, OWN_FLAGS)


def _help(session: Session, _: str) -> str:
    from aia.command.help import full_help

    return full_help(session, OWN_FLAGS)


def _completion_script(session: Session, shell: str) -> str:
    from aia.command.completion import script

    return script(shell, COMPLETION_VARIABLE)


_CONFIG_FILE = Setting(
    "config_file", Path, None, "Use FILE, not aia.yml and AIA_*", ("-c", "--config-file"), metavar="FILE"
)
_SHORT_HELP = Action(("-h",), "Show the flags of daily use", _short_help)
_HELP = Action(("--help",), "Show every flag and mode", _help)
_VERSION = Action(("--version",), "Show the version", lambda *_: f"AIA v{VERSION}")
_COMPLETION = Action(
    ("--completion",), "Print the completion script for bash, zsh or fish", _completion_script, "SHELL"
)
OWN_FLAGS = (_CONFIG_FILE, _COMPLETION, _VERSION, _SHORT_HELP, _HELP)
