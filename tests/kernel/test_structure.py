"""Rules of the design that import-linter cannot hold."""

import re
import sys
from pathlib import Path

from aia import Action, Setting
from aia.settings.core import KERNEL_SETTINGS
from support.command import ROOT

ONE_SHOT_LIBRARIES = Path(__file__).with_name("one_shot_libraries.txt")
HEAVY_STANDARD_MODULES = {
    "ctypes",
}


def test_a_one_shot_run_imports_only_the_listed_libraries(aia, server):
    """Every import is paid for at each start. Import a library inside the function that needs it."""
    aia("warm the caches")
    result = aia("say hello", env={"PYTHONVERBOSE": "1"})
    imported = set(re.findall(r"(?m)^import '([\w.]+)'", result.stderr))
    ours = {name for name in imported if name.partition(".")[0] in ("aia", "aia_plugins")}
    libraries = {name.partition(".")[0] for name in imported - ours} - sys.stdlib_module_names
    libraries = {name for name in libraries if not name.startswith("_") and name != "sitecustomize"}
    assert result.stdout == "OK\n"
    assert libraries == set(ONE_SHOT_LIBRARIES.read_text().split())
    assert imported & HEAVY_STANDARD_MODULES == set()


def test_no_plugin_names_the_setting_of_another(chat):
    own = {}
    for plugin in chat.session.registry.plugins:
        options = [option for each in plugin.adds if isinstance(each, Action) for option in each.options]
        own[plugin] = {each.key for each in (*plugin.adds, *options) if isinstance(each, Setting)}
    keys = set().union(*own.values()) - {setting.key for setting in KERNEL_SETTINGS}
    strays = []
    for plugin, declared in own.items():
        source = b"".join(plugin.source.files.values()).decode()
        named = re.findall(r'settings(?:\[|\.\w+\()"([\w.]+)"', source) + re.findall(r'"(\w+\.\w+)"', source)
        strays += [(plugin.name, key) for key in set(named) & keys - declared]
    assert strays == []


def test_a_built_in_directive_names_its_arguments_or_refuses_any(chat):
    registry = chat.session.registry
    plain = [each for each in registry.directives.values() if each.name not in registry.modes]
    assert {each.name for each in plain if not (each.usage or each.bare)} == set()


def test_only_the_face_of_the_package_is_loose():
    loose = {path.name for path in (ROOT / "aia").glob("*.py")}
    assert loose == {"__init__.py", "__main__.py", "hookspecs.py", "testing.py"}
