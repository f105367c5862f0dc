from pathlib import Path

from aia.testing import call


def test_a_tool_runs_after_a_yes(chat):
    Path("t.py").write_text('def touch(name: str):\n    "Make a file."\n    open(name, "w").close()\n')
    chat.start(tools__paths="t.py")
    chat.model.reply(call("touch", name="a"), "done")
    chat.answer("y")
    print(chat.type("go"))
    assert Path("a").exists()
