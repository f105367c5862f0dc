"""Settings and actions as a click command, which both parses the command line and completes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aia.spec.options import Action, Setting

if TYPE_CHECKING:
    from aia.engine.session import Session

Declaration = Setting | Action
Completer = Callable[[click.Context, click.Parameter, str], list[Any]]

WORDS = "words"
"""The name of the parameter that takes all that is no flag."""


class Flag(click.Option):
    """The flags of one setting or action. Its value has an item for each use, in order.

    An item is the flag's text, or else whether the flag turns the setting on.
    """

    def __init__(self, declared: Declaration, names: Sequence[str], **traits: Any) -> None:
        super().__init__(names, multiple=True, type=click.UNPROCESSED, help=declared.help, **traits)
        self.declared = declared


class Command(click.Command):
    """Where several declare a flag, the first has it."""

    def __init__(self, declarations: Iterable[Declaration], complete: Completer | None = None) -> None:
        self.flags: dict[str, Flag] = {}
        words = click.Argument([WORDS], nargs=-1, type=click.UNPROCESSED, shell_complete=complete)
        super().__init__("aia", params=[words], add_help_option=False)
        for number, declared in enumerate(declarations):
            name = f"option_{number}"
            self._add(declared, name, declared.flags, shell_complete=complete, **_value_traits(declared))
            if isinstance(declared, Setting) and declared.negation:
                # Under the same name, so that `--x --no-x --x` keeps its order.
                is_alone = self.params[-1].name != name
                self._add(
                    declared, name, [declared.negation], is_flag=True, flag_value=False, expose_value=is_alone
                )

    def _add(self, declared: Declaration, name: str, flags: Sequence[str], **traits: Any) -> None:
        if free := [flag for flag in flags if flag not in self.flags]:
            option = Flag(declared, [name, *free], **traits)
            self.params.append(option)
            self.flags |= dict.fromkeys(free, option)


def declarations(session: Session, with_options_of: Iterable[Action] = ()) -> list[Declaration]:
    """All that the session's plugins declare, after the options that go only with some of their actions."""
    options = [option for action in with_options_of for option in action.options]
    return [*options, *general_settings(session), *session.registry.all(Action)]


def mentioned(declarations: Iterable[Declaration], words: Sequence[str]) -> list[Declaration]:
    """The declarations that the words may use. click works on every option it is given, at each start."""
    names = {word.partition("=")[0] for word in words}
    letters = {f"-{letter}" for word in words if word[:1] == "-" and word[:2] != "--" for letter in word}
    possible = names | letters
    return [each for each in declarations if possible.intersection(flags_of(each))]


def flags_of(declared: Declaration) -> tuple[str, ...]:
    """All its flags, with the one that turns it off."""
    negation = declared.negation if isinstance(declared, Setting) else ""
    return (*declared.flags, negation) if negation else declared.flags


def general_settings(session: Session) -> list[Setting]:
    """The settings that are not one action's own."""
    owned = {option.key for action in session.registry.all(Action) for option in action.options}
    return [setting for setting in session.settings.declared.values() if setting.key not in owned]


def takes_value(declared: Declaration) -> bool:
    return bool(declared.metavar) if isinstance(declared, Action) else declared.kind is not bool


def takes_path(declared: Declaration) -> bool:
    is_path = isinstance(declared, Setting) and declared.kind is Path
    return is_path or "FILE" in declared.metavar or "PATH" in declared.metavar


def _value_traits(declared: Declaration) -> dict[str, Any]:
    if not takes_value(declared):
        return {"is_flag": True, "flag_value": True}
    if declared.metavar.startswith("["):
        return {"is_flag": False, "flag_value": declared.implied if isinstance(declared, Setting) else ""}
    return {}
