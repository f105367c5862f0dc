import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from aia import AiaError, config_dir
from aia_plugins.chat.scaffold import KINDS, new_plugin
from support.command import ROOT

TEMPLATE = ROOT / "cookiecutter-aia-plugin"


def python(*words):
    return subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, input="")


def configured(chat, **flags):
    """An action runs on a session that has not started."""
    for key, value in flags.items():
        chat.session.settings.set(f"scaffold.{key}", value)
    return chat.session


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_command_offers_the_templates_kinds():
    assert list(KINDS) == json.loads((TEMPLATE / "cookiecutter.json").read_text())["kind"]


def test_each_kind_is_a_tidy_package_whose_tests_pass(chat):
    for kind in KINDS:
        new_plugin(configured(chat, kind=kind), f"my-{kind}")
        package = Path(f"aia-my-{kind}")
        project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
        assert (package / f"{project['entry-points']['aia'][f'my-{kind}']}.py").exists()
        assert project["dependencies"] == []
        assert yaml.safe_load((package / ".github/workflows/test.yml").read_text())["jobs"]["test"]["steps"]
    result = python("pytest", "-W", "error")
    assert "6 passed" in result.stdout, result.stdout
    for check in (["check", "--select", "E,F"], ["format", "--diff"]):
        result = python("ruff", *check, "--line-length", "110")
        assert result.returncode == 0, result.stdout


def test_the_command_and_plain_cookiecutter_write_the_same(aia, scratch_home):
    result = aia("--new-plugin", "aia-Second-Look", "--kind", "mode")
    assert (result.returncode, result.stderr) == (0, "")
    assert "./aia-second-look" in result.stdout
    assert list(scratch_home.iterdir()) == []
    python("cookiecutter", "--no-input", "-o", "plain", TEMPLATE, "name=second-look", "kind=mode")
    assert tree("aia-second-look") == tree("plain/aia-second-look") != {}


@pytest.mark.parametrize("name", ["Two Words", "chat"])
def test_plain_cookiecutter_refuses_a_bad_name(scratch_home, name):
    result = python("cookiecutter", "--no-input", TEMPLATE, f"name={name}")
    assert f"'{name}' cannot name a plugin" in result.stderr
    assert list(Path().iterdir()) == []


def test_a_drop_in_is_one_file_that_a_running_chat_picks_up(aia, chat):
    chat.type("hello")
    assert aia("--new-plugin", "greet", "--drop-in").returncode == 0
    assert (list(tree(config_dir())), list(Path().iterdir())) == ([Path("plugins/greet.py")], [])
    assert chat.type("/greet Ada") == "Plugin loaded: greet\nHello, Ada!\n"


@pytest.mark.parametrize("name", ["class", "json", "word_count", "x"])
def test_an_awkward_name_still_works(chat, name):
    new_plugin(configured(chat, kind="tool-source", drop_in=True), name)
    chat.start()
    assert f"{name}_days_between" in [tool.name for tool in chat.run(chat.session.tools())]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *(
            (name, "cannot name a plugin")
            for name in ("", "../up", "2fast", "two words", "é", "a-", "x" * 300)
        ),
        ("chat", "taken by AIA's own package"),
        ("debate", "taken by the plugin debate"),
        ("cfg", "taken by the directive /cfg"),
    ],
)
def test_a_name_that_would_not_work_is_refused(chat, name, message):
    with pytest.raises(AiaError, match=message):
        new_plugin(chat.session, name)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("drop_in", [False, True])
def test_nothing_is_overwritten(chat, drop_in):
    Path("aia-mine").mkdir()
    kept = chat.drop_in("mine", "# my work\n")
    with pytest.raises(AiaError, match="already exists"):
        new_plugin(configured(chat, drop_in=drop_in), "mine")
    assert (kept.read_text(), tree("aia-mine")) == ("# my work\n", {})


def test_a_wrong_kind_or_a_stray_flag_is_named(aia, server):
    assert "expected one of directive, mode" in aia("--new-plugin", "x", "--kind", "theme").stderr
    assert "goes with --new-plugin" in aia("--drop-in", "a message").stderr
    assert server.requests == []
