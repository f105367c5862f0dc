"""Example plugins, and the examples in the manual."""

import re

from .command import ROOT

EXAMPLE = """
from aia import Directive, Mode, Session, Turn, hookimpl


async def count(session: Session, args: str) -> None:
    session.show(f"{len(args.split())} words")


async def rethink(turn: Turn) -> None:
    drafters = [turn.new_robot("Bold"), turn.new_robot("Careful")]
    drafts = await turn.parallel(robot.ask(turn.prompt) for robot in drafters)
    turn.show("Choosing...")
    await turn.answer(turn.chief, "Improve on the better draft:\\n\\n" + "\\n\\n".join(drafts))


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive(name="count", help="Count words", run=count, aliases=("wc",))]


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode(name="rethink", help="Draft twice, then improve", run=rethink)]
"""


PAGES = ["../README.md", *sorted(page.name for page in (ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    """The page's code blocks in that language."""
    fenced = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", (ROOT / "docs" / page).read_text(encoding="utf-8"))
    return [code for name, code in fenced if name == language]
