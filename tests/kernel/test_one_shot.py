import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.command import AIA
from support.standin import Reply


def test_only_the_answer_is_piped_as_the_model_wrote_it(aia, server):
    answer = "# [/red] **bold**\n\n```py\n\tx  \n```\n\x1b[31mé"
    server.script(Reply(answer, chunk=3))
    result = aia("why is the sky blue?", "-v", "--system-prompt", "Be brief.")
    assert (result.returncode, result.stdout) == (0, answer + "\n")
    assert "through direct" in result.stderr
    assert (server.requests[0].system, server.requests[0].turns) == (
        "Be brief.",
        [("user", "why is the sky blue?")],
    )


def test_the_message_is_the_words_then_the_pipe_then_the_files_and_is_not_expanded(aia, server):
    data = "$(touch ran) <%= 1 %> {{ x }} $HOME costs $5\n/clear\n"
    Path("my résumé.txt").write_bytes(("é\n" + data).replace("\n", "\r\n").encode("utf-16"))
    c_locale = {"LC_ALL": "C", "LANG": "C"}
    assert aia("my résumé.txt", "café $(touch ran)", input=data, env=c_locale).returncode == 0
    assert (
        server.requests[0].prompt == f"café $(touch ran)\n\n{data}\n\nFile: my résumé.txt\né\n{data}".rstrip()
    )
    assert not Path("ran").exists()


@pytest.mark.parametrize("message", ["x" * 5000, "why " * 2000, "为什么天是蓝的"])
def test_an_argument_that_is_no_possible_name_is_a_message(aia, server, message):
    assert aia(message).stdout == "OK\n"
    assert server.requests[0].prompt == message


@pytest.mark.parametrize(
    ("arguments", "piped", "named"),
    [
        (["read this", "old.txt"], b"", "old.txt is not UTF-8 text (byte 0xe9 on line 2)"),
        (["read this"], b"\x00\x01binary", "Standard input is binary"),
        (["read this", "missing.txt"], b"", "no file named 'missing.txt'"),
        (["read this", "/dev/zero"], b"", "larger than 20 MB. The setting limits.input_mb"),
        (["helo"], b"", "no prompt or file named 'helo'"),
        ([], b"", "nothing to send"),
        (["--chat"], b"", "A chat needs a terminal"),
        (["say hi", "--mode", "verfy"], b"", "Did you mean verify"),
        (["say hi", "-c", "none.yml"], b"", "Cannot read the config file none.yml"),
        (["say hi", "-o", "no/folder.md"], b"", "Cannot write the output file"),
        (["old.txt", "-o", "./old.txt"], b"", "both an input and the output"),
    ],
)
def test_bad_input_is_one_line_that_names_the_cause(aia, server, arguments, piped, named):
    Path("old.txt").write_bytes("one\ncafé".encode("cp1252"))
    result = aia(*arguments, input=piped)
    assert (result.returncode, result.stdout, server.requests) == (1, "", [])
    assert named in result.stderr and result.stderr.count("\n") == 1


def test_with_no_model_it_lists_the_ways_to_set_one(aia):
    result = aia("say hi")
    assert result.returncode == 1 and "AIA_MODEL" in result.stderr and "-m MODEL" in result.stderr


def test_a_traceback_comes_only_under_debug_and_no_key_is_shown_or_logged(aia, server):
    key = server.env["OPENAI_API_KEY"]
    server.default = Reply(status=401, error=f"Bad key {key}")
    plain, debug = aia("say hi", "--json"), aia("say hi", "--debug", "--log-to", "log")
    assert "Traceback" not in plain.stderr and "Traceback" in debug.stderr
    assert "Bad key" in Path("log").read_text()
    assert key not in plain.stdout + plain.stderr + debug.stderr + Path("log").read_text()


