"""Puts a crew to work on a real terminal, and saves its screen as the README's picture.

It uses the models in AIA_MODEL, or else the embedded one in two roles. Your settings and saved chats
are left alone.
"""

import io
import os
import re
import sys
import tempfile
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import pexpect
import pyte
from rich.console import Console
from rich.style import Style
from rich.text import Text

PICTURE = Path(__file__).parents[1] / "docs/chat.svg"
COLUMNS, ROWS = 112, 40
QUESTION = "Should a small team write its own database?"
ROLES = {
    "optimist": "You are an optimist. Give the best reasons in favour.",
    "planner": "You are a planner. Answer with a numbered list of short steps.",
}
MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
TOKENS = 90  # that a robot has written when the picture is taken


def set_up(scratch: Path) -> dict[str, str]:
    """Saves the roles, and returns the environment that finds them."""
    (scratch / "roles").mkdir()
    for name, text in ROLES.items():
        (scratch / "roles" / f"{name}.md").write_text(text, encoding="utf-8")
    models = ",".join(f"{MODEL}={role}" for role in ROLES)
    places = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "AIA_PROMPTS__DIR"), str(scratch))
    return {"AIA_MODEL": models, **os.environ, **places, "TERM": "xterm-256color"}


def is_well_along(text: str) -> bool:
    counts = [int(count) for count in re.findall(r"~(\d+) tokens", text)]
    return len(counts) > 1 and max(counts) >= TOKENS


def hold_chat() -> pyte.Screen:
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.Stream(screen)
    with tempfile.TemporaryDirectory() as scratch:
        env = set_up(Path(scratch))
        env.pop("TMUX", None)
        command = str(Path(sys.executable).with_name("aia"))
        chat = pexpect.spawn(command, ["--chat"], env=env, dimensions=(ROWS, COLUMNS), encoding="utf-8")

        def watch(condition: Callable[[str], bool]) -> None:
            while not condition("\n".join(screen.display)):
                output = chat.read_nonblocking(1 << 16, timeout=120)
                stream.feed(output.replace("\x1b[2m", "\x1b[90m"))  # pyte knows grey, but not dim

        watch(lambda text: "◆" in text)
        chat.send(QUESTION + "\r")
        watch(is_well_along)
        chat.close(force=True)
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
    last = max(row for row, text in enumerate(screen.display) if text.strip())
    for row in range(last + 1):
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
