"""--install and --uninstall, with a wheel that needs no index. pipx and `uv tool` are in tests/real."""

import zipfile
from pathlib import Path

import pytest

from aia import packages_dir
from support.examples import EXAMPLE


def wheel(requires=""):
    info = "aia_example-1.0.dist-info"
    files = {
        "aia_example.py": EXAMPLE,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: aia-example\nVersion: 1.0\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[aia]\nexample = aia_example\n",
        f"{info}/RECORD": "",
    }
    path = Path("aia_example-1.0-py3-none-any.whl")
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.fixture(autouse=True)
def no_index(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")


def test_a_path_installs_at_once_and_uninstalls_by_its_plugins_name(aia):
    assert "Every chat has it now: example." in aia("--install", wheel()).stdout
    assert "mode rethink" in aia("--list-plugins").stdout
    assert aia("--uninstall", "example").stdout == "Uninstalled aia-example.\n"
    assert "rethink" not in aia("--list-plugins").stdout


def test_a_package_that_depends_on_the_strangers_aia_is_not_installed(chat):
    result = chat.command("--install", str(wheel("Requires-Dist: aia\n")))
    assert "The installer failed, so nothing is changed" in result.stderr
    assert list(packages_dir().iterdir()) == []


@pytest.mark.parametrize("name", ["aia", "AIA_cli", "aia-cli==1.0", "aia[local]"])
def test_a_strangers_name_is_refused(chat, name):
    result = chat.command("--install", name)
    assert (result.returncode, "is not this program" in result.stderr) == (1, True)


def test_a_bare_name_says_where_it_would_come_from(terminal):
    screen = terminal("--install", "aia-vote")
    assert "aia-vote would come from PyPI" in screen.until("Install it? [y/N]")
    screen.send("\r")
    assert screen.finish() == 1
    assert not packages_dir().exists()


def test_a_bare_name_needs_somebody_to_ask(chat):
    assert "needs a yes at a terminal" in chat.command("--install", "aia-vote").stderr


def test_a_built_in_cannot_be_uninstalled(chat):
    assert "plugins.disabled turns it off" in chat.command("--uninstall", "verify").stderr
