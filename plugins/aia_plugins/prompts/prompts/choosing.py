"""Which prompts the command line asks for."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Expander, Material, Session, joined, shorten

from . import commands
from .library import find, refuse_old_format
from .pipeline import Pipeline
from .steps import File, load_all


def claims(session: Session, argument: str) -> bool:
    if find(session, argument) or commands.is_candidate(session, argument):
        return True
    if session.settings["as_prompt"]:
        raise AiaError(
            f"--as-prompt takes a prompt file first, and there is none named '{shorten(argument)}'."
        )
    if not os.path.exists(argument):
        refuse_old_format(session, argument)
    return False


def pipeline(session: Session, argument: str | None, following: list[str]) -> Pipeline:
    by_path = argument is not None and _is_path(session, argument) and commands.is_trusted(session, argument)
    return _laid_out(session, argument, following, by_path=by_path)


async def run(session: Session, argument: str | None, following: list[str], material: Material) -> None:
    if argument and _is_path(session, argument) and not await commands.is_allowed(session, argument):
        material = joined([await session.inputs.load(argument), material])
        argument = None
    if not (argument or following):
        await session.check_crew()
        await session.send(material.text, material.attachments)
        return
    by_path = argument is not None and _is_path(session, argument)
    prompts = _laid_out(session, argument, following, by_path=by_path)
    await prompts.check(session)
    expander = session.service(Expander)
    values = await expander.parameters(session, prompts.documents) if expander else {}
    await prompts.run(session, values, material)


def _is_path(session: Session, argument: str) -> bool:
    return not find(session, argument) and commands.is_candidate(session, argument)


def _laid_out(session: Session, argument: str | None, following: list[str], *, by_path: bool) -> Pipeline:
    if argument and by_path:
        first = [File(argument, session.inputs.document(Path(argument)))]
    else:
        first = load_all(session, [argument] if argument else [])
    return Pipeline(session, [*first, *load_all(session, following)])
