"""`aia -e`: a shell command from plain words."""

from __future__ import annotations

from aia import Action, Material, Session, hookimpl


async def execute(session: Session, _: str, words: tuple[str, ...], piped: Material) -> int:
    from .proposal import propose

    return await propose(session, " ".join(words), piped)


@hookimpl
def aia_options() -> list[Action]:
    help = "Propose a shell command, to run, edit, explain or copy"
    return [Action(("-e", "--execute"), help, execute, arguments="WORDS...", takes_input=True)]
