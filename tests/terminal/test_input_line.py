"""What the input line makes of keys and pastes, and what plugins add to it."""

import os
import textwrap
from pathlib import Path

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from aia import config_dir
from aia.terminal.bursts import BurstReader
from aia.terminal.completion import ChatCompleter
from support.terminal import PROMPT

CTRL_C, F2 = "\x03", "\x1bOQ"


def save_plugin(source):
    (config_dir() / "plugins").mkdir(parents=True, exist_ok=True)
    (config_dir() / "plugins/mine.py").write_text("from aia import *\n" + textwrap.dedent(source))


def bracketed(text):
    return f"\x1b[200~{text}\x1b[201~"


def understood(burst):
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as pipe:
        pipe.write(burst.encode())
        return BurstReader(reading).read(16)


@pytest.mark.parametrize(
    "burst",
    ["a\rb", "\rone\rtwo\r", "a\r\n\r\n  b\r\n", "long " * 50 + "\n日", "a\r\x1b[31mred", "exit\rls\r"],
)
def test_a_burst_with_text_after_a_line_end_is_a_paste(burst):
    assert understood(burst) == bracketed(burst)


@pytest.mark.parametrize(
    "burst",
    ["one line", "one line\r", "one\r\r\r", "a\x1b\rb\r", "a\r\x04", "\x1b[A\r", bracketed("a\rb") + "c\r"],
)
def test_any_other_burst_is_as_it_came(burst):
    assert understood(burst) == burst


@pytest.mark.parametrize(
    ("sequence", "key"),
    [
        ("\x1b[13;2u", "\x1b\r"),
        ("\x1b[27;2;13~", "\x1b\r"),
        ("\x1b[13u", "\r"),
        ("\x1bOM", "\r"),
        ("\x1b[99;5u", CTRL_C),
        ("\x1b[32;2u", " "),
        ("\x1b[57358u", ""),
        ("\x1b[I", ""),
        ("\x1b[99;9~", ""),
        ("\x1b[?62;4c", ""),
        ("\x1b]11;rgb:00/00/00\x1b\\", ""),
    ],
)
def test_an_escape_sequence_is_never_text(sequence, key):
    assert understood(sequence) == key


def test_a_paste_without_brackets_is_one_message(terminal, server):
    log = "\n" + "".join(f"touch ran{n} $HOME\n" for n in range(400))
    screen = terminal(shell="aia --chat; sh")
    screen.ready()
    screen.send(log.replace("\n", "\r"))
    screen.until("[paste 1: 401 lines]")
    screen.enter("why\x1b[13;2uso?")
    assert [request.prompt for request in server.requests] == [log + "why\nso?"]
    assert not list(Path().glob("ran*"))


def test_ctrl_c_disarms_the_mode_before_it_ends_the_chat(terminal, server):
    screen = terminal("--chat")
    screen.enter("/verify")
    screen.until(lambda _: screen.status.startswith("◆ gpt-4o-mini · /verify armed"))
    screen.send(CTRL_C)
    screen.until(lambda text: "no longer armed" in text and screen.status and "armed" not in screen.status)
    screen.send(CTRL_C)
    assert screen.finish() == 0 and "◆" not in screen.text


def test_a_status_that_fails_or_holds_control_codes_spoils_nothing(terminal, server):
    save_plugin("""
        @hookimpl
        def aia_statuses(): return [Status(lambda _: 1 / 0), Status(lambda _: "a\\x1b[2J\\nb" + "c" * 200)]
    """)
    screen = terminal("--chat", columns=70)
    screen.until(lambda text: "status failed" in text and "a␛[2J bccc" in screen.status)
    assert screen.enter("hello").count("status failed") == 1


def test_a_plugins_key_is_live_as_soon_as_it_is_saved(terminal, server):
    screen = terminal("--chat")
    screen.ready()
    screen.send("abc")
    for change, sign, text in (("upper()", "loaded: mine", "ABC"), ("title()", "reloaded: mine", "Abc")):
        save_plugin(f"""
            @hookimpl
            def aia_keys(): return [Key("f2", "Changes the case", lambda session, text: text.{change})]
        """)
        screen.until(sign)
        screen.send(F2)
        assert screen.until(lambda shown, text=text: shown.endswith(f"{PROMPT}\n{text}")).count(PROMPT) == 1


def test_a_key_may_ask_and_a_paste_that_it_keeps_is_still_data(terminal, server):
    save_plugin("""
        async def sign(session, text):
            return text + await session.screen.pick("Sign", {" A": "Ann", " B": "Bob"})
        @hookimpl
        def aia_keys(): return [Key("f2", "Signs", sign)]
    """)
    screen = terminal("--chat", "--shell")
    screen.ready()
    screen.paste("$(echo ran)\r" * 20)
    screen.send(F2)
    screen.until("2 of 2")
    screen.send("bb\r")
    screen.until("[paste 2: 20 lines] B")
    screen.enter("")
    assert server.requests[0].prompt == "$(echo ran)\n" * 20 + " B"


def test_help_lists_a_plugins_keys(chat):
    save_plugin("""
        @hookimpl
        def aia_keys(): return [Key("f2", "Changes the case", print)]
    """)
    assert "f2 Changes the case" in " ".join(chat.type("/help").split())


def test_tab_completes_models_paths_after_an_at_sign_and_a_plugins_words(terminal, server):
    save_plugin("""
        class Tickets:
            def words(self, session, before): return ["#1234"]
        @hookimpl
        def aia_services(): return [Service(Completions, Tickets())]
    """)
    Path("my notes.md").touch()
    screen = terminal("--chat")
    screen.ready()
    for typed, completed in (
        ("see #1", "see #1234"),
        ("see @my", "see @my\\ notes.md"),
        ("/model sonn", "/model sonnet"),
        ("/qui", "/quit"),
    ):
        screen.send("\x15" + typed + "\t")
        screen.until(lambda text, completed=completed: text.endswith(completed))
    screen.send("\r")
    assert screen.finish() == 0


@pytest.mark.parametrize(
    "start", ["/model ", "/compare why? --models gpt-4o,", "/add critic ", "/spawn dba "]
)
def test_tab_completes_a_model_wherever_one_is_taken(chat, start):
    chat.start()
    found = ChatCompleter(chat.session).get_completions(Document(f"{start}claude-haiku-4"), CompleteEvent())
    assert "claude-haiku-4-5" in [completion.text for completion in found]


@pytest.mark.parametrize(
    ("keys", "then"),
    [("hello\r", "AI:\nOK"), (bracketed("a\rb") + "\r", "AI:\nOK"), (CTRL_C, "ended."), ("\x04", "ended.")],
)
def test_keys_pressed_while_the_line_editor_loads_count(terminal, server, keys, then):
    Path("sitecustomize.py").write_text(
        "import os, sys, time\n"
        "class Slow:\n"
        "    def find_spec(self, name, *_):\n"
        "        while name == 'prompt_toolkit.buffer' and not os.path.exists('go'): time.sleep(0.01)\n"
        "sys.meta_path.insert(0, Slow())\n"
    )
    screen = terminal("--chat", env={"PYTHONPATH": os.getcwd()})
    screen.ready()
    screen.send(keys)
    Path("go").touch()
    screen.until(then)
