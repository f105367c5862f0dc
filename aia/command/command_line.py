"""Reading a command line: click parses it, and this says what it asks for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from aia.base.errors import AiaError, did_you_mean
from aia.base.text import shorten
from aia.command.parameters import WORDS, Command, Declaration, declarations, flags_of, mentioned
from aia.command.unquoted_message import Words
from aia.spec.options import Action, Setting

if TYPE_CHECKING:
    from aia.engine.session import Session

_TEXT = "\0"
"""Put before text that click would take for a flag. No word of a command line can hold it."""


class CommandLine(NamedTuple):
    """What a list of words asks for."""

    settings: dict[str, Any]
    """Unchecked values, by key."""
    actions: list[tuple[Action, str]]
    arguments: Words


def settings_from_flags(session: Session, words: Sequence[str]) -> dict[str, Any]:
    """The settings that flags such as `["-m", "gpt", "--consensus"]` stand for, for `Session.child`."""
    line = parse(session, words)
    for word in [*(action.flags[-1] for action, _ in line.actions), *line.arguments]:
        raise AiaError(f"'{shorten(word)}' is not the flag of a setting.")
    return line.settings


def parse(session: Session, words: Sequence[str], own: Sequence[Declaration] = ()) -> CommandLine:
    """Reads a command line. `own` has the caller's flags, which come before any plugin's."""
    refuse_files_named_like_flags(words)
    actions = session.registry.all(Action)
    named = {word.partition("=")[0] for word in _before_dashes(words)}
    chosen = [action for action in actions if named.intersection(action.flags)]
    known = [*own, *declarations(session, with_options_of=chosen)]
    command = Command(mentioned(known, words))
    try:
        return read(command, words)
    except click.NoSuchOption as error:
        raise _unknown_flag(error.option_name, known, actions) from None
    except click.BadOptionUsage as error:
        raise _misused_flag(error.option_name, command) from None


def read(command: Command, words: Sequence[str], *, lenient: bool = False) -> CommandLine:
    """What the words ask of this command. Raises click's errors; if `lenient`, none for an unknown flag."""
    marked = [_with_text_marked(word, command) for word in words]
    values = command.make_context("aia", [*marked], ignore_unknown_options=lenient).params
    arguments = Words(word.replace(_TEXT, "") for word in values.pop(WORDS) or ())
    if len(arguments) > 1 and not lenient:
        arguments.flags_after_first = _flags_after_first_argument(command, marked)
    line = CommandLine({}, [], arguments)
    options = {option.name: option for option in reversed(command.flags.values())}
    for name, uses in values.items():
        for value in uses or ():
            if value in command.flags and not lenient:  # as in `--system-prompt --json`
                raise click.BadOptionUsage(options[name].opts[-1], "")
            _note(line, options[name].declared, value)
    return line


def refuse_files_named_like_flags(words: Sequence[str]) -> None:
    """`aia *` must not take its flags from a stranger's file names."""
    words = _before_dashes(words)
    if len(words) == 1 and words[0].removeprefix("--").isalpha():  # a stray file must not block `--help`
        return
    for word in words:
        may_be_flag = (word.startswith("--") and "=" in word) or (_has_dash(word) and not _is_sentence(word))
        if may_be_flag and os.path.lexists(word):
            raise AiaError(
                f"{shorten(word)} is a flag, and also a file here. "
                "To send files, put -- before them. To use the flag, rename the file."
            )


def _before_dashes(words: Sequence[str]) -> list[str]:
    return list(takewhile(lambda word: word != "--", words))


def _has_dash(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _is_sentence(word: str) -> bool:
    return len(word.split(maxsplit=1)) > 1


def _with_text_marked(word: str, command: Command) -> str:
    """A sentence is text whatever it starts with, and so is the value in `--flag=value`."""
    flag, sign, value = word.partition("=")
    if sign and flag.startswith("--") and flag in command.flags:
        return f"{flag}={_TEXT}{value}"
    return _TEXT + word if _has_dash(word) and _is_sentence(word) else word


def _flags_after_first_argument(command: Command, words: Sequence[str]) -> list[str]:
    context = command.make_context("aia", [*words], allow_interspersed_args=False, resilient_parsing=True)
    rest = context.params[WORDS] or ()
    if "--" in words[: len(words) - len(rest)]:
        return []
    return [word.partition("=")[0] for word in _before_dashes(rest) if _has_dash(word)]


def _note(line: CommandLine, declared: Declaration, value: str | bool) -> None:
    """Adds one use of a flag to the line."""
    if isinstance(value, str):
        value = value.replace(_TEXT, "")
    if isinstance(declared, Action):
        line.actions.append((declared, value if isinstance(value, str) else ""))
    else:
        line.settings[declared.key] = _combined(declared, line.settings.get(declared.key), value)


def _combined(setting: Setting, earlier: Any, value: str | bool) -> Any:
    """A setting's value after one more use of its flag. Lists and mappings grow."""
    if isinstance(value, bool):
        return value if setting.kind is bool else None
    if setting.kind is dict or (setting.kind is list and setting.whole_values):
        return [*(earlier or ()), value]
    return f"{earlier},{value}" if setting.kind is list and earlier else value


def _misused_flag(flag: str, command: Command) -> AiaError:
    option = command.flags[flag]
    if option.is_flag:
        return AiaError(f"{flag} takes no value.")
    metavar = option.declared.metavar
    return AiaError(f"{flag} needs a value{f': {metavar}' if metavar else ''}.")


def _unknown_flag(flag: str, known: Sequence[Declaration], actions: Sequence[Action]) -> AiaError:
    owners = [
        action.flags[-1] for action in actions if any(flag in flags_of(each) for each in action.options)
    ]
    if owners:
        return AiaError(f"{flag} goes with {' or '.join(owners)}.")
    near = did_you_mean(flag, (name for each in known for name in flags_of(each)))
    hint = near or " See --help, or put quotes around a message that holds it."
    return AiaError(f"No such option '{shorten(flag)}'.{hint}")
