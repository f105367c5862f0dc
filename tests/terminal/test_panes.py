"""A crew's words on a real terminal: live in panes, and then once in the scrollback."""

import os
import re
import shutil
import subprocess
import threading
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import Activity, Screen, config_dir
from aia.terminal.markdown.styled import cells
from aia.terminal.panes import Panes
from support.command import AIA
from support.standin import Reply
from support.terminal import PROMPT
from support.wire import openai_events

LINES = 14
CTRL_C = "\x03"


class HeldCrew:
    """Each robot writes its whole answer, and ends it only when told."""

    def __init__(self, server, size, lines_end="\n"):
        self._lines_end = lines_end
        self.models = ",".join(f"openai/m{place}" for place in range(size))
        self.words = Counter(f"m{place}w{line}." for place in range(size) for line in range(LINES))
        self.may_end = threading.Event()
        server.default = lambda request: Reply(events=self._events(request))

    def _events(self, request):
        lines = (f"日本語の文 🎉 {'and so on ' * 3}{request.model}w{line}." for line in range(LINES))
        for event in openai_events(Reply(self._lines_end.join(lines), chunk=100), request):
            if '"stop"' in event:
                self.may_end.wait(60)
            yield event


def words_in(text):
    return Counter(re.findall(r"m\d+w\d+\.", text))


def last_words(text):
    return re.findall(rf"m\d+w{LINES - 1}\.", text)


@pytest.mark.parametrize(
    ("columns", "robots", "abreast", "panes"),
    [
        *[(60, 2, 1, 2), (60, 4, 1, 4), (60, 12, 1, 12)],
        *[(120, 2, 2, 2), (120, 4, 2, 4), (120, 12, 2, 12)],
        *[(200, 2, 2, 2), (200, 4, 4, 4), (200, 12, 4, 12)],
    ],
)
def test_each_answer_is_live_and_then_there_once(terminal, server, columns, robots, abreast, panes):
    crew = HeldCrew(server, robots)
    screen = terminal("-m", crew.models, "go on", columns=columns)
    live = screen.until(lambda text: len(last_words(text)) == panes == text.count(" tokens"))
    assert len(re.findall(r"\w+ \[openai/m\d+\] [\d.]+s · ~\d+ tokens", live.split("\n")[1])) == abreast
    crew.may_end.set()
    assert screen.finish() == 0
    assert words_in(screen.text) == crew.words and "tokens" not in screen.text


def test_the_robots_that_do_not_fit_keep_their_lines(terminal, server):
    screen = terminal("-m", HeldCrew(server, 12).models, "go on", columns=60, rows=24)
    screen.until(lambda text: len(last_words(text)) == 5 and text.count("] writing") == 7)


@pytest.mark.parametrize("flags", [["--chat"], []])
def test_ctrl_c_leaves_what_each_had_written_once(terminal, server, flags):
    crew = HeldCrew(server, 4)
    screen = terminal(*flags, "-m", crew.models, "go on", columns=120)
    screen.until(lambda text: len(last_words(text)) == 4)
    time.sleep(0.5)  # as on a slow connection, frames are still on their way
    screen.send(CTRL_C)
    screen.ready() if flags else screen.finish()
    assert words_in(screen.text) == crew.words


def test_a_modes_drafts_show_only_while_they_are_written(terminal, server):
    crew = HeldCrew(server, 2)
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/ponder.py").write_text(
        "from aia import Mode, hookimpl\n"
        "async def run(turn):\n"
        "    await turn.parallel(robot.ask('think') for robot in turn.crew); turn.reply('Outcome')\n"
        "@hookimpl\n"
        "def aia_modes(): return [Mode('ponder', '', run)]\n"
    )
    screen = terminal("--mode", "ponder", "-m", crew.models, "go on")
    screen.until(lambda text: len(last_words(text)) == 2)
    crew.may_end.set()
    assert screen.finish() == 0 and screen.text == "Outcome"


def test_a_commands_output_has_no_keys_or_control_codes():
    screen = Screen()
    screen.redact = lambda text: text.replace("sk-" + "x" * 80, "[secret]")
    activity = Activity("make")
    activity.write("**one**\n\x1b[2Jsk-" + "x" * 40)
    activity.write("x" * 40 + "\n")
    assert Panes(screen).rows([activity], 60, 20)[1:] == ["**one**", "␛[2J[secret]"]


