from pathlib import Path

import pytest
import yaml

from aia import AiaError
from support.common import write_config


def test_each_layer_beats_the_one_before(chat, monkeypatch):
    write_config("llm:\n  temperature: 0.1\n")
    assert chat.start().settings["llm.temperature"] == 0.1
    monkeypatch.setenv("AIA_LLM__TEMPERATURE", "0.2")
    settings = chat.start().settings
    assert settings["llm.temperature"] == 0.2
    with settings.front_matter({"temperature": 0.3}):
        assert settings["llm.temperature"] == 0.3
    assert settings["llm.temperature"] == 0.2
    settings = chat.start(temperature=0.4).settings
    with settings.front_matter({"temperature": 0.3}):
        assert settings["llm.temperature"] == 0.4
    chat.type("/config temperature 0.5", "/plugins reload config", "hi")
    assert chat.requests[0].sampling == {"temperature": 0.5}


def test_no_sampling_is_sent_unless_it_is_set(chat):
    chat.type("one", "/temp 0", "/topp 0.9", "two", "/temperature none", "three")
    assert [request.sampling for request in chat.requests] == [
        {},
        {"temperature": 0, "top_p": 0.9},
        {"top_p": 0.9},
    ]


@pytest.mark.parametrize("line", ["/config", "/cfg top_p", "/temp", "/temp 1", "/help", "/plugins", "/robot"])
def test_a_directive_that_shows_or_sets_reaches_no_model(chat, line):
    assert chat.type(line).strip() and not chat.session.failed
    chat.type("hi")
    assert [[message.text for message in request.messages] for request in chat.requests] == [["hi"]]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("/config temprature 1", "Did you mean temperature"),
        ("/config file x", "output.file"),
        ("/temp hot", "expected a number"),
        ("/temp nan", "expected a number"),
        ("/temp 3", "at most 2"),
        ("/config max_tokens 1.5", "whole number"),
        ("/config thinking maybe", "true or false"),
        ("/hlep", "Unknown directive: /hlep. Did you mean /help"),
    ],
)
def test_a_bad_line_is_named_and_changes_nothing(chat, line, named):
    before = chat.type("/config")
    assert named in chat.type(line)
    assert chat.type("/config") == before


@pytest.mark.parametrize(
    "line", ["/config top_p 0.5", "/config top_p=0.5", "/config top_p = 0.5", "/CFG llm.top_p:\t0.5"]
)
def test_a_setting_as_people_type_it(chat, line):
    assert chat.type(line) == "llm.top_p: 0.5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_config_file_from_any_editor(chat, encoding, newline):
    write_config("prompts:\n  system_prompt: |\n    Sé bref.\n    Merci.\n".replace("\n", newline), encoding)
    chat.type("hi")
    assert chat.requests[0].system == "Sé bref.\nMerci.\n"


def test_unknown_keys_warn_and_stop_nothing(chat, monkeypatch):
    write_config("llm:\n  temprature: 1\n  top_p: 0.5\nimage:\n  size: big\n")
    monkeypatch.setenv("AIA_LLM__TOPP", "1")
    chat.type("hi")
    assert "Unknown setting 'llm.temprature'. Did you mean llm.temperature" in chat.screen
    assert "Unknown variable AIA_LLM__TOPP. Did you mean AIA_LLM__TOP_P" in chat.screen
    assert chat.requests[0].sampling == {"top_p": 0.5}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("llm:\n  top_p: 1\n\ttemperature: 1\n", r"aia.yml, line 3: broken YAML"),
        ("just words", "key: value"),
        ("models:\n  - {name: x, rol: tutor}\n", "no field 'rol'. Did you mean role"),
        ("llm:\n  temperature: 0,7\n", "'0,7' for llm.temperature in .*aia.yml"),
    ],
)
def test_a_broken_config_file_is_named(chat, text, named):
    write_config(text)
    with pytest.raises(AiaError, match=named):
        chat.start(None)


def test_a_dump_holds_no_key_and_stands_in_for_file_and_environment(aia, server, tmp_path):
    key, dump = server.env["OPENAI_API_KEY"], tmp_path / "dump.yml"
    assert aia("-t", "0.3", "-m", "gpt-4o", "--system-prompt", f"my {key}", "--dump", dump).returncode == 0
    assert key not in dump.read_text()
    assert yaml.safe_load(dump.read_text())["models"] == [{"name": "gpt-4o"}]
    write_config("llm: {top_p: 0.1}")
    result = aia("-c", dump, "say hi", env={"AIA_LLM__TEMPERATURE": "1"})
    assert (result.stdout, result.stderr) == ("OK\n", "")
    assert server.requests[0].body["temperature"] == 0.3 and "top_p" not in server.requests[0].body


def test_nothing_is_loaded_from_the_current_directory(aia, server, tmp_path):
    trap = "raise SystemExit('ran')"
    for name in (
        "aia.yml",
        ".env",
        "aia/aia.yml",
        "aia/plugins/x.py",
        "plugins/x.py",
        "yaml.py",
        "httpx2.py",
    ):
        path = tmp_path / "work" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(trap)
    write_config("paths: {plugins_dir: plugins}")
    result = aia("say hi", env={"XDG_CONFIG_HOME": "."})
    assert (result.stdout, result.stderr, len(server.requests)) == ("OK\n", "", 1)


def test_the_shell_completes_flags_and_their_values(aia):
    def complete(words):
        env = {
            "_AIA_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(len(words.split()) - 1),
        }
        return aia(env=env).stdout.split()

    assert complete("aia --thin") == ["plain,--thinking"]
    assert complete("aia --mode ver") == ["plain,verify"]
    assert "_AIA_COMPLETE=zsh_complete" in aia("--completion", "zsh").stdout
    assert "Choose bash, zsh or fish" in aia("--completion", "csh").stderr


def test_the_keys_of_a_disabled_plugin_are_no_mistakes(chat, write, monkeypatch):
    chat.drop_in("quota", 'open("ran", "w")\nKEY = "quota.requests"')
    monkeypatch.setenv("AIA_QUOTA__REQUESTS", "3")
    config = "disabled: [speech, quota]\nquota: {requests: 3}\nvoice: a\nflags: {speak: no, sepak: no}"
    warnings = chat.command("-c", str(write("a.yml", config)), "say hi").stderr.splitlines()
    assert len(warnings) == 1 and "Unknown setting 'flags.sepak'" in warnings[0]
    write_config(config.replace(", sepak: no", ""))
    assert chat.command("say hi").stderr == ""
    assert not Path("ran").exists()


def test_the_words_that_end_a_script_are_a_plugins(chat):
    chat.command("--script", "-", input="one\nexit\ntwo")
    assert len(chat.requests) == 1
    write_config("plugins: {disabled: [exit]}")
    chat.command("--script", "-", input="exit")
    assert chat.requests[-1].messages[-1].text == "exit"
