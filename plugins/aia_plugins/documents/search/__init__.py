"""`--docs`: searches the user's files for each message, and `--search` with no chat model."""

from __future__ import annotations

import os

from aia import (
    Action,
    BannerWanted,
    Directive,
    Listener,
    Session,
    SessionStarted,
    Setting,
    Tool,
    ToolSource,
    TurnStarted,
    hookimpl,
)


def check_paths(session: Session, event: SessionStarted) -> None:
    """A misspelt flag stops the run at once. A saved chat opens even if its folder is gone."""
    if session.root is session and session.settings.source("search.docs") == "command line":
        from .places import places

        places(session)


async def add_passages(session: Session, event: TurnStarted) -> None:
    if session.settings["search.docs"]:
        from .context import add_passages

        await add_passages(event.turn)


def tools(session: Session) -> list[Tool]:
    if not session.settings["search.docs"]:
        return []
    from .context import TOOL

    return [TOOL]


def add_to_banner(session: Session, banner: BannerWanted) -> None:
    if paths := session.settings["search.docs"]:
        banner.add("Docs", ", ".join(paths))


async def docs(session: Session, args: str) -> None:
    from .commands import docs

    await docs(session, args)


async def list_passages(session: Session, query: str) -> int:
    from .commands import list_passages

    return await list_passages(session, query)


async def forget(session: Session, path: str) -> str:
    from .commands import forget

    return await forget(session, path)


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check_paths),
        Listener(TurnStarted, add_passages),
        Listener(BannerWanted, add_to_banner),
    ]


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("search", tools)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("docs", "Search files or folders for each message", docs, usage="[FILE... | --clear]")]


@hookimpl
def aia_options() -> list[Setting | Action]:
    as_json = Setting(
        "search.as_json", bool, False, "One JSON object a passage", ("--json",), for_this_run=True
    )
    return [
        Setting(
            "search.docs",
            list,
            [],
            "Search this folder, file or glob for each message",
            ("--docs",),
            negation="--no-docs",
            reads="**",
            metavar="PATH",
            parse=lambda paths: [str(path) for path in paths],
            whole_values=True,
            saved=True,
            for_saving=lambda paths: [os.path.abspath(os.path.expanduser(path)) for path in paths],
        ),
        Setting("search.passages", int, 8, "Passages that go with a message", minimum=1, maximum=100),
        Setting("search.vectors", bool, True, "Search by meaning too, if the search extra is installed"),
        Setting("search.embeddings", str, None, "A server's model for the vectors, as ollama/all-minilm"),
        Action(("--search",), "List the ten best passages of --docs", list_passages, "QUERY", (as_json,)),
        Action(("--forget-index",), "Delete the index of a path, or those of --docs", forget, "[PATH]"),
    ]
