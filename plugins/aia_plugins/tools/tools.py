"""Which tools the robots get, and showing them: the filters, /tools, the banner's line and each call."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from aia import (
    Action,
    BannerWanted,
    CallEnded,
    Directive,
    EmbeddedScreen,
    Listener,
    Service,
    Session,
    Setting,
    Tool,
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
from aia_plugins.tools._shared.approval import POLICY

_RECENT_MESSAGES = 12
_WORTH_CACHING = 4000  # characters
_MOST_FOUND = 8
_QUERY = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "Names of tools, or words for what they do"}},
    "required": ["query"],
}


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
        now = _scores(tools, message)
        before = _scores(tools, said)
        search = session.state("tools.search", _Search)
        # Any change of tools has the whole conversation paid for again, so a long one keeps those it has.
        is_chat = session.turn is not None and session.turn.question.text == message
        is_long = sum(len(each.text) for each in session.transcript) > _WORTH_CACHING
        kept = search.offered if is_chat and is_long else ()

        def rank(n: int) -> tuple[int, bool, float]:
            name = tools[n].name
            score = now[n] + 3 * (name in used) + before[n] / 100
            return search.found.get((message, name), 0), name in kept, score

        ranked = sorted(range(len(tools)), key=rank, reverse=True)
        room = max(1, most - 1)  # the search takes a place
        # In their own order, which keeps a provider's cache.
        chosen = [tools[n] for n in sorted(ranked[:room])]
        left_out = [tools[n] for n in sorted(ranked[room:])]
        if is_chat:
            search.offered = {tool.name for tool in chosen}
        if not search.announced:
            search.announced = True
            session.notice(
                f"Offering {room} of {len(tools)} tools (limits.tools_offered). The model can find the rest."
            )
        return [*chosen, search.tool(tools, left_out, message, min(room, _MOST_FOUND))]


class _Search:
    """The tool with which a model finds those that were left out."""

    def __init__(self) -> None:
        self.announced = False
        self.offered: set[str] = set()
        """The tools that the conversation had last."""
        self.found: dict[tuple[str, str], int] = {}
        """The tools found for each message. Later finds have higher numbers."""
        self._searches = itertools.count(1)

    def tool(self, tools: Sequence[Tool], left_out: Sequence[Tool], message: str, most: int) -> Tool:
        names = ", ".join(tool.name for tool in left_out)

        async def run(use: ToolUse) -> str:
            matches = _matching(left_out, str(use.arguments.get("query") or ""))[:most]
            if not matches:
                return f"No tool matches those words. Ask for one of these by its name: {names}"
            number = next(self._searches)
            self.found |= {(message, tool.name): number for tool in matches}
            lines = [f"{tool.name}: {shorten(tool.description, 200)}" for tool in matches]
            return "\n".join(["You can now call these tools:", *lines])

        name = "find_tools"
        while any(tool.name == name for tool in tools):
            name += "_"
        # Some providers refuse a description of more than 1,024 characters.
        description = (
            "Find a tool that is not among those you see, and make it callable. "
            f"Use this before you say that you lack a tool. There are {len(left_out)}: {shorten(names, 850)}"
        )
        return Tool(name, description, _QUERY, run, read_only=True, source="tools")


def _matching(tools: Sequence[Tool], query: str) -> list[Tool]:
    """The tools that the query names, or else those that share a word with it, the best first."""
    words = re.findall(r"[\w-]+", query)
    if named := [tool for tool in tools if tool.name in words]:
        return named
    scores = _scores(tools, query)
    return [tools[n] for n in sorted(range(len(tools)), key=lambda n: -scores[n]) if scores[n]]


def _allowed(session: Session, name: str, source: str) -> bool:
    allowed = session.settings["tools.allowed"]
    rejected = session.settings["tools.rejected"]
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
    gate = {"ask": "asks", "deny": "denied"}.get(session.settings.get(POLICY), "")
    cells = [(tool.name, tool.source, gate if tool.needs_approval else "") for tool in tools]
    rows = columns(cells, "  ").split("\n")
    indent = max(map(len, rows))
    room = max(30, _width() - indent - 3)
    lines = [f"Tools ({len(tools)} of {len(everything)}):" if terms else f"Tools ({len(tools)}):"]
    for row, tool in zip(rows, tools, strict=True):
        lines.append(f"{row:{indent}}  " + shorten(tool.description.strip().partition("\n\n")[0], room))
    most = session.settings["limits.tools_offered"]
    if len(everything) > most and session.settings["flags.auto_tool_filter"]:
        lines.append(
            f"A message goes with {most} at most (limits.tools_offered). The model can find the rest."
        )
    return "\n".join(lines)


async def show_listing(session: Session, terms: str) -> None:
    session.show(await listing(session, terms))


async def banner(session: Session, event: BannerWanted) -> None:
    """Counts functions as they are, since describing them would load pydantic before the first prompt."""
    count = 0
    for source in session.registry.all(ToolSource):
        if not (source.waits or source.on_request):
            try:
                given = await resolve(source.tools(session)) if callable(source.tools) else source.tools
                names = [each.name if isinstance(each, Tool) else each.__name__ for each in given]
            except Exception:  # the first message names the trouble
                continue
            count += sum(_allowed(session, name, source.name) for name in names)
    event.add("Tools", f"{count or 'none'} loaded")


def _show(session: Session, mark: str, robot: str, tool: str, text: str, ending: str = "") -> None:
    is_alone = [member.name for member in session.crew] == [robot]
    who = "" if is_alone else f"{robot}: "
    start = f"{mark} {who}{tool}"
    room = max(40, _width() - len(start + ending) - 2)
    session.notice(f"{start} {shorten(session.secrets.redact(text), room)}{ending}")


def show_call(session: Session, event: ToolStarted) -> None:
    if isinstance(session.screen, EmbeddedScreen):
        return
    use = event.use
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in use.arguments.items())
    _show(session, "→", use.robot, use.tool.name, " ".join(arguments))


def show_result(session: Session, event: CallEnded) -> None:
    if event.seconds is None or event.status == "cancelled" or isinstance(session.screen, EmbeddedScreen):
        return
    result = event.result
    ending, _, last_lines = result.summary.partition("\n")
    mark = "✗" if result.failed else "←"
    _show(
        session, mark, event.origin.robot, event.call.name, ending or result.text, f" ({event.seconds:.1f}s)"
    )
    if last_lines:
        session.notice("\n".join(f"  │ {line}" for line in last_lines.split("\n")))


def _width() -> int:
    import shutil

    return shutil.get_terminal_size().columns


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ToolFilter, Filter())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(BannerWanted, banner),
        Listener(ToolStarted, show_call),
        Listener(CallEnded, show_result),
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
