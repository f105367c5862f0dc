"""The command's flags and their completion, made from the settings and actions that are declared."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from aia.errors import AiaError
from aia.options import Action, Setting
from aia.services import Prompts
from aia.session import Session
from aia.text import printable

COMPLETION_VARIABLE = "_AIA_COMPLETE"


def config_file_in(words: Sequence[str]) -> Path | None:
    """Needed before the other options exist, since the file says which plugins declare them."""
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word == "--":
            break
        if word in ("-c", "--config-file"):
            return Path(os.path.expanduser(following)) if following else None
        if word.startswith(("-c", "--config-file=")):
            return Path(os.path.expanduser(word.removeprefix("--config-file=").removeprefix("-c")))
    return None


def parameters(session: Session, choose: Callable[[tuple[Action, str]], None]) -> list[click.Parameter]:
    """A setting's flag sets it as it is parsed. An action's flag is handed to `choose`, with its value."""
    options = [
        click.Option(
            ["-c", "--config-file"], type=click.Path(), help="Use FILE, not aia.yml and AIA_*", metavar="FILE"
        ),
        *(option for setting in session.settings.declared.values() for option in _options(session, setting)),
        *(_action(action, choose) for action in (*session.registry.all(Action), _COMPLETION)),
    ]
    taken = {"-h", "--help", "--version"}
    params: list[click.Parameter] = []
    for option in options:
        option.opts = [flag for flag in option.opts if flag not in taken]  # the strongest plugin keeps a flag
        taken.update(option.opts)
        params += [option] if option.opts else []
    params.append(
        click.Argument(
            ["arguments"],
            nargs=-1,
            metavar="[MESSAGE | PROMPT_ID] [FILES]...",
            shell_complete=_ids_or_files(session),
        )
    )
    return params


def _options(session: Session, setting: Setting) -> Iterable[click.Option]:
    def apply(context: click.Context, option: click.Parameter, value: Any) -> None:
        if context.get_parameter_source(option.name or "") is not click.ParameterSource.COMMANDLINE:
            return
        if option.opts == [setting.negation]:
            value = False if setting.kind is bool else None
        try:
            session.settings.set(
                setting.key, ",".join(value) if setting.kind is list and value else value, "command line"
            )
        except AiaError as error:
            raise click.UsageError(printable(session.secrets.redact(str(error)))) from None

    name = "_" + "".join(c if c.isalnum() else "_" for c in setting.key)
    if setting.flags and setting.kind is bool:
        pair = f"{setting.flags[-1]}/{setting.negation}" if setting.negation else setting.flags[-1]
        yield click.Option([name, *setting.flags[:-1], pair], is_flag=True, help=setting.help, callback=apply)
        return
    if setting.flags:
        yield click.Option(
            [name, *setting.flags],
            type=click.Path(readable=False) if setting.kind is Path or "FILE" in setting.metavar else str,
            multiple=setting.kind in (list, dict),
            metavar=setting.metavar or "|".join(setting.choices) or None,
            help=setting.help,
            callback=apply,
            shell_complete=_values(session, setting),
        )
    if setting.negation:
        help = f"Turn off {setting.flags[-1]}" if setting.flags else setting.help
        yield click.Option([f"no{name}", setting.negation], is_flag=True, help=help, callback=apply)


def _action(action: Action, choose: Callable[[tuple[Action, str]], None]) -> click.Option:
    def apply(context: click.Context, option: click.Parameter, value: Any) -> None:
        if context.get_parameter_source(option.name or "") is click.ParameterSource.COMMANDLINE:
            choose((action, value if action.metavar else ""))

    shape: dict[str, Any] = {"is_flag": not action.metavar, "metavar": action.metavar or None}
    if action.metavar.startswith("["):
        shape["flag_value"] = ""
    return click.Option(action.flags, help=action.help, callback=apply, expose_value=False, **shape)


def _values(session: Session, setting: Setting) -> Callable[[Any, Any, str], list[str]] | None:
    def complete(context: click.Context, option: click.Parameter, start: str) -> list[str]:
        values = setting.complete(session) if setting.complete else setting.choices
        return [value for value in values if value.startswith(start)]

    return complete if setting.complete or setting.choices else None


def _ids_or_files(session: Session) -> Callable[[click.Context, click.Parameter, str], list[Any]]:
    def complete(context: click.Context, argument: click.Parameter, start: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        prompts = None if context.params.get("arguments") else session.service(Prompts)
        ids = [each for each in prompts.ids(session) if each.startswith(start)] if prompts else []
        return ids or [CompletionItem(start, type="file")]

    return complete


def _completion_script(session: Session, shell: str) -> str:
    from click.shell_completion import get_completion_class

    if completion := get_completion_class(shell):
        return completion(click.Command("aia"), {}, "aia", COMPLETION_VARIABLE).source()
    raise AiaError(f"There is no completion for '{shell}'. Choose bash, zsh or fish.")


_COMPLETION = Action(
    ("--completion",), "Print the completion script for bash, zsh or fish", _completion_script, "SHELL"
)
