"""The terminal under rough use: stray keys, Ctrl+Z, redirections and code that prints."""

import signal
import subprocess
import sys
import termios
from pathlib import Path

from aia import config_dir
from support.standin import Reply
from support.terminal import PROMPT

CTRL_C, CTRL_Z = "\x03", "\x1a"
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


def as_the_shell_left_it(screen):
    echoes = termios.tcgetattr(screen.child.child_fd)[3] & termios.ECHO
    return echoes and screen.raw.rfind(SHOW_CURSOR) > screen.raw.rfind(HIDE_CURSOR)


def test_keys_pressed_during_a_one_shot_answer_leave_no_trace(terminal, server):
    server.script(Reply("word " * 60, end="stall"))
    screen = terminal("say a lot")
    screen.until(lambda text: text.count("word") == 60)
    screen.send("stray\r\r" + CTRL_C)
    assert screen.finish() == 130 and screen.text.split() == ["word"] * 60 and as_the_shell_left_it(screen)


def test_ctrl_z_lends_the_terminal_and_enter_while_waiting_ends_nothing(terminal, server):
    server.script(Reply("half an answer", end="stall"))
    screen = terminal(shell="set -m; aia --chat; echo Back at the shell; read line; fg")
    screen.ready()
    screen.send("first\r")
    screen.until("half an answer")
    screen.send(CTRL_Z)
    screen.until("Back at the shell")
    assert as_the_shell_left_it(screen)
    screen.send("\r")
    screen.until("half an answer")
    screen.send(CTRL_C)
    screen.ready()
    screen.send("second\r\r\r")
    screen.until("\nOK\n")
    screen.send("third\r")
    screen.until(lambda text: text.count("\nOK\n") == 2)
    assert [request.prompt for request in server.requests] == ["first", "second", "third"]


def test_a_question_is_whole_when_standard_error_is_elsewhere(terminal, server):
    Path("tools.py").write_text("def remove(path: str):\n    'Removes.'\n")
    server.script(Reply(tool_calls=[("remove", {"path": "precious"})]))
    assert "path: precious" in terminal(shell="aia --tools tools.py 'tidy up' 2>log").until("[y/N/a]")


def test_what_a_mode_prints_is_readable_and_two_presses_stop_a_part_that_blocks(terminal, server, write):
    write(
        config_dir() / "plugins/stuck.py",
        "import asyncio, signal, time\n"
        "from aia import Mode, hookimpl\n"
        "async def part(turn):\n"
        "    with turn.session.screen.activity('A long label'):\n"
        "        await asyncio.sleep(0.1)\n"
        "        signal.raise_signal(signal.SIGINT); print('Stuck'); time.sleep(600)\n"
        "@hookimpl\n"
        "def aia_modes(): return [Mode('stuck', '', lambda turn: turn.parallel([part(turn)]))]\n",
    )
    screen = terminal("--chat")
    screen.enter("/stuck")
    screen.send("go\r")
    screen.until("\nStuck\n")
    screen.send(CTRL_C)  # the first press is the part's own, so that the two cannot merge
    assert "\nCancelled.\n" in screen.ready() and screen.enter("still here").endswith(PROMPT)


def test_a_paste_that_waits_behind_a_question_is_kept(terminal, server, write):
    write(
        config_dir() / "plugins/asks.py",
        "import select\n"
        "from aia import Directive, hookimpl\n"
        "async def sure(session, _):\n"
        "    print('Paste now', end=' ', flush=True); select.select([0], [], [])\n"
        "    await session.choose('Sure?', 'yn', 'n')\n"
        "@hookimpl\n"
        "def aia_directives(): return [Directive('sure', '', sure)]\n",
    )
    screen = terminal("--chat")
    screen.ready()
    screen.send("/sure\r")
    screen.until("Paste now")
    screen.paste("y\rpasted")
    screen.until("A question waits")
    screen.send("\r")
    screen.until(lambda text: text.endswith("[y/N]"))
    screen.send("n\r")
    screen.until("AI:")
    assert server.requests[0].prompt == "y\npasted"


def test_help_wraps_inside_its_column(terminal, server):
    listing = terminal("--chat", columns=80).enter("/help").partition("Everyday:\n")[2].partition("\n\n")[0]
    assert all(line.startswith(("  /", " " * 20)) for line in listing.splitlines()) and "\n    " in listing


def test_ctrl_c_while_it_starts_is_quiet(scratch_home):
    Path("pluggy.py").write_text(
        "import signal; signal.raise_signal(signal.SIGINT)"
    )  # found before the library
    start = "import aia_launcher; aia_launcher.main()"
    result = subprocess.run([sys.executable, "-c", start], capture_output=True)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")


def test_a_dumb_terminal_gets_no_escape_codes(terminal, server):
    screen = terminal("--chat", env={"TERM": "dumb"})
    screen.enter("hello")
    screen.send("exit\r")
    assert screen.finish() == 0 and "\nOK\n" in screen.text and b"\x1b" not in screen.raw


def test_a_thread_may_speak_while_work_is_shown(terminal, server, write):
    write(
        config_dir() / "plugins/threaded.py",
        "from aia import Action, hookimpl, in_thread\n"
        "async def run(session, _):\n"
        "    with session.screen.activity('Work') as activity:\n"
        "        await in_thread(lambda: (activity.write('Passing'), session.warn('Lasting')))\n"
        "@hookimpl\n"
        "def aia_options(): return [Action(('--work',), '', run)]\n",
    )
    screen = terminal("--work")
    assert screen.finish() == 0 and screen.text == "Lasting" and b"Passing" in screen.raw


def test_keys_pressed_before_ctrl_c_do_not_reach_the_shell(terminal, server):
    server.script(Reply("half", end="stall"))
    screen = terminal(shell="trap : INT; aia 'go on'; echo Ended; read line; echo Read $line.")
    screen.until("half")
    screen.send("stray\r" + CTRL_C)
    screen.until("Ended")
    screen.send("later\r")
    assert screen.finish() == 0 and "Read later." in screen.text
