"""Prompt files by id, executable prompts, and pipelines of them."""

from __future__ import annotations

import os
from contextvars import ContextVar
from pathlib import Path

from aia import (
    Action,
    AiaError,
    Directive,
    Directives,
    Material,
    Prompt,
    Prompts,
    Service,
    Session,
    Setting,
    hookimpl,
    prompts_dir,
    shorten,
)
from aia_plugins.prompts._shared.folders import prompts_folder

named_steps: ContextVar[list[str] | None] = ContextVar("named_steps", default=None)
"""What the `/next` and `/pipeline` lines of the prompt that is being expanded have named."""


class PromptFiles:
    def ids(self, session: Session) -> list[str]:
        from aia_plugins.prompts._shared.library import ids

        return ids(session)

    def claims(self, session: Session, argument: str | None) -> bool:
        if argument is None:
            return bool(_queued(session))
        if find(session, argument) or is_candidate(session, argument):
            return True
        if session.settings["as_prompt"]:
            raise AiaError(
                f"--as-prompt takes a prompt file first, and there is none named '{shorten(argument)}'."
            )
        if not os.path.exists(argument):
            refuse_old_format(session, argument)
        return False

    async def run(self, session: Session, argument: str | None, material: Material) -> None:
        from .choosing import run

        await run(session, argument, _queued(session), material)

    def load(self, session: Session, name: str) -> Prompt:
        from .choosing import pipeline

        return pipeline(session, name, [])

    def chosen(self, session: Session, argument: str | None) -> Prompt:
        from .choosing import pipeline

        return pipeline(session, argument, _queued(session))


class StepDirectives:
    """`/next` and `/pipeline`, which exist only while a prompt file is expanded."""

    def directives(self, session: Session) -> list[Directive]:
        if named_steps.get() is None:
            return []
        return [Directive(name, "The prompts that follow", name_steps) for name in ("next", "pipeline")]


def name_steps(session: Session, args: str) -> None:
    from .steps import ids_in

    named = named_steps.get()
    if named is None or not ids_in(args):
        raise AiaError("/next and /pipeline take the ids of the prompts that follow.")
    named += ids_in(args)


def _queued(session: Session) -> list[str]:
    return [str(name) for name in (session.settings["next"], *session.settings["pipeline"]) if name]


def find(session: Session, name: str, suffix: str = ".md") -> Path | None:
    """The file of a prompt id."""
    path = os.path.join(prompts_folder(session), name + suffix)
    is_inside = not (os.path.isabs(name) or ".." in name.split("/"))
    return Path(path) if is_inside and os.path.isfile(path) else None


def refuse_old_format(session: Session, name: str) -> None:
    if old := find(session, name, ".txt"):
        raise AiaError(
            f"{old} is in the Ruby AIA's old format. Save it as {old.stem}.md, "
            "with <%= name %> for each [NAME] and /directive for each //directive."
        )


def is_candidate(session: Session, argument: str) -> bool:
    """Whether the first argument may be a prompt file, and not a file to send."""
    return os.path.isfile(argument) and (session.settings["as_prompt"] or _looks_like_command(argument))


def _looks_like_command(name: str) -> bool:
    # The system passes a command by its path. A bare `aia README.md` is data, whatever it starts with.
    if "/" not in name or not os.access(name, os.R_OK | os.X_OK):
        return False
    with open(name, "rb") as file:
        shebang = file.readline(1024)
    return shebang.startswith(b"#!") and b"aia" in map(os.path.basename, shebang[2:].split())


def list_prompts(session: Session, terms: str) -> str:
    from .library import listing

    return listing(session, terms)


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Prompts, PromptFiles()), Service(Directives, StepDirectives())]


@hookimpl
def aia_options() -> list[Setting | Action]:
    ids = PromptFiles().ids
    return [
        Setting(
            "prompts.dir",
            Path,
            prompts_dir,
            "The folder of prompts, roles and skills",
            ("--prompts-dir",),
            metavar="DIR",
            aliases=("prompts_dir",),
            saved=True,
            for_saving=lambda path: path and os.path.abspath(path),
        ),
        Setting(
            "next",
            str,
            None,
            "A prompt to run next",
            ("-n", "--next"),
            metavar="ID",
            complete=ids,
            inherited=False,
        ),
        Setting(
            "pipeline",
            list,
            [],
            "Prompts to run in turn, in one conversation",
            ("-p", "--pipeline"),
            metavar="IDS",
            complete=ids,
            inherited=False,
        ),
        Setting(
            "as_prompt",
            bool,
            False,
            "Run the first argument as a prompt file, wherever it is",
            ("--as-prompt",),
            for_this_run=True,
        ),
        Setting("limits.pipeline_steps", int, 100, "Prompts in one pipeline", minimum=1),
        Action(("--list-prompts",), "List the prompts, or those that match", list_prompts, "[TERMS]"),
    ]
