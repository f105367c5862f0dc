"""The chat on a real terminal."""

import stat
import termios
import threading
from pathlib import Path

import pytest

from aia import config_dir, data_dir
from support.standin import Reply
from support.terminal import PROMPT
from support.wire import openai_events

UP, CTRL_A, CTRL_C, CTRL_D, CTRL_E, ALT_ENTER = "\x1b[A", "\x01", "\x03", "\x04", "\x05", "\x1b\r"


def prompts(server):
    return [request.prompt for request in server.requests]


def test_a_conversation_from_the_banner_to_the_end(terminal, server):
    server.script("It is **bold**.\n\n```python\nx = 1\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |")
    screen = terminal("--chat")
    banner = screen.ready()
    for part in ("is Online", "Models: gpt-4o-mini", "DB:", "Libs:", "Tools:", "MCP:", "Crew: @tobor"):
        assert part in banner
    assert "Entering interactive chat mode...\n" + "═" * 100 in banner
    shown = screen.enter("first")
    assert "first\n\nAI:\nIt is bold.\n" in shown and "\nx = 1\n" in shown and "1 │ 2" in shown
    screen.enter("econ" + CTRL_A + "s" + CTRL_E + "d" + ALT_ENTER + "line")
    assert [text for _, text in server.requests[1].turns][::2] == ["first", "second\nline"]


@pytest.mark.parametrize("keys", ["exit\r", "\r", CTRL_D, CTRL_C])
def test_the_ways_to_end(terminal, server, keys):
    screen = terminal("--chat")
    screen.ready()
    screen.send("not sent" + CTRL_C + keys)
    assert screen.finish() == 0 and "Chat session ended." in screen.text and not server.requests
    assert termios.tcgetattr(screen.child.child_fd)[3] & termios.ECHO


def test_after_piped_text_the_follow_up_comes_from_the_terminal(terminal, server):
    screen = terminal(shell="echo 'a diff' | aia --chat")
    screen.enter("and now?")
    assert server.requests[1].turns == [("user", "a diff\n"), ("assistant", "OK"), ("user", "and now?")]


def test_ctrl_c_stops_the_answer_and_the_chat_goes_on(terminal, server):
    server.script(Reply(delay=60), Reply("half an answer", end="stall"))
    screen = terminal("--chat")
    screen.ready()
    for line, sign in (("one", "Tobor [gpt-4o-mini] waiting"), ("two", "half an answer")):
        screen.send(line + "\r")
        screen.until(lambda text, sign=sign: sign in text and server.requests)
        screen.send(CTRL_C)
        screen.ready()
    shown = screen.enter("three")
    assert shown.count("Cancelled.") == 2 and "waiting" not in shown and shown.count("half an answer") == 1
    assert server.requests[2].turns == [("user", "two"), ("assistant", "half an answer"), ("user", "three")]
    screen.until(lambda _: server.requests[1].abandoned)


def test_ctrl_c_at_a_question_or_in_blocking_code_returns_to_the_input_line(terminal, server):
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/slow.py").write_text(
        "import select, signal, time\n"
        "from aia import Directive, hookimpl\n"
        "async def sure(session, _):\n"
        "    session.show('Soon'); select.select([0], [], [])\n"
        "    session.show('Got ' + await session.choose('Sure?', 'yn', 'n'))\n"
        "def block(session, _): signal.raise_signal(2); session.show('Blocking'); time.sleep(600)\n"
        "@hookimpl\n"
        "def aia_directives(): return [Directive('sure', '', sure), Directive('block', '', block)]\n"
    )
    screen = terminal("--chat")
    screen.ready()
    screen.send("/sure\r")
    screen.until("Soon")
    screen.send("y")  # a key typed ahead is no answer
    screen.until("A question waits")
    screen.send("\r")
    screen.until(lambda text: text.endswith("Sure? [y/N]"))
    screen.send(CTRL_C)
    screen.ready()
    screen.send("/block\r")
    screen.until("Blocking")
    screen.send(CTRL_C)  # the first press is the directive's own, so that the two cannot merge
    screen.ready()
    assert "Got" not in screen.enter("still here") and prompts(server) == ["still here"]


