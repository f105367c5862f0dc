"""/config --save and --dump."""

import stat
from pathlib import Path

import pytest

from aia import config_dir


@pytest.fixture
def file(scratch_home):
    config_dir().mkdir(parents=True)
    return config_dir() / "aia.yml"


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ("", "temperature 0.2", "llm:\n  temperature: 0.2\n"),
        ("# mine", "temperature 0.2", "# mine\nllm:\n  temperature: 0.2\n"),
        ("llm:\n  temperature: 1  # é 😀\n", "temperature 0.2", "llm:\n  temperature: 0.2  # é 😀\n"),
        ("# é 😀\ntemperature: 1\n", "llm.temperature 0.2", "# é 😀\ntemperature: 0.2\n"),
        (":llm:\n  :temperature: 1\n", "temperature 0.2", ":llm:\n  :temperature: 0.2\n"),
        ("llm:\n  temperature:\n# end\n", "temperature 0.2", "llm:\n  temperature: 0.2\n# end\n"),
        ("llm:  # later\n", "temperature 0.2", "llm:  # later\n  temperature: 0.2\n"),
        ("llm: {top_p: 1}\n", "temperature 0.2", "llm: {temperature: 0.2, top_p: 1}\n"),
        ("llm:\r\n  top_p: 1\r\n", "temperature 0.2", "llm:\r\n  top_p: 1\r\n  temperature: 0.2\r\n"),
        (
            "llm:\n    top_p: 1 # a\n\n# b\nmodel: x\n",
            "temperature 0.2",
            "llm:\n    top_p: 1 # a\n    temperature: 0.2\n\n# b\nmodel: x\n",
        ),
        (
            "models: # crew\n  - a  # cheap\n  # - b\n  - 'c#1'\n\n# next\ntop_p: 1\n",
            "models d",
            "# crew\n# cheap\n# - b\nmodels: [{name: d}]\n\n# next\ntop_p: 1\n",
        ),
        (
            "system_prompt: | # why\n  # Rules\n  Be long.\n# next\n",
            "system_prompt Be brief: yes # really",
            "# why\nsystem_prompt: 'Be brief: yes # really'\n# next\n",
        ),
        ("", "system_prompt no", "prompts:\n  system_prompt: 'no'\n"),
        ("", "history_file none", "output:\n  history_file: false\n"),
    ],
)
def test_only_the_settings_own_lines_change(chat, file, before, line, after):
    file.write_bytes(before.encode())
    assert "Saved in" in chat.type(f"/config {line} --save")
    assert file.read_bytes().decode() == after


def test_a_saved_setting_holds_in_the_next_run(chat):
    chat.type("/temperature 0.3", "/config temperature --save")
    assert chat.start().settings["llm.temperature"] == 0.3
    assert stat.S_IMODE((config_dir() / "aia.yml").stat().st_mode) == 0o600


def test_a_path_leads_to_the_same_place_afterwards(chat):
    chat.type("/config prompts.dir mine --save")
    assert chat.start().settings["prompts.dir"] == Path("mine").absolute()


def test_a_link_to_the_file_stays_a_link(chat, file):
    Path("dotfile").write_text("# mine\n")
    file.symlink_to(Path("dotfile").absolute())
    chat.type("/config top_p 0.5 --save")
    assert file.is_symlink() and "top_p: 0.5" in Path("dotfile").read_text()


def test_a_value_that_another_setting_shares_is_left_alone(chat, file):
    before = "llm:\n  temperature: &both 1\n  top_p: *both\n"
    file.write_text(before)
    assert "Edit that by hand" in chat.type("/config temperature 0.2 --save")
    assert file.read_text() == before


def test_a_bad_value_is_not_saved(chat, file):
    assert "Bad value" in chat.type("/config temperature hot --save")
    assert not file.exists()


def test_a_variable_that_beats_the_file_is_named(chat, monkeypatch):
    monkeypatch.setenv("AIA_LLM__TOP_P", "1")
    assert "AIA_LLM__TOP_P is set" in chat.type("/config top_p 0.5 --save")


def test_dump_makes_the_folder(chat):
    assert chat.command("--dump", str(config_dir() / "aia.yml")).returncode == 0
    assert "llm:" in (config_dir() / "aia.yml").read_text()
