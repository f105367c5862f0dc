"""Completion in bash, zsh and fish. click speaks their protocols, for the command that it also parses."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial

import click
from click.shell_completion import CompletionItem, get_completion_class, shell_complete

from aia.base.errors import AiaError
from aia.command.parameters import WORDS, Command, Declaration, Flag, declarations, takes_path
from aia.engine.session import Session
from aia.kit.services import Prompts
from aia.spec.options import Action, Setting


def script(shell: str, variable: str) -> str:
    """The lines that make a shell ask `aia` for completions."""
    if completion := get_completion_class(shell):
        return completion(Command(()), {}, "aia", variable).source()
    raise AiaError(f"There is no completion for '{shell}'. Choose bash, zsh or fish.")


def complete(session: Session, own: Sequence[Declaration], variable: str) -> int:
    """Prints what the shell asks for in `variable`, and returns the exit status."""
    of_actions = [option for action in session.registry.all(Action) for option in action.options]
    command = Command([*own, *declarations(session), *of_actions], partial(_offers, session))
    return shell_complete(command, {}, "aia", variable, os.environ[variable])


def _offers(
    session: Session, context: click.Context, parameter: click.Parameter, start: str
) -> list[CompletionItem]:
    """What a flag's value, or else a plain word, may be if it starts so."""
    files = [CompletionItem(start, type="file")]
    if not isinstance(parameter, Flag):
        prompts = None if context.params.get(WORDS) else session.service(Prompts)
        return _starting_with(start, prompts.ids(session) if prompts else ()) or files
    declared = parameter.declared
    if isinstance(declared, Setting) and (declared.complete or declared.choices):
        values = declared.complete(session) if declared.complete else declared.choices
        return _starting_with(start, values)
    return files if takes_path(declared) else []


def _starting_with(start: str, values: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(value) for value in values if value.startswith(start)]