def start(*arguments):
    pipe = subprocess.PIPE
    return subprocess.Popen([AIA, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)


def test_a_silent_pipe_is_explained_and_still_awaited(server):
    with start("read this") as process:
        assert b"Waiting for standard input" in process.stderr.readline()
        assert process.communicate(b"late")[0] == b"OK\n"
    assert server.requests[0].prompt == "read this\n\nlate"


def test_a_closed_pipe_ends_it_quietly(server):
    server.script(Reply("line\n" * 100_000, pace=0.001))
    with start("say a lot") as process:
        process.stdin.close()
        assert process.stdout.readline() == b"line\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_standard_output_is_a_failure(server):
    result = subprocess.run(
        f"{AIA} 'say hi' >/dev/full </dev/null", shell=True, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (
        1,
        "Error: Cannot write to standard output: No space left on device.\n",
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_came_and_leaves_the_output_file(server, number):
    server.script(Reply("so far\n", end="stall"))
    Path("out.md").write_text("precious")
    with start("say hi", "-o", "out.md") as process:
        process.stdin.close()
        assert process.stdout.readline() == b"so far\n"
        process.send_signal(number)
        assert process.wait() == 128 + number and b"Traceback" not in process.stderr.read()
    assert Path("out.md").read_text() == "precious"


@pytest.mark.parametrize("reply", [Reply("half", end="stall"), Reply("half", finish="length"), Reply("")])
def test_an_incomplete_answer_is_kept_and_exits_non_zero(aia, server, reply):
    server.script(reply)
    Path("out.md").write_text("precious")
    result = aia("say hi", "-o", "out.md", env={"AIA_LIMITS__STALL_SECONDS": "0.3"})
    assert (result.returncode, result.stdout.strip()) == (1, reply.text)
    assert ("incomplete" if reply.text else "empty answer") in result.stderr
    assert Path("out.md").read_text() == "precious"


def test_the_output_file_is_replaced_added_to_or_left_out(aia, server):
    server.script("one", "two", "three")
    Path("out.md").write_text("old")
    assert aia("say it", "-o", "out.md").stdout == "one\n"
    aia("say it", "-o", "out.md", "--append")
    aia("say it", "--no-output", env={"AIA_OUTPUT__FILE": "out.md"})
    assert Path("out.md").read_text() == "one\ntwo\n" and os.listdir() == ["out.md"]


def test_several_models_are_labelled_and_a_failure_is_named(aia, server):
    server.default = lambda r: Reply(status=400, error="Nope") if r.model == "gpt-4o" else f"I am {r.model}"
    result = aia("-m", "gpt-4o-mini,gpt-4o,claude-haiku-4-5", "who is there?")
    assert re.sub(r"\d+\.\ds", "Ns", result.stdout) == (
        "**Tobor [gpt-4o-mini]** (Ns):\nI am gpt-4o-mini\n\n"
        "**Zen [claude-haiku-4-5]** (Ns):\nI am claude-haiku-4-5\n"
    )
    assert "Flash [gpt-4o] failed" in result.stderr and "Nope" in result.stderr and result.returncode == 1


def test_a_script_goes_on_after_a_failed_line_and_json_gives_an_object_a_turn(aia, server):
    Path("script").write_bytes("first\r\n\r\n/nope\r\n/temp 1\r\nsecond\r\nexit\r\nthird".encode("utf-8-sig"))
    server.script(Reply("one", usage=(1000, 100)), Reply("two", usage=None))
    result = aia("--script", "script", "--json", "-o", "chat.md")
    one, two = map(json.loads, result.stdout.splitlines())
    assert one["answers"] == [{"robot": "Tobor", "model": "gpt-4o-mini", "text": "one", "error": None}]
    assert (one["answer"], one["usage"]["total_tokens"], one["cost"]) == ("one", 1100, pytest.approx(0.00021))
    assert (two["answer"], two["usage"], two["cost"], result.returncode) == ("two", None, None, 1)
    assert Path("chat.md").read_text() == "You: first\n\nAI: one\n\nYou: second\n\nAI: two\n\n"


def test_piped_text_with_chat_and_no_terminal_is_answered_and_ends(aia, server):
    result = aia("--chat", input="a diff\n/clear\n")
    assert (result.returncode, result.stdout, server.requests[0].prompt) == (0, "OK\n", "a diff\n/clear\n")


def test_a_run_ends_in_order_while_a_thread_still_works(aia, server, tmp_path):
    (tmp_path / "busy.py").write_text(
        "import atexit, time\n"
        "from aia import Listener, SessionStarted, hookimpl, in_thread\n"
        "@hookimpl\n"
        "def aia_listeners():\n"
        "    atexit.register(print, 'tidied', end='')\n"
        "    return [Listener(SessionStarted, linger)]\n"
        "def linger(session, _):\n"
        "    session.background(in_thread(time.sleep, 600))\n"
    )
    result = aia("say hi", env={"AIA_PLUGINS_DIR": str(tmp_path)})
    assert (result.returncode, result.stdout, result.stderr) == (0, "OK\n", "tidied")


def test_a_long_quick_stream_comes_whole(aia, server):
    text = " ".join(map(str, range(300)))
    server.script(Reply(text, chunk=3, pace=0.001))
    assert aia("count to 300").stdout == f"{text}\n"
