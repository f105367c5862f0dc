"""Reading flags, by the settings and actions that plugins declare."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from aia.base.errors import AiaError, did_you_mean
from aia.base.text import shorten
from aia.spec.options import Action, Setting

if TYPE_CHECKING:
    from aia.engine.session import Session

Flags = dict[str, Setting | Action]


class CommandLine(NamedTuple):
    """What a list of words asks for."""

    settings: dict[str, Any]
    """Unchecked values, by key."""
    actions: list[tuple[Action, str]]
    arguments: list[str]


def settings_from_flags(session: Session, words: Sequence[str]) -> dict[str, Any]:
    """The settings that flags such as `["-m", "gpt", "--consensus"]` stand for, for `Session.child`."""
    line = parse(session, words)
    for word in [*(action.flags[-1] for action, _ in line.actions), *line.arguments]:
        raise AiaError(f"'{shorten(word)}' is not the flag of a setting.")
    return line.settings


def general_settings(session: Session) -> list[Setting]:
    """The settings that are not one action's own."""
    owned = {option.key for action in session.registry.all(Action) for option in action.options}
    return [setting for setting in session.settings.declared.values() if setting.key not in owned]


def flags_of(item: Setting | Action) -> tuple[str, ...]:
    """All its flags, with the one that turns it off."""
    negation = item.negation if isinstance(item, Setting) else ""
    return (*item.flags, negation) if negation else item.flags


def takes_value(item: Setting | Action, flag: str) -> bool:
    if isinstance(item, Action):
        return bool(item.metavar)
    return item.kind is not bool and flag != item.negation


def parse(session: Session, words: Sequence[str], more: Sequence[Setting | Action] = ()) -> CommandLine:
    """Reads a command line. `more` has flags of the caller's own, which come before any plugin's."""
    refuse_files_named_like_flags(words)
    actions = session.registry.all(Action)
    given = {word.partition("=")[0] for word in words}
    own_options = [option for action in actions if given & set(action.flags) for option in action.options]
    flags = _by_flag([*more, *own_options, *general_settings(session), *actions])
    line = CommandLine({}, [], [])
    try:
        for flag, value in _flags_and_values(list(words), flags, line.arguments):
            _note(line, flags[flag], flag, value)
    except KeyError as unknown:
        raise _unknown_flag(unknown.args[0], flags, actions) from None
    return line


def refuse_files_named_like_flags(words: Sequence[str]) -> None:
    """`aia *` must not take its flags from a stranger's file names."""
    words = list(takewhile("--".__ne__, words))
    if len(words) == 1 and words[0].removeprefix("--").isalpha():  # a stray file must not block `--help`
        return
    for word in words:
        if _is_flag(word, [word.partition("=")[0]] if "=" in word else []) and os.path.lexists(word):
            raise AiaError(
                f"{shorten(word)} is a flag, and also a file here. "
                "To send files, put -- before them. To use the flag, rename the file."
            )


def _by_flag(items: Iterable[Setting | Action]) -> Flags:
    flags: Flags = {}
    for item in items:
        for flag in flags_of(item):
            flags.setdefault(flag, item)
    return flags


def _flags_and_values(
    words: list[str], flags: Flags, arguments: list[str]
) -> Iterator[tuple[str, str | None]]:
    """Each flag with its value, if it has one. The other words are appended to `arguments`."""
    while words:
        word = words.pop(0)
        if word == "--":
            arguments += words
            return
        if not _is_flag(word, flags):
            arguments.append(word)
            continue
        flag, value = _split(word)
        item = flags[flag]
        if not takes_value(item, flag):
            if value is not None and flag.startswith("--"):
                raise AiaError(f"{flag} takes no value.")
            if value:  # as in -at 0.2
                words.insert(0, f"-{value}")
            yield flag, None
        elif value is not None:
            yield flag, value
        elif item.metavar.startswith("[") and (not words or words[0] == "--" or _is_flag(words[0], flags)):
            yield flag, item.implied if isinstance(item, Setting) else ""
        elif words and words[0] not in flags:
            yield flag, words.pop(0)
        else:
            raise AiaError(f"{flag} needs a value{f': {item.metavar}' if item.metavar else ''}.")


def _is_flag(word: str, flags: Container[str]) -> bool:
    """A sentence is a message, whatever it starts with."""
    if word == "-" or not word.startswith("-"):
        return False
    is_sentence = len(word.split(maxsplit=1)) > 1
    return not is_sentence or (word.startswith("--") and word.partition("=")[0] in flags)


def _split(word: str) -> tuple[str, str | None]:
    """A flag and the value that is joined to it, as in `--model=gpt` and `-mgpt`."""
    if not word.startswith("--"):
        return word[:2], word[2:] or None
    flag, sign, value = word.partition("=")
    return flag, value if sign else None


def _note(line: CommandLine, item: Setting | Action, flag: str, value: str | None) -> None:
    if isinstance(item, Action):
        line.actions.append((item, value or ""))
    elif item.kind is bool:
        line.settings[item.key] = flag != item.negation
    elif value is None or item.kind not in (list, dict):
        line.settings[item.key] = value
    elif item.kind is dict or item.whole_values:
        line.settings[item.key] = [*(line.settings.get(item.key) or ()), value]
    else:
        earlier = line.settings.get(item.key)
        line.settings[item.key] = f"{earlier},{value}" if earlier else value


def _unknown_flag(flag: str, flags: Flags, actions: Iterable[Action]) -> AiaError:
    owners = [action.flags[-1] for action in actions if flag in _by_flag(action.options)]
    if owners:
        return AiaError(f"{flag} goes with {' or '.join(owners)}.")
    return AiaError(f"No such option '{shorten(flag)}'.{did_you_mean(flag, flags) or ' See --help.'}")