def robot_at_work(name, text=""):
    activity = Activity(name)
    activity.is_markdown = activity.is_draft = True
    if text:
        activity.write(text)
    return activity


def test_a_command_has_the_whole_width_and_redraws_its_line():
    command = Activity("make")
    command.write("built\r\n10%\r50%\r")
    rows = Panes(Screen()).rows([robot_at_work("Tobor"), command], 120, 20)
    assert rows[1:3] == ["built", "50%"] and "Tobor" in rows[3]


def test_a_finished_draft_stays_until_its_place_is_needed():
    panes = Panes(Screen())
    work = [robot_at_work("Tobor", "first"), robot_at_work("Zen", "second")]
    panes.rows(work, 120, 20)
    work[0].ended = time.monotonic()
    assert "first" in panes.rows(work, 120, 20)[1]
    work.append(robot_at_work("Jade", "third"))
    assert "first" not in "".join(panes.rows(work, 120, 20))


@given(
    st.lists(st.text("ab 日🎉\n\t*`|#->", max_size=200), max_size=15),
    st.integers(24, 220),
    st.integers(1, 50),
)
def test_panes_stay_on_the_screen(texts, width, height):
    activities = [Activity("Zen [a-model]") for _ in texts]
    for number, (activity, text) in enumerate(zip(activities, texts, strict=True)):
        activity.is_markdown = number % 3 > 0
        activity.write(text)
    rows = Panes(Screen()).rows(activities, width, height)
    assert len(rows) <= height
    for row in rows:
        parts = re.split(r"\x1b\[(\d+)G", re.sub(r"\x1b\[[\d;]*m", "", row))
        edges = [1, *map(int, parts[1::2]), width + 1]
        assert all(
            start + cells(part) <= end for start, end, part in zip(edges, edges[1:], parts[::2], strict=False)
        )


class Tmux:
    """A terminal that wraps its rows anew when it is resized, which pyte does not."""

    def __init__(self, socket):
        self._command = [shutil.which("tmux"), "-u", "-f", os.devnull, "-S", socket]

    def __call__(self, *words):
        return subprocess.run([*self._command, *map(str, words)], capture_output=True, text=True).stdout

    def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition(text := self("capture-pane", "-p", "-J", "-S", "-")):
            assert time.monotonic() < deadline, text
            time.sleep(0.05)
        return text


@pytest.fixture
def tmux(server):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    tmux = Tmux("tmux.socket")
    yield tmux
    tmux("kill-server")


@pytest.mark.parametrize(("columns", "resized", "robots"), [(200, 60, 12), (120, 60, 2), (60, 200, 4)])
def test_a_resize_leaves_no_pane_behind(tmux, server, columns, resized, robots):
    crew = HeldCrew(server, robots)
    tmux("new-session", "-d", "-x", columns, "-y", 40, f"{AIA} --chat -m {crew.models} 'go on'")
    before = tmux.until(lambda text: len(last_words(text)) == robots)
    tmux("resize-window", "-x", resized)
    tmux.until(lambda text: ("│" in text) != ("│" in before))
    crew.may_end.set()
    assert words_in(tmux.until(lambda text: PROMPT in text)) == crew.words


@pytest.mark.parametrize(("columns", "resized"), [(200, 60), (120, 30)])
def test_a_resize_leaves_no_unfinished_paragraph_behind(tmux, server, columns, resized):
    crew = HeldCrew(server, 1, lines_end=" ")
    command = f"{AIA} -m {crew.models} 'go on'; echo Ended; cat"
    tmux("new-session", "-d", "-x", columns, "-y", 40, command)
    tmux.until(last_words)
    tmux("resize-window", "-x", resized)
    crew.may_end.set()
    assert words_in(tmux.until(lambda text: "Ended" in text)) == crew.words


def test_an_answer_on_a_cleared_screen_is_in_the_scrollback_once(tmux, server):
    server.script(Reply(" ".join(f"m0w{n}." for n in range(20)), pace=0.02))
    tmux("new-session", "-d", f"{AIA} 'go on'; echo Ended; cat")
    assert list(words_in(tmux.until(lambda text: "Ended" in text)).values()) == [1] * 20
