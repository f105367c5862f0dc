"""/compete: each robot attempts the message in its own copy of the workspace, and a check picks the best."""

from __future__ import annotations

from aia import AiaError, Mode, Refused, Session, Turn, counted, hookimpl


async def arm(session: Session, check: str) -> str:
    if not check:
        raise Refused("Usage: /compete CHECK, as in /compete pytest -q. Send the task as the next message.")
    workspace = session.service("workspace")
    if workspace is None:
        raise Refused("/compete needs the workspace plugin, which is not loaded.")
    await workspace(session).check_for_copies()
    robots = counted(len(session.crew), "robot")
    return f"Competition enabled for next prompt: {robots}, judged by `{check}`."


async def compete(turn: Turn) -> None:
    from .contest import hold

    try:
        await arm(turn.session, turn.args)
        await hold(turn)
    except AiaError as error:  # to fall back would set a robot to work on the real files
        raise Refused(str(error)) from error


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Have each robot attempt the next message in a copy of the workspace; CHECK picks the best"
    return [Mode("compete", help, compete, usage="CHECK", title="Competition", arm=arm, changes_files=True)]
