"""Completion in bash, zsh and fish. click speaks their protocols, from a description of the flags."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class, shell_complete

from aia.base.errors import AiaError
from aia.engine.session import Session
from aia.kit.flags import flags_of, general_settings, takes_value
from aia.kit.services import Prompts
from aia.spec.options import Action, Setting


def script(shell: str, variable: str) -> str:
    """The lines that make a shell ask `aia` for completions."""
    if completion := get_completion_class(shell):
        return completion(click.Command("aia"), {}, "aia", variable).source()
    raise AiaError(f"There is no completion for '{shell}'. Choose bash, zsh or fish.")


def complete(session: Session, own: Sequence[Setting | Action], variable: str) -> int:
    """Prints what the shell asks for in `variable`, and returns the exit status."""
    arguments = click.Argument(["arguments"], nargs=-1, shell_complete=_ids_or_files(session))
    command = click.Command("aia", params=[*_options(session, own), arguments], add_help_option=False)
    return shell_complete(command, {}, "aia", variable, os.environ[variable])


def _options(session: Session, own: Sequence[Setting | Action]) -> Iterator[click.Option]:
    actions = session.registry.all(Action)
    of_actions = [option for action in actions for option in action.options]
    items: list[Setting | Action] = [*own, *general_settings(session), *actions, *of_actions]
    taken: set[str] = set()
    for item in items:
        for flag in flags_of(item):
            if flag not in taken:
                taken.add(flag)
                yield _option(session, item, flag, f"option_{len(taken)}")


def _option(session: Session, item: Setting | Action, flag: str, name: str) -> click.Option:
    if not takes_value(item, flag):
        return click.Option([name, flag], is_flag=True, help=item.help)
    names_a_file = "FILE" in item.metavar or "PATH" in item.metavar
    is_path = names_a_file or (isinstance(item, Setting) and item.kind is Path)
    values = _values(session, item) if isinstance(item, Setting) else None
    kind = click.Path() if is_path else click.STRING
    return click.Option([name, flag], type=kind, multiple=True, help=item.help, shell_complete=values)


def _values(session: Session, setting: Setting) -> Callable[[Any, Any, str], list[str]] | None:
    def offer(context: click.Context, option: click.Parameter, start: str) -> list[str]:
        values = setting.complete(session) if setting.complete else setting.choices
        return [value for value in values if value.startswith(start)]

    return offer if setting.complete or setting.choices else None


def _ids_or_files(session: Session) -> Callable[[click.Context, click.Parameter, str], list[Any]]:
    def offer(context: click.Context, argument: click.Parameter, start: str) -> list[Any]:
        prompts = None if context.params.get("arguments") else session.service(Prompts)
        ids = [each for each in prompts.ids(session) if each.startswith(start)] if prompts else []
        return ids or [CompletionItem(start, type="file")]

    return offer
