"""Prompt files by id, executable prompts, and pipelines of them."""

from __future__ import annotations

import os
from pathlib import Path

from aia import Action, Material, Prompt, Prompts, Service, Session, Setting, hookimpl, prompts_dir


class PromptFiles:
    def ids(self, session: Session) -> list[str]:
        from .library import ids

        return ids(session)

    def claims(self, session: Session, argument: str | None) -> bool:
        if argument is None:
            return bool(session.settings["next"] or session.settings["pipeline"])
        from .library import find

        return find(session, argument) is not None

    async def run(self, session: Session, argument: str | None, material: Material) -> None:
        from .pipeline import run

        first = [name for name in (argument, session.settings["next"]) if name]
        await run(session, [*first, *map(str, session.settings["pipeline"])], material)

    def load(self, session: Session, name: str) -> Prompt:
        from .pipeline import Pipeline

        return Pipeline(session, [name])


def folder(session: Session) -> Path:
    path: Path | None = session.settings["prompts.dir"]
    return path or prompts_dir()


def summaries(session: Session) -> dict[str, str]:
    from . import library

    return library.summaries(session)


def list_prompts(session: Session, terms: str) -> str:
    from .library import listing

    return listing(session, terms)


@hookimpl
def aia_services() -> list[Service]:
    return [
        Service(Prompts, PromptFiles()),
        Service("prompts.folder", folder),
        Service("prompts.summaries", summaries),
    ]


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
        Setting("limits.pipeline_steps", int, 100, "Prompts in one pipeline", minimum=1),
        Action(("--list-prompts",), "List the prompts, or those that match", list_prompts, "[TERMS]"),
    ]
