"""The command line's words: a missing file is an error, and a sentence is a message."""

import os
import select
import subprocess
import time

import pytest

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
