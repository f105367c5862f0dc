"""/compete: each robot attempts the message in its own copy of the workspace, and the best is offered."""

from __future__ import annotations

from pathlib import Path

from aia import (
    Event,
    Listener,
    Mode,
    Refused,
    RequestStarted,
    Rewound,
    Session,
    Turn,
    TurnEnded,
    Workspaces,
    counted,
    data_dir,
    describe,
    hookimpl,
)


async def arm(session: Session, check: str) -> str:
    from aia_plugins.workspace._shared.access import workspace_for
    from aia_plugins.workspace._shared.checks import require_a_verdict

    if not check:
        raise Refused("Usage: /compete CHECK, as in /compete pytest -q. Send the task as the next message.")
    require_a_verdict(check)
    await workspace_for(session, "/compete").check_for_copies()
    robots = counted(len(session.crew), "robot")
    return f"Competition enabled for next prompt: {robots}, judged by `{check}`."


async def compete(turn: Turn) -> None:
    from aia_plugins.workspace._shared.access import workspace_for

    from .contest import hold

    try:
        await arm(turn.session, turn.args)
        await hold(turn, workspace_for(turn.session, "/compete"))
    except Exception as error:  # to fall back would set a robot to work on the real files
        raise Refused(describe(error)) from error


class _Hint:
    """When to say that a crew cannot edit."""

    def __init__(self) -> None:
        self.could_edit = False
        """Whether any robot of the running turn could."""
        self.given = False


def note_who_can_edit(session: Session, event: RequestStarted) -> None:
    if any(tool.source == "workspace" and not tool.read_only for tool in event.request.tools):
        session.state("compete.hint", _Hint).could_edit = True


def say_how_to_edit(session: Session, event: TurnEnded) -> None:
    """Robots that answer at once only read, which would puzzle a user who asked for a change."""
    turn = event.turn
    hint = session.state("compete.hint", _Hint)
    could_edit, hint.could_edit = hint.could_edit, False
    if could_edit or hint.given or session.parent or len({answer.robot for answer in turn.answers}) < 2:
        return
    workspaces = session.service(Workspaces)
    if workspaces and workspaces(session).holds(session.folder):
        hint.given = True
        session.notice(
            "Robots that answer at once only read. To have one edit, start your message with "
            f"@{turn.chief.name.lower()}. To have each try in a copy, use /compete CHECK."
        )


def patch_file(asked: float) -> Path:
    """Where a patch that is on offer or could not be applied is kept, by the time of its question."""
    return data_dir() / "patches" / f"{asked:.6f}.patch"


def name_kept_patch(session: Session, event: Rewound) -> None:
    if event.reason != "resume":
        return
    asked = next((each.time for each in reversed(session.transcript) if each.is_question), 0)
    if patch_file(asked).exists():
        session.show(f"The competition's diff was not applied. It is in {patch_file(asked)}")


def erase_patches(session: Session, event: Event) -> None:
    for asked in event.data["questions"]:
        patch_file(asked).unlink(missing_ok=True)


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Have each robot attempt the next message in a copy of the workspace, judged by CHECK and a review"
    mode = Mode("compete", help, compete, usage="CHECK", title="Competition", arm=arm, changes_files=True)
    return [mode._replace(restarts=lambda check: True)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(RequestStarted, note_who_can_edit),
        Listener(TurnEnded, say_how_to_edit),
        Listener(Rewound, name_kept_patch),
        Listener("chat.deleted", erase_patches),
    ]
