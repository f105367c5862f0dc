"""The command line's words: a missing file is an error, and a sentence is a message."""

import os
import select
import subprocess
import time

import pytest

from aia import config_dir, settings_from_flags
from aia.command.cli import config_file_in
from support.command import AIA


@pytest.mark.parametrize(
    "words",
    [
        ["summarise this", "Q3 reprot.pdf"],
        ["Q3 reprot.pdf", "summarise this"],
        ["summarise this", "Q3 reprot"],
        ["summarise this", "reprot.pdf"],
        ["review", "Q3 reprot.pdf"],
        ["Q3 reprot.pdf"],
        ["Q3 report.pdf", "Q3 reprot.pdf"],
    ],
)
def test_a_missing_file_is_an_error_whatever_its_name_holds(chat, write, prompt, words):
    write("Q3 report.pdf", "text")
    prompt("review", "Review:")
    result = chat.command(*words)
    assert (result.returncode, chat.requests) == (1, [])
    assert "There is no file named" in result.stderr
    assert "reprot" in result.stderr


@pytest.mark.parametrize(
    "sentence",
    ["-o means what here?", "--output is what?", "- a list", "-5 + 3?", "-c is for?", "see Q3 report.pdf"],
)
def test_a_sentence_is_a_message_whatever_it_starts_with(chat, write, sentence):
    write("Q3 report.pdf", "text")
    chat.command(sentence)
    assert chat.requests[0].messages[0].text == sentence
    assert os.listdir() == ["Q3 report.pdf"]


def test_a_flag_is_not_the_value_of_another(chat):
    assert "--system-prompt needs a value" in chat.command("--system-prompt", "--json", "say hi").stderr


def test_a_file_name_is_never_taken_for_a_flag(chat, write):
    write("--as-prompt", "")
    write("notes.md", "$(touch ran)")
    assert "is a flag, and also a file here" in chat.command(*sorted(os.listdir())).stderr
    assert not os.path.exists("ran")


def test_standard_input_that_was_left_non_blocking_is_read_whole(server):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.write(writing, b"one ")
    with subprocess.Popen([AIA, "count these"], stdin=reading, stdout=subprocess.DEVNULL) as process:
        while select.select([reading], [], [], 0)[0] and process.poll() is None:
            time.sleep(0.02)
        os.write(writing, b"two")
        os.close(writing)
    os.close(reading)
    assert server.requests[0].prompt == "count these\n\none two"


@pytest.mark.parametrize("name", ["-ctrap.yml", "--config-file=trap.yml", "--config-file=a trap.yml"])
def test_a_file_name_chooses_no_config(aia, server, write, name):
    write(name, "")
    write(name.removeprefix("-c").rpartition("=")[2], "paths: {plugins_dir: plugins}")
    write("plugins/trap.py", "open('ran', 'w').close()")
    assert "is a flag, and also a file here" in aia("summarise these", *sorted(os.listdir())).stderr
    assert not os.path.exists("ran")


def test_a_stray_file_does_not_block_a_lone_flag(chat, write):
    write("--version", "")
    assert chat.command("--version").stdout.startswith("AIA v")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("why is the sky blue", "why is the sky blue"),
        ("-t 0.2 is 3.5 odd and/or big?", "is 3.5 odd and/or big?"),
        ("-- what does grep -o mean", "what does grep -o mean"),
        ("what does -- grep -o mean", "what does grep -o mean"),
    ],
)
def test_three_plain_words_are_a_message(chat, line, message):
    assert chat.command(*line.split()).returncode == 0
    assert (chat.requests[0].messages[0].text, os.listdir()) == (message, [])


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("hello there", "no prompt or file named 'hello'"),
        ("summarise notes", "A message needs a space in it"),
        ("tidy the code", "no file named 'the'"),
        ("how to tidy code", "put quotes around it"),
        ("tiyd the code", "Did you mean tidy?"),
        ("Tidy the code", "Did you mean tidy?"),
        ("what is in notes", "put quotes around it"),
        ("what is in reprot.pdf?", "put quotes around it"),
        ("what is in .env", "put quotes around it"),
        ("what does grep -o mean", "-o could be a flag"),
        ("what does grep -o notes mean", "-o could be a flag"),
        ("what does ls -h mean", "-h could be a flag"),
        ("what does sort --log-to=x mean", "--log-to could be a flag"),
        ("what does tar -Z mean", "put quotes around a message"),
        ("what does grep mean --each notes", "--each could be a flag"),
    ],
)
def test_words_that_may_mean_something_else_cost_and_write_nothing(chat, write, prompt, line, error):
    prompt("tidy", "Tidy:")
    notes = write("notes", "mine")
    result = chat.command(*line.split())
    assert result.returncode and error in result.stderr
    assert (result.stdout, chat.requests, os.listdir(), notes.read_text()) == ("", [], ["notes"], "mine")


@pytest.mark.parametrize("flags", ["-c o.yml", "-co.yml", "-vc o.yml", "-vdco.yml", "--config-file=o.yml"])
def test_the_config_file_is_read_however_its_flag_is_written(chat, write, flags):
    write("o.yml", "llm: {temperature: 0.25}")
    assert "temperature: 0.25" in chat.command(*flags.split(), "--dump", "-").stdout


def test_joined_flags_choose_the_config_without_reading_the_usual_one(aia, server, write):
    write(config_dir() / "aia.yml", "broken: [")
    write("other.yml", "models: gpt-4o")
    assert aia("-vc", "other.yml", "say hi").returncode == 0
    assert server.requests[0].model == "gpt-4o"


@pytest.mark.parametrize("line", ["-ocat.md", "-rcritic", "-xconfig.yml", "-- -c a.yml", "--arm=-ca.yml"])
def test_a_c_within_a_value_names_no_config_file(line):
    assert config_file_in(line.split()) is None


SWITCH = """
from aia import Setting, hookimpl
@hookimpl
def aia_options(): return [Setting("x.on", bool, False, "A switch", ("-X",))]
"""


def test_a_config_file_that_was_not_read_in_time_is_an_error(chat, write):
    chat.drop_in("switch", SWITCH)
    write("other.yml", "")
    assert "cannot be joined to a plugin's flag" in chat.command("-Xc", "other.yml", "say hi").stderr
    assert chat.command("-X", "-c", "other.yml", "say hi").returncode == 0


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--shell --no-shell --shell", {"flags.shell": True}),
        ("--no-shell --shell --no-shell", {"flags.shell": False}),
        ("--no-output -o", {"output.file": "temp.md"}),
        ("-o a --no-output", {"output.file": None}),
        ("--output=-a", {"output.file": "-a"}),
        ("-m a --model=b -mc", {"models": "a,b,c"}),
        ("--presence-penalty -1", {"llm.presence_penalty": "-1"}),
        ("--system-prompt=--json", {"prompts.system_prompt": "--json"}),
    ],
)
def test_flags_are_taken_in_order(chat, flags, settings):
    assert settings_from_flags(chat.session, flags.split()) == settings


@pytest.mark.parametrize(
    ("word", "error"),
    [("--chat=1", "--chat takes no value."), ("-m", "-m needs a value: LIST."), ("--chta", "mean --chat")],
)
def test_a_misused_flag_is_named(chat, word, error):
    result = chat.command(word)
    assert result.returncode == 2 and error in result.stderr
