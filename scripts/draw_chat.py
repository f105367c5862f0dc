"""Holds a chat on a real terminal, and saves its screen as the README's picture.

It uses the models in AIA_MODEL, or else the embedded one. Your settings and saved chats are left alone.
"""

import io
import os
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import pexpect
import pyte
from rich.console import Console
from rich.style import Style
from rich.text import Text

PICTURE = Path(__file__).parents[1] / "docs/chat.svg"
COLUMNS, ROWS = 104, 200
LINES = [
    "Write a Python function that reverses a string. Code only.",
    "/add_recruit tester You write one short pytest test for the code you are shown.",
    "@tester write one test for that function.",
]


def hold_chat() -> pyte.Screen:
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.Stream(screen)
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ.copy()
        env.update(TERM="xterm-256color", XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch)
        command = [str(Path(sys.executable).with_name("aia")), "--chat"]
        chat = pexpect.spawn(command[0], command[1:], env=env, dimensions=(ROWS, COLUMNS), encoding="utf-8")
        for prompts, line in enumerate([*LINES, ""], 1):
            while "".join(screen.display).count("#=>") < prompts:
                stream.feed(chat.read_nonblocking(1 << 16, timeout=120))
            chat.send(line + "\r")
        chat.expect(pexpect.EOF)
    return screen


def colour(name: str) -> str | None:
    named = {"default": None, "brown": "yellow", "brightbrown": "bright_yellow"}
    if name in named:
        return named[name]
    return (
        f"#{name}"
        if len(name) == 6 and set(name) <= set("0123456789abcdef")
        else name.replace("bright", "bright_")
    )


def main() -> None:
    screen = hold_chat()
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    for row in range(screen.cursor.y + 1):
        cells = (screen.buffer[row][column] for column in range(COLUMNS))
        text = Text()
        for (foreground, bold), run in groupby(cells, lambda cell: (cell.fg, cell.bold)):
            text.append("".join(cell.data for cell in run), Style(color=colour(foreground), bold=bold))
        text.rstrip()
        console.print(text)
    picture = console.export_svg(title="aia --chat", unique_id="chat")
    start, end = picture.index("@font-face"), picture.index(".chat-matrix")
    PICTURE.write_text(picture[:start] + picture[end:], encoding="utf-8")  # no fonts from the web


if __name__ == "__main__":
    main()
