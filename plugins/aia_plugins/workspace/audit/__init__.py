"""--audit and /audit: several models review a change, and each finding is checked."""

from __future__ import annotations

from aia import Action, Directive, Session, hookimpl


async def audit_action(session: Session, _: str, words: tuple[str, ...]) -> int:
    from .starting import from_command_line

    return await from_command_line(session, words)


async def audit_directive(session: Session, args: str) -> None:
    from .starting import from_chat

    await from_chat(session, args)


@hookimpl
def aia_options() -> list[Action]:
    help = "Have the models review a change and check each finding; the exit status is 3 if any holds"
    return [Action(("--audit",), help, audit_action, arguments="[REVISION] [MESSAGE]")]


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Have the models review a change, by default the uncommitted one, and check each finding"
    return [Directive("audit", help, audit_directive, usage="[REVISION] [WHAT TO LOOK FOR]")]
