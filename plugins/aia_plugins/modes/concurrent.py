"""/concurrent: a robot for each group of servers, all at work at once, and one merged answer."""

from __future__ import annotations

from collections import Counter

from aia import Mode, Setting, Tool, Turn, describe, hookimpl, keywords, tagged
from aia_plugins.modes._shared.judging import as_judge

# Words that tools' names share with messages on any subject.
_COMMON = """a an the and or of to in on for from with by at as is it me my all any new one more many
get set list show read write create make add update edit delete remove find search run call use check
send put move open close start stop take give tell info information data detail item name id result
server tool mcp"""

_PART = """Several robots are working on the user's message at the same time, each with different tools. \
You have those of {group}. Do the part that your tools are for, and leave the rest to the others. \
Report what you found or did. If no part is yours, say so in one line and call no tool."""

_MERGE = """{prompt}

Robots with different tools have each worked on their part of the message above. Their reports:

{reports}

Merge the reports into one answer to the message. Say what is missing because a robot failed."""


async def _groups(turn: Turn) -> dict[str, list[Tool]]:
    groups: dict[str, list[Tool]] = {}
    for tool in await turn.session.tools():
        if tool.group:
            groups.setdefault(tool.group, []).append(tool)
    return groups


def _concerned(turn: Turn, groups: dict[str, list[Tool]]) -> list[str]:
    """The groups that the message names, or for which it has a word that only their tools' names have."""
    common = keywords(_COMMON)
    said = keywords(turn.written or turn.prompt)
    words = {
        group: keywords(" ".join(f"{t.source} {t.name}" for t in tools)) for group, tools in groups.items()
    }
    having = Counter(word for each in words.values() for word in each)
    telling = {word for word in said - common if having[word] == 1}
    return [group for group in groups if words[group] & telling or said >= (keywords(group) or {group})]


async def claims(turn: Turn) -> bool:
    settings = turn.session.settings
    if not settings["concurrency.auto"]:
        return False
    concerned = _concerned(turn, await _groups(turn))
    return bool(len(concerned) >= settings["concurrency.threshold"])


async def run_unasked(turn: Turn) -> None:
    groups = await _groups(turn)
    await _share_out(turn, {group: groups[group] for group in _concerned(turn, groups)})


async def run(turn: Turn) -> None:
    await _share_out(turn, await _groups(turn))


async def _share_out(turn: Turn, groups: dict[str, list[Tool]]) -> None:
    if len(groups) < 2:
        return
    turn.show(f"Running {len(groups)} server groups at once: {', '.join(groups)}...")
    robots = [turn.new_robot(group, _PART.format(group=group)).but(tools=groups[group]) for group in groups]
    outcomes = await turn.settle(robot.ask(turn.prompt) for robot in robots)
    errors = [outcome.error for outcome in outcomes if outcome.error]
    if len(errors) == len(outcomes):
        raise errors[0]
    reports = []
    for group, outcome in zip(groups, outcomes, strict=True):
        if outcome.error:
            turn.session.report(outcome.error, f"{group} failed: ")
        text = f"[FAILED] {describe(outcome.error)}" if outcome.error else outcome.value
        reports.append(tagged("report", text or "", group=group))
    turn.show("Merging results...")
    brief = _MERGE.format(prompt=turn.prompt, reports="\n\n".join(reports))
    await turn.answer(await as_judge(turn.chief), brief)


@hookimpl
def aia_modes() -> list[Mode]:
    help, title = "Split the MCP servers across robots that work at the same time", "Concurrent MCP"
    return [
        Mode("concurrent", help, run, ("conc",), title=title),
        Mode("concurrent_auto", help, run_unasked, title=title, claims=claims, priority=-20, listed=False),
    ]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "concurrency.auto",
            bool,
            False,
            "Use /concurrent unasked when a message bears on several groups of MCP servers",
            ("--concurrent-auto",),
            "--no-concurrent-auto",
        ),
        Setting("concurrency.threshold", int, 2, "How many groups --concurrent-auto takes", minimum=2),
    ]
