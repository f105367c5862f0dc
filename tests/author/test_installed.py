"""Installed plugins, laid out by hand as an installer would. tests/real has the same with pip."""

import shutil
import site
import sys
from pathlib import Path

import pytest

from aia import API_VERSION

PLUGIN = """
from aia import Directive, hookimpl

@hookimpl
def aia_directives(): return [Directive("which", "", lambda session, args: session.show("VERSION"))]
"""


@pytest.fixture
def packages(tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder)])
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(folder)])
    yield folder
    sys.modules.pop("aia_which", None)


def install(packages, source, editable_at=None):
    uninstall(packages)
    if editable_at:
        Path(editable_at).mkdir()
        (packages / "which.pth").write_text(f"{Path(editable_at).resolve()}\n")
    (Path(editable_at or packages) / "aia_which.py").write_text(source)
    declare(packages / "aia_which-1.dist-info")


def declare(metadata):
    metadata.mkdir(exist_ok=True)
    (metadata / "entry_points.txt").write_text("[aia]\nwhich = aia_which\n")


def uninstall(packages):
    for path in packages.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_the_newest_install_is_the_one_in_use(chat, packages):
    chat.start()
    for place in (None, "first", "second", None):
        install(packages, PLUGIN.replace("VERSION", f"in {place}"), editable_at=place)
        assert chat.type("/which").endswith(f"loaded: which\nin {place}\n")
        if place:
            Path(place, "aia_which.py").write_text(PLUGIN.replace("VERSION", "edited"))
            assert chat.type("/which") == "Plugin reloaded: which\nedited\n"


def test_uninstalling_removes_it_though_its_source_has_an_egg_info(chat, packages):
    chat.start()
    install(packages, PLUGIN, editable_at="src")
    declare(Path("src/aia_which.egg-info"))
    assert chat.type("/which") == "Plugin loaded: which\nVERSION\n"
    uninstall(packages)
    assert chat.type("/which").startswith("Plugin unloaded: which\n")


def test_a_message_in_the_middle_of_an_install_does_not_hide_the_plugin(chat, packages):
    install(packages, PLUGIN)
    (packages / "aia_which-1.dist-info/entry_points.txt").unlink()
    assert "Unknown directive" in chat.type("/which")
    declare(packages / "aia_which-1.dist-info")
    assert "Plugin loaded: which" in chat.type("/which")


@pytest.mark.parametrize(("stated", "older"), [(API_VERSION + 1, "AIA"), (API_VERSION - 1, "the plugin")])
def test_a_plugin_for_another_api_is_refused_before_it_runs(chat, packages, stated, older):
    install(packages, f"from aia import SomethingElse\nAIA_API = {stated}\n")
    chat.start()
    mismatch = f"It is written for plugin API {stated}, and this AIA has API {API_VERSION}. Upgrade {older}."
    assert chat.screen == f"Plugin which failed: {mismatch}\n"
    assert chat.type("hello") == "OK\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["AIA_API = 99", "AIA_API: int = 99  # new", 'AIA_API="99"'])
def test_the_api_is_read_however_it_was_saved(chat, line, encoding):
    chat.drop_in("future", "").write_text(line + PLUGIN, encoding=encoding, newline="\r\n")
    chat.start()
    assert "written for plugin API 99" in chat.screen
