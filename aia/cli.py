"""The `aia` command. Its options come from the settings and actions that are declared."""

from __future__ import annotations

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from aia.errors import AiaError
from aia.interrupts import run_to_the_end
from aia.options import Action, Setting
from aia.run import run
from aia.screen import Screen
from aia.services import Prompts
from aia.session import Session
from aia.terminal.console import Console
from aia.text import printable
from aia.version import VERSION

_COMPLETION_VARIABLE = "_AIA_COMPLETE"
_HELP = """Ask one model, or a crew of them.

\b
  aia "why is the sky blue?"        one answer
  git diff | aia "review this"      with piped text
  aia PROMPT_ID FILES...            with a prompt file
  aia --chat                        a conversation; /help lists its directives
"""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # until the run begins, Ctrl+C has nothing to tidy up
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (s or open(os.devnull, "w") for s in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    console, words = Console(sys.stdout, sys.stderr), sys.argv[1:]
    screen = Screen() if _COMPLETION_VARIABLE in os.environ else console
    gc.disable()  # starting makes many objects and no garbage
    try:
        early = {"flags.debug": True} if {"-d", "--debug"} & set(words) else {}
        session = Session(settings=early, config_file=_config_file(words), screen=screen)
    except AiaError as error:
        console.say(f"Error: {error}", "error")
        sys.exit(1)
    command = build_command(session, console)
    gc.freeze()
    gc.set_threshold(50_000)  # nor do the libraries that are still to load
    gc.enable()
    try:
        command.main(words, "aia", _COMPLETION_VARIABLE, windows_expand_args=False)
    except OSError as error:  # click writes the help itself
        session.report(error)
        os._exit(1)  # or Python complains as it flushes the rest


def _config_file(words: Sequence[str]) -> Path | None:
    """Needed before the other options exist, since the file says which plugins declare them."""
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word == "--":
            break
        if word in ("-c", "--config-file"):
            return Path(os.path.expanduser(following)) if following else None
        if word.startswith(("-c", "--config-file=")):
            return Path(os.path.expanduser(word.removeprefix("--config-file=").removeprefix("-c")))
    return None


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
        gc.freeze()  # or the interpreter's exit walks every object
        sys.exit(status)

    options = [
        click.Option(
            ["-c", "--config-file"], type=click.Path(), help="Use FILE, not aia.yml and AIA_*", metavar="FILE"
        ),
        *(option for setting in session.settings.declared.values() for option in _options(session, setting)),
        *(_action(action, actions.append) for action in (*session.registry.all(Action), _COMPLETION)),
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
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    command = click.Command("aia", settings, start, params, _HELP)
    return click.version_option(VERSION, message="AIA v%(version)s")(command)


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
        return completion(click.Command("aia"), {}, "aia", _COMPLETION_VARIABLE).source()
    raise AiaError(f"There is no completion for '{shell}'. Choose bash, zsh or fish.")


_COMPLETION = Action(
    ("--completion",), "Print the completion script for bash, zsh or fish", _completion_script, "SHELL"
)
