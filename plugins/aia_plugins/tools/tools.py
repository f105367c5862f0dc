"""Which tools the robots get, and showing them: the filters, /tools, the banner's line and each call."""

from __future__ import annotations

import json
import math
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from aia import (
    Action,
    BannerWanted,
    Directive,
    Listener,
    Service,
    Session,
    Setting,
    Tool,
    ToolEnded,
    ToolFilter,
    ToolSource,
    ToolStarted,
    ToolUse,
    columns,
    hookimpl,
    keywords,
    matches_terms,
    resolve,
    shorten,
)

_RECENT_MESSAGES = 12


class Filter:
    def allows(self, session: Session, tool: Tool) -> bool:
        return _allowed(session, tool.name, tool.source)

    def select(self, session: Session, tools: Sequence[Tool], message: str) -> Sequence[Tool]:
        most = session.settings["limits.tools_offered"]
        if len(tools) <= most or not session.settings["flags.auto_tool_filter"]:
            return tools
        # "Yes, do that" matches nothing, so what was just used and said settles the ties.
        recent = session.transcript[-_RECENT_MESSAGES:]
        used = {call.name for each in recent for call in each.tool_calls}
        said = " ".join(each.text[:1000] for each in recent if each.role != "tool")
        now, before = _scores(tools, message), _scores(tools, said)
        ranked = sorted(
            range(len(tools)), key=lambda n: -(now[n] + 3 * (tools[n].name in used) + before[n] / 100)
        )
        return [tools[n] for n in sorted(ranked[:most])]  # in their own order, which keeps a provider's cache


def _allowed(session: Session, name: str, source: str) -> bool:
    allowed, rejected = session.settings["tools.allowed"], session.settings["tools.rejected"]
    if not (allowed or rejected):
        return True

    def matches(part: str) -> bool:
        # `source_name` is what a tool is called while its name clashes, and it must hold at other times too.
        return _plain(part) in _plain(name) or _plain(part) == _plain(f"{source}_{name}")

    return (not allowed or any(map(matches, map(str, allowed)))) and not any(map(matches, map(str, rejected)))


@lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "_", name.strip("*").lower())


@lru_cache(4096)
def _words(name: str, description: str) -> tuple[frozenset[str], frozenset[str]]:
    return keywords(name), keywords(f"{name} {description}")


def _scores(tools: Sequence[Tool], text: str) -> list[float]:
    """A word counts for more the fewer tools have it, in a name, and in a short description."""
    wanted = keywords(text)
    described = [_words(f"{tool.source} {tool.name}", tool.description) for tool in tools]
    having = Counter(word for _, words in described for word in words & wanted)
    rarity = {word: math.log((len(tools) + 1) / count) for word, count in having.items()}
    return [
        sum(rarity[word] * (3 if word in name else 1 / (1 + len(words) / 50)) for word in words & wanted)
        for name, words in described
    ]


async def listing(session: Session, terms: str) -> str:
    everything = await session.tools()
    tools = [t for t in everything if matches_terms(f"{t.name} {t.source} {t.description}", terms)]
    if not everything:
        return "No tools are loaded. Add some with --tools FILE or --mcp FILE."
    if not tools:
        return f"None of the {len(everything)} tools matches '{terms}'."
    gate = {"ask": "asks", "deny": "denied", "approve": ""}[session.settings.get("tools.approval", "approve")]
    cells = [(tool.name, tool.source, gate if tool.needs_approval else "") for tool in tools]
    rows = columns(cells, "  ").split("\n")
    indent = max(map(len, rows))
    room = max(30, shutil.get_terminal_size().columns - indent - 3)
    lines = [f"Tools ({len(tools)} of {len(everything)}):" if terms else f"Tools ({len(tools)}):"]
    for row, tool in zip(rows, tools, strict=True):
        lines.append(f"{row:{indent}}  " + shorten(tool.description.strip().partition("\n\n")[0], room))
    most = session.settings["limits.tools_offered"]
    if len(everything) > most and session.settings["flags.auto_tool_filter"]:
        lines.append(f"Each message goes with the {most} that match it best (limits.tools_offered).")
    return "\n".join(lines)


async def show_listing(session: Session, terms: str) -> None:
    session.show(await listing(session, terms))


async def banner(session: Session, event: BannerWanted) -> None:
    """Counts functions as they are, since describing them would load pydantic before the first prompt."""
    count = 0
    for source in session.registry.all(ToolSource):
        if not source.waits:
            try:
                given = await resolve(source.tools(session)) if callable(source.tools) else source.tools
                names = [each.name if isinstance(each, Tool) else each.__name__ for each in given]
            except Exception:  # the first message names the trouble
                continue
            count += sum(_allowed(session, name, source.name) for name in names)
    event.add("Tools", f"{count or 'none'} loaded")


def _show(session: Session, mark: str, use: ToolUse, text: str, ending: str = "") -> None:
    who = "" if use.robot == session.crew[0].name else f"{use.robot}: "
    start = f"{mark} {who}{use.tool.name}"
    room = max(40, shutil.get_terminal_size().columns - len(start + ending) - 2)
    session.notice(f"{start} {shorten(session.secrets.redact(text), room)}{ending}")


def show_call(session: Session, event: ToolStarted) -> None:
    arguments = (
        f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in event.use.arguments.items()
    )
    _show(session, "→", event.use, " ".join(arguments))


def show_result(session: Session, event: ToolEnded) -> None:
    _show(session, "✗" if event.failed else "←", event.use, event.result, f" ({event.seconds:.1f}s)")


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ToolFilter, Filter())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(BannerWanted, banner),
        Listener(ToolStarted, show_call),
        Listener(ToolEnded, show_result),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("tools", "List the tools, or those that match", show_listing, usage="[FILTER]")]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "tools.allowed",
            list,
            [],
            "Keep only the tools that have one of these in their names",
            ("--allowed-tools",),
            metavar="PARTS",
        ),
        Setting(
            "tools.rejected",
            list,
            [],
            "Drop the tools that have one of these in their names, even if allowed",
            ("--rejected-tools",),
            metavar="PARTS",
        ),
        Setting("flags.auto_tool_filter", bool, True, "Offer only the best matches of a large set of tools"),
        Setting("limits.tools_offered", int, 30, "Most tools that go with one message", minimum=1),
        Action(("--list-tools",), "List the tools, or those that match", listing, "[FILTER]"),
    ]
