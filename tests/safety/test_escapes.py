"""Control characters in names and stored text never reach the terminal."""

from pathlib import Path

from aia import config_dir, data_dir

TITLE = "\x1b]0;owned\a"


def test_recalled_entries_completions_and_plugin_errors_are_text(terminal, server):
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins" / f"broken{TITLE}.py").write_text(f"raise ValueError({TITLE!r})")
    data_dir().mkdir(parents=True)
    (data_dir() / "history").write_text(f"recalled{TITLE}\n")
    for name in ("first", "second"):
        Path(f"file-{name}{TITLE}").touch()
    screen = terminal("--chat")
    screen.ready()
    screen.send("\x1b[A")
    screen.until("recalled^[]0;owned")
    screen.send(" file-\t")
    assert "Plugin broken␛]0;owned␇ failed" in screen.until("second^[]0;")
    assert TITLE.encode() not in screen.raw


def test_the_shell_is_offered_no_prompt_id_with_a_control_character(aia, scratch_home):
    (scratch_home / ".prompts").mkdir()
    for name in ("plain", f"p{TITLE}", "p\nfile,x"):
        (scratch_home / ".prompts" / f"{name}.md").touch()
    result = aia(env={"_AIA_COMPLETE": "bash_complete", "COMP_WORDS": "aia p", "COMP_CWORD": "1"})
    assert result.stdout == "plain,plain\n"