def test_a_long_paste_is_one_message_and_stays_data_when_recalled(terminal, server):
    log = "/clear\n" + "".join(f"line {n} $HOME $(touch ran) <%= 1 %>\n" for n in range(1999))
    screen = terminal("--chat", "--shell")
    screen.ready()
    screen.paste(log.replace("\n", "\r"))
    screen.until("[paste 1: 2,000 lines]")
    screen.enter("why? $(echo typed)")
    screen.paste("short $HOME")
    screen.enter("")
    screen.send(CTRL_D)
    screen.finish()
    screen = terminal("--chat", "--shell")
    screen.ready()
    screen.send(UP)
    screen.until("short $HOME")
    screen.enter("")
    assert prompts(server) == [log + "why? typed", "short $HOME", "short $HOME"] and not Path("ran").exists()


def test_the_history_keeps_fifty_entries_privately(terminal, server):
    history = data_dir() / "history"
    history.parent.mkdir(parents=True)
    history.write_text("".join(f"old {n}\n" for n in range(60)))
    screen = terminal("--chat")
    screen.ready()
    screen.send(UP + UP)
    screen.until("old 58")
    screen.enter("")
    screen.enter("my key is " + server.env["OPENAI_API_KEY"])
    assert history.read_text().splitlines() == [*(f"old {n}" for n in range(11, 60)), "old 58"]
    assert stat.S_IMODE(history.stat().st_mode) == 0o600


def test_tab_completes_directives_names_and_paths(terminal, server):
    Path("notes-for-today.md").touch()
    screen = terminal("--chat")
    screen.ready()
    for typed, completed in (
        ("/tempe", "/temperature"),
        ("@to", "@tobor"),
        ("see notes", "see notes-for-today.md"),
        ("/config llm.top", "llm.top_p"),
    ):
        screen.send(CTRL_C * (typed != "/tempe") + typed + "\t")
        screen.until(lambda text, completed=completed: text.endswith(completed))


def test_a_tall_answer_is_shown_once_and_controls_nothing(terminal, server):
    lines = [f"row {n}" for n in range(120)]
    server.script(
        Reply("[/red] <b>x</b> \x1b]0;title\x07\x1b[2J\n\n```\n" + "\n".join(lines) + "\n```", pace=0.003)
    )
    screen = terminal("--chat", rows=15)
    shown = screen.enter("go")
    assert "[/red] <b>x</b> ␛]0;title␇␛[2J" in shown and b"\x1b]0;" not in screen.raw
    assert [line for line in shown.split("\n") if line.startswith("row")] == lines


def test_typing_and_notices_during_an_answer_stay_readable(terminal, server):
    words = " ".join(f"w{n}" for n in range(400))
    seen = threading.Event()

    def held_open(request):
        for event in openai_events(Reply(words), request):
            if '"stop"' in event:
                seen.wait(60)
            yield event

    server.script(lambda request: Reply(events=held_open(request)))
    screen = terminal("--chat")
    screen.ready()
    screen.send("go\r")
    screen.until("w399")
    screen.send("next one")
    screen.until(lambda text: text.endswith("> next one"))
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/late.py").write_text("x = 1")
    screen.until("\nPlugin loaded: late\n")
    seen.set()
    shown = screen.until(lambda text: text.endswith(f"{PROMPT}\nnext one"))
    assert [word for word in shown.split() if word[0] == "w" and word[1:].isdigit()] == words.split()


def test_each_model_has_a_live_line_while_it_works(terminal, server):
    server.default = lambda request: Reply("quick") if "gpt" in request.model else Reply(delay=60)
    screen = terminal("--chat", "-m", "gpt-4o-mini,claude-haiku-4-5")
    screen.ready()
    screen.send("go\r")
    screen.until(
        lambda text: "✓ Tobor [gpt-4o-mini] done" in text and "Zen [claude-haiku-4-5] waiting" in text
    )
    screen.send(CTRL_C)
    assert "s):\nquick\nCancelled." in screen.ready()


def test_a_closed_terminal_ends_the_chat(terminal, server):
    server.script(Reply("half", end="stall"))
    screen = terminal("--chat")
    screen.ready()
    screen.send("go\r")
    screen.until("half")
    screen.child.ptyproc.fileobj.close()
    screen.child.wait()
    assert screen.child.exitstatus == 129
