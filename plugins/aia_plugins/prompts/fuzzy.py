"""`aia -f`: pick the prompt from a list."""

from __future__ import annotations

import os
from collections.abc import Sequence

from aia import AiaError, Arguments, Prompts, Service, Session, Setting, columns, hookimpl


def _lines(session: Session) -> dict[str, str]:
    """The line that the picker shows for each prompt, by its id."""
    from aia_plugins.prompts._shared.library import summaries

    prompts = session.service(Prompts)
    ids = list(prompts.ids(session)) if prompts else []
    about = summaries(session)
    listing = columns([(name, about.get(name, "")) for name in ids])
    return dict(zip(ids, listing.split("\n"), strict=False))


class PickedPrompt:
    async def rewrite(self, session: Session, arguments: Sequence[str]) -> Sequence[str]:
        if not session.settings["fuzzy"]:
            return arguments
        if not session.screen.can_ask:
            raise AiaError("--fuzzy needs a terminal. Name the prompt instead; --list-prompts shows them.")
        if not (lines := _lines(session)):
            raise AiaError(
                "There are no prompts to pick from. A prompt is a file ID.md in the prompts folder."
            )
        query = ""
        if arguments and len(arguments[0].split()) == 1 and not os.path.exists(arguments[0]):
            query, *arguments = arguments
        picked = await session.screen.pick("Prompt", lines, query)
        if picked is None:
            raise AiaError("No prompt was picked.")
        return [picked, *arguments]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Arguments, PickedPrompt())]


@hookimpl
def aia_options() -> list[Setting]:
    help = "Pick the prompt from a list, by typing parts of its name"
    return [Setting("fuzzy", bool, False, help, ("-f", "--fuzzy"), for_this_run=True)]
