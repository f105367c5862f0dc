"""Comments, shell and ERB in prompt files and typed lines, and `/include`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aia import (
    Directive,
    Document,
    EmbeddedScreen,
    Expander,
    Line,
    Service,
    Session,
    Setting,
    TemplateHelper,
    decode,
    fenced,
    hookimpl,
    start_of_paths,
)

_MARKS = ("$", "<%", "<!--")


class Expansion:
    async def expand_line(self, session: Session, line: Line) -> str:
        if isinstance(session.screen, EmbeddedScreen) or not any(mark in line.text for mark in _MARKS):
            return line.text
        from .sources import expand_line

        return await expand_line(session, line)

    async def expand_document(
        self, session: Session, document: Document, parameters: Mapping[str, Any]
    ) -> str:
        from .sources import expand_document

        return await expand_document(session, document, parameters)

    async def parameters(self, session: Session, documents: Sequence[Document]) -> dict[str, Any]:
        from .parameters import gather, refuse_unknown

        refuse_unknown(session, documents)
        return await gather(session, documents, {})


async def include(session: Session, folder: Path, name: str = "") -> str:
    from .sources import include

    return await include(session, folder, str(name))


async def include_typed(session: Session, args: str) -> str:
    text = await include(session, start_of_paths(session), args)
    if not text:
        session.notice(f"{args} has no text to send.")
    return text


async def run_shell(session: Session, command: str) -> str:
    from .shell import run_typed

    return await run_typed(session, command)


def fence(session: Session, folder: Path, text: object, language: str = "") -> str:
    return fenced(str(text), str(language))


def _as_text(parameters: dict[str, Any]) -> dict[str, Any]:
    """Raises for bytes on the command line that are not UTF-8."""
    for name, value in parameters.items():
        if isinstance(value, str):
            decode(os.fsencode(value), f"The parameter {name}")
    return parameters


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Expander, Expansion())]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("include", "Add a file, rendered like a prompt", include_typed, usage="FILE"),
        Directive("shell", "Run a command and add its output", run_shell, ("sh",), "COMMAND"),
    ]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [
        TemplateHelper("include", "A file, rendered like a prompt", include),
        TemplateHelper("fence", "A text as a code block, with an optional language", fence),
    ]


@hookimpl
def aia_options() -> list[Setting]:
    parameters = "Give a prompt's parameter its value"
    steps = "Work that one prompt's ERB may do, which bounds its loops and its growth"
    return [
        Setting("flags.erb", bool, True, "Evaluate <%= ERB %> tags", ("--erb",), "--no-erb"),
        Setting(
            "parameters",
            dict,
            {},
            parameters,
            ("--param",),
            parse=_as_text,
            metavar="NAME=VALUE",
            for_this_run=True,
        ),
        Setting("limits.include_depth", int, 20, "Levels of files that include each other", minimum=1),
        Setting("limits.template_steps", int, 500_000, steps, minimum=1),
    ]
