"""Which prompts the command line asks for."""

from __future__ import annotations

from pathlib import Path

from aia import Expander, Material, Session, joined
from aia_plugins.prompts._shared.folders import in_prompts_folder

from . import find, is_candidate
from .pipeline import Pipeline
from .steps import File, load_all


def pipeline(session: Session, argument: str | None, following: list[str]) -> Pipeline:
    by_path = argument is not None and _is_path(session, argument) and _is_trusted(session, argument)
    return _laid_out(session, argument, following, by_path=by_path)


async def run(session: Session, argument: str | None, following: list[str], material: Material) -> None:
    if argument and _is_path(session, argument) and not await _is_allowed(session, argument):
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
    return not find(session, argument) and is_candidate(session, argument)


def _is_trusted(session: Session, argument: str) -> bool:
    """A file's own content and mode are never enough to make it run."""
    return session.settings["as_prompt"] or in_prompts_folder(session, Path(argument))


async def _is_allowed(session: Session, argument: str) -> bool:
    """Whether the user lets a file run as a prompt. `./why` and `aia ./why` look the same from here."""
    if _is_trusted(session, argument):
        return True
    answer = await session.choose(
        f"Run {argument} as a prompt, with its commands? (n: send it as a file)", "yn", "n"
    )
    if answer is None:
        session.notice(
            f"{argument} is sent as a file. To run it, start it with #!/usr/bin/env -S aia --as-prompt"
        )
    return answer == "y"


def _laid_out(session: Session, argument: str | None, following: list[str], *, by_path: bool) -> Pipeline:
    if argument and by_path:
        first = [File(argument, session.inputs.document(Path(argument)))]
    else:
        first = load_all(session, [argument] if argument else [])
    return Pipeline(session, [*first, *load_all(session, following)])
