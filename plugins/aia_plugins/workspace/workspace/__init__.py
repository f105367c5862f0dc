"""-w and /workspace: the robots read, search, edit and run in the current directory."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from aia import (
    AiaError,
    BannerWanted,
    Directive,
    Event,
    Instructor,
    Listener,
    Rewound,
    Robot,
    Service,
    Session,
    SessionStarted,
    Setting,
    Tool,
    ToolSource,
    ToolUse,
    TurnEnded,
    Workspaces,
    data_dir,
    hookimpl,
    in_thread,
    shorten,
)

if TYPE_CHECKING:
    from .contract import Contract
    from .previews import Preview


def is_on(session: Session) -> bool:
    return bool(session.settings["flags.workspace"] or session.settings["sandbox.enabled"])


def records_folder() -> Path:
    return data_dir() / "changes"


def workspace_of(session: Session) -> Contract:
    from .contract import Contract

    return Contract(session)


def offered_tools(session: Session) -> list[Tool]:
    return workspace_of(session).tools() if is_on(session) else []


async def preview(use: ToolUse) -> Preview | None:
    # The tool itself knows. A check of its class would fail after a reload, and let it run unasked.
    own = getattr(use.tool.run, "preview", None) if use.tool.source == "workspace" else None
    return await own(use) if own else None


class Briefing:
    async def instructions(self, robot: Robot) -> str:
        # A robot with no tools, such as one that writes a file for /orchestrate, has no use for it.
        if not is_on(robot.session) or robot.tools == ():
            return ""
        from .briefing import briefing

        return await in_thread(briefing, workspace_of(robot.session).workspace)


async def refuse_a_bad_start(session: Session, _: SessionStarted) -> None:
    if is_on(session):
        await workspace_of(session).check()


def add_to_banner(session: Session, event: BannerWanted) -> None:
    if is_on(session):
        event.add("Workspace", workspace_of(session).summary)


async def follow_rewind(session: Session, event: Rewound) -> None:
    if event.reason == "resume" and session.root is session and records_folder().exists():
        from .journal import load_turns

        load_turns(session)
    elif event.reason in ("undo", "restore", "retry"):
        from .undoing import follow

        await follow(session, event.before)


async def save_changes(session: Session, _: TurnEnded) -> None:
    if session.changes_made and is_on(session):
        from .journal import save_last_turn

        await save_last_turn(session)


def erase_changes(session: Session, event: Event) -> None:
    from . import records

    for asked in event.data["questions"]:
        records.delete(asked)


async def switch(session: Session, args: str) -> None:
    if args == "diff":
        await show_diff(session, "")
    elif args == "off":
        session.settings.set("flags.workspace", False)
        session.settings.set("sandbox.enabled", False)
        session.show("The workspace is off.")
    elif args in ("", "on"):
        workspace_of(session).enter(Path.cwd())
    else:
        raise AiaError(f"/workspace takes off or diff, not '{shorten(args)}'.")


async def show_diff(session: Session, _: str) -> None:
    from .journal import show_changes

    await show_changes(session)


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("workspace", offered_tools)]


@hookimpl
def aia_services() -> list[Service]:
    workspaces: Workspaces = workspace_of
    return [
        Service(Instructor, Briefing()),
        Service(Workspaces, workspaces),
        Service("workspace", workspaces),
        Service("tools.preview", preview),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, refuse_a_bad_start),
        Listener(BannerWanted, add_to_banner),
        Listener(Rewound, follow_rewind),
        Listener(TurnEnded, save_changes),
        Listener("chat.deleted", erase_changes),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "workspace",
            "Let the robots read, edit and run in the current directory",
            switch,
            usage="[off|diff]",
            complete=lambda _: ["off", "diff"],
        ),
        Directive("diff", "Show what this chat has changed in the workspace", show_diff, bare=True),
    ]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "flags.workspace",
            bool,
            False,
            "Let the robots read, edit and run in the current directory",
            ("-w", "--workspace"),
            "--no-workspace",
        ),
        Setting(
            "workspace.allow",
            list,
            [],
            "Commands that begin with these words run unasked",
            ("--allow",),
            metavar="WORDS",
            whole_values=True,
        ),
        Setting(
            "workspace.copy_mb",
            float,
            100.0,
            "Most MB of the workspace that is copied, for /compete or to undo a command",
            minimum=0,
        ),
        Setting(
            "sandbox.enabled",
            bool,
            False,
            "As -w, but edits and commands run unasked, and commands only inside bubblewrap",
            ("--sandbox",),
            "--no-sandbox",
        ),
        Setting("sandbox.read", list, [], "More folders that a command in the sandbox may read"),
    ]
