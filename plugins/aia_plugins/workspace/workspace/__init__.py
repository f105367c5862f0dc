"""-w and /workspace: the robots read, search, edit and run in the current directory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia import (
    AiaError,
    BannerWanted,
    CheckedCascade,
    Directive,
    Instructor,
    Listener,
    Preview,
    Previewer,
    Refused,
    Rewound,
    Robot,
    Service,
    Session,
    SessionStarted,
    Setting,
    Tool,
    ToolSource,
    ToolUse,
    Turn,
    TurnStarted,
    Workspaces,
    hookimpl,
    in_thread,
    shorten,
)
from aia_plugins.workspace._shared.views import View, Views

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from .contract import Contract

_ROUNDS = 200


def is_on(session: Session) -> bool:
    return bool(session.settings["flags.workspace"] or session.settings["sandbox.enabled"])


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

        session = robot.session
        tools = [tool for tool in await session.tools() if tool.source == "workspace"]
        may_change = any(not tool.read_only for tool in tools)
        return await in_thread(briefing, workspace_of(session).workspace, may_change)


def set_the_rounds(session: Session, _: SessionStarted | TurnStarted) -> None:
    """Only the default changes, so a limit that the user has set holds."""
    if is_on(session):
        session.settings.set("limits.tool_rounds", _ROUNDS, "default")
    else:
        session.settings.unset("limits.tool_rounds", "default")


def brief_anew(session: Session, event: Rewound) -> None:
    if is_on(session) and (event.reason == "resume" or not session.transcript):
        from .briefing import forget

        forget(session)


class Cascades:
    async def check(self, session: Session, check: str) -> None:
        if not is_on(session):
            raise Refused("A cascade with a CHECK needs a workspace. Start AIA with -w, or type /workspace.")

    async def run(self, turn: Turn, check: str) -> None:
        from .cascade import run

        await self.check(turn.session, check)
        await run(turn, workspace_of(turn.session), check)


def viewing(session: Session, commit: str = "") -> AbstractAsyncContextManager[View]:
    from .views import open_view

    return open_view(session, commit)


async def refuse_a_bad_start(session: Session, _: SessionStarted) -> None:
    if is_on(session):
        await workspace_of(session).check()


def add_to_banner(session: Session, event: BannerWanted) -> None:
    if is_on(session):
        event.add("Workspace", workspace_of(session).summary)


async def switch(session: Session, args: str) -> None:
    if args == "diff":
        await show_diff(session, "")
    elif args == "off":
        session.settings.set("flags.workspace", False)
        session.settings.set("sandbox.enabled", False)
        session.settings.set("workspace.last", "", "chat")
        session.show("The workspace is off.")
    elif args in ("", "on"):
        workspace_of(session).enter(session.folder)
    else:
        raise AiaError(f"/workspace takes off or diff, not '{shorten(args)}'.")


async def show_diff(session: Session, _: str) -> None:
    from .record.showing import show_changes

    await show_changes(session, workspace_of(session).root)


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
        Service(Views, viewing),
        Service(Previewer, preview),
        Service(CheckedCascade, Cascades()),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    from . import following

    return [
        Listener(SessionStarted, refuse_a_bad_start),
        Listener(SessionStarted, set_the_rounds),
        Listener(TurnStarted, set_the_rounds),
        Listener(Rewound, brief_anew),
        Listener(BannerWanted, add_to_banner),
        *following.listeners(),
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
            250.0,
            "Most MB of the workspace that is kept before a command, so that /undo can put it back",
            minimum=0,
        ),
        Setting("workspace.last", str, "", "The folder that a saved chat worked in; AIA sets it", saved=True),
        Setting(
            "workspace.keep_mb",
            float,
            1000.0,
            "Most MB that the changes of all chats take on disk; the oldest go first",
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
        Setting(
            "sandbox.hide", list, [], "More files to hide in the sandbox, as paths or .gitignore's patterns"
        ),
    ]
