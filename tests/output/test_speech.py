import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from aia.testing import HANG


@pytest.fixture
def speaker(tmp_path):
    """A speak command that notes its arguments and its input in `spoken`, in the working directory."""
    script = tmp_path / "my speaker.py"
    script.write_text(
        "import json, sys\nprint(json.dumps([sys.argv[1:], sys.stdin.read()]), file=open('spoken', 'a'))"
    )
    return f"{sys.executable} -IS '{script}' --rate 9"


def spoken():
    return [json.loads(line) for line in Path("spoken").read_text().splitlines()]


def test_the_text_is_neither_options_nor_shell_code(chat, speaker):
    chat.start(speak_command=speaker, voice="Ana")
    chat.type("/say -w made; $(touch made) [[rate 900]]")
    assert spoken() == [[["--rate", "9", "-v", "Ana"], "-w made; $(touch made) [ [rate 900]]\n"]]
    assert os.listdir() == ["spoken"] and chat.requests == []


def test_speak_reads_the_words_of_each_finished_answer(chat, speaker):
    chat.start(speak_command=speaker, speak=True)
    answer = "## Sum\n**Use** `add`, see [this](http://x.test/a): 2 * 3\n```py\nadd()\n```\n- Done"
    chat.model.reply(answer, ["half", HANG])
    chat.type("one", "two")
    assert spoken() == [[["--rate", "9"], "Sum\nUse add, see this: 2 * 3\nCode block.\nDone\n"]]


def test_a_missing_speak_command_is_named_and_stops_no_answer(server, aia):
    result = aia("--speak", "--speak-command", "no-such-speaker", "say hello")
    assert (result.returncode, result.stdout) == (0, "OK\n")
    assert "Cannot run the speak command no-such-speaker" in result.stderr


def test_ctrl_c_stops_the_speech_and_the_answer_stays(server, terminal):
    chat = terminal("--chat", "--speak", "--speak-command", "sh -c 'echo $$ > pid; exec sleep 60'")
    chat.ready()
    chat.send("one\r")
    chat.until(lambda text: "Speaking" in text and os.path.exists("pid") and os.path.getsize("pid"))
    chat.send("\x03")
    chat.ready()
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
    assert "has 2 messages" in chat.enter("/review")


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_espeak_makes_sound_of_text_that_looks_like_an_option(chat):
    chat.start(speak_command="espeak-ng -w sound.wav", voice="en")
    assert chat.type("/say --version is only a word here") == ""
    assert os.path.getsize("sound.wav") > 20_000
