"""`aia -e`: a shell command from plain words."""

from __future__ import annotations

from aia import Action, Material, Session, Setting, hookimpl

_JSON = Setting("execute.json", bool, False, "Print the command as JSON", ("--json",), for_this_run=True)


async def execute(session: Session, _: str, words: tuple[str, ...], piped: Material) -> int:
    from .proposal import propose

    return await propose(session, " ".join(words), piped, as_json=session.settings[_JSON.key])


@hookimpl
def aia_options() -> list[Action]:
    help = "Propose a shell command, to run, edit, explain or copy"
    return [
        Action(("-e", "--execute"), help, execute, options=(_JSON,), arguments="WORDS...", takes_input=True)
    ]
