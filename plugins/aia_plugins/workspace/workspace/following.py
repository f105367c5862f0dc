"""How the record follows a session. One that changes no file never imports the record itself."""

from __future__ import annotations

import asyncio
from pathlib import Path

from aia import Event, Listener, Rewound, Session, ToolEnded, TurnEnded, TurnStarted, data_dir

from . import is_on, workspace_of

_SECONDS_FOR_THE_REQUEST = 0.2
"""How long a turn's first request has the processor to itself."""


class Activity:
    """Whether the record has work to do."""

    has_record = False
    in_this_turn = False


def activity_of(session: Session) -> Activity:
    return session.state("workspace.activity", Activity)


def records_folder() -> Path:
    return data_dir() / "changes"


def listeners() -> list[Listener]:
    return [
        Listener(TurnStarted, _begin_turn, first=True),
        Listener(ToolEnded, _end_edit),
        Listener(TurnEnded, _end_turn),
        Listener(Rewound, _follow_rewind),
        Listener("chat.deleted", _erase),
    ]


def _begin_turn(session: Session, event: TurnStarted) -> None:
    """Where commands run unasked, the snapshot and the search for keys go on while the model thinks."""

    async def prepare() -> None:
        await asyncio.sleep(_SECONDS_FOR_THE_REQUEST)
        if not event.turn.ended:
            from .record import record_of

            record = record_of(session)
            record.prepare(workspace, event.turn)
            if workspace.sandboxed:
                from .sandbox import sandboxes_of

                record.prepare_too(sandboxes_of(session).prepare, workspace)

    if not is_on(session):
        return
    workspace = workspace_of(session).workspace
    session.settings.set("workspace.last", str(workspace.root), "chat")
    is_chat = session.root is session or session.interactive
    if is_chat and (workspace.sandboxed or session.settings["workspace.allow"]):
        session.background(prepare())


async def _end_edit(session: Session, event: ToolEnded) -> None:
    tool = event.use.tool
    if tool.source == "workspace" and tool.name.endswith(("edit", "write")):
        from .editing import look_again

        await look_again(vars(tool.run)["workspace"])


async def _end_turn(session: Session, _: TurnEnded) -> None:
    activity = activity_of(session)
    if activity.in_this_turn:
        from .record import record_of

        activity.in_this_turn = False
        await record_of(session).end_turn()


async def _follow_rewind(session: Session, event: Rewound) -> None:
    if is_on(session) and event.reason in ("undo", "restore", "retry", "clear", "resume"):
        workspace_of(session).workspace.seen.clear()  # the turns that read those files may be gone
    if event.reason == "resume":
        await _resume(session)
    elif event.reason in ("undo", "redo", "restore", "retry") and _may_have_changes(session, event):
        from .record.undoing import follow

        await follow(session, event.before, workspace_of(session).root)


def _may_have_changes(session: Session, event: Rewound) -> bool:
    """A redo can bring back a turn that an earlier run has undone."""
    return activity_of(session).has_record or (event.reason == "redo" and records_folder().exists())


async def _resume(session: Session) -> None:
    if not any(message.time for message in session.transcript):  # as in a client's own history
        return
    has_changes = False
    if records_folder().exists():
        from .record import record_of

        has_changes = await record_of(session).resume()
    last = session.settings["workspace.last"]
    if last and Path(last) != session.folder.resolve():
        session.notice(f"This chat worked in {last}. To go on there, continue it from that folder with -w.")
    elif (last or has_changes) and not is_on(session):
        session.notice("This chat had a workspace. For the robots to go on, add -w or type /workspace.")


def _erase(session: Session, event: Event) -> None:
    if records_folder().exists():
        from .record import shelf

        for asked in event.data["questions"]:
            shelf.erase(shelf.key_of(asked))
