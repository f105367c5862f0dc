import asyncio
import importlib.metadata
import json
import shutil
from pathlib import Path

import pytest

import aia_plugins
from aia import config_dir
from aia.host.discovery import entry_points


def greeter(word, name="greet"):
    return f"""
from aia import Directive, hookimpl

@hookimpl
def aia_directives():
    return [Directive({name!r}, "Greet", lambda session, args: session.show({word!r}))]
"""


def test_load_reload_and_unload(chat):
    chat.start()
    path = chat.drop_in("hello", greeter("one"))
    assert chat.type("/greet") == "Plugin loaded: hello\none\n"
    chat.drop_in("hello", greeter("two"))  # the same size, in the same second
    assert chat.type("/greet") == "Plugin reloaded: hello\ntwo\n"
    path.touch()
    assert chat.type("/greet", "/plugins reload hello") == "two\nPlugin reloaded: hello\n"
    path.unlink()
    assert chat.type("/greet").startswith("Plugin unloaded: hello\nError: Unknown directive")


HOOK = "from aia import hookimpl\n@hookimpl\n"


@pytest.mark.parametrize(
    ("source", "named", "line"),
    [
        ("x = 1\ndef broken(:\n", "SyntaxError", 2),
        ("x = 1\n1 / 0\n", "ZeroDivisionError", 2),
        ("import sys\nsys.exit(3)\n", "SystemExit", 2),
        ("import json\njson.loads('{')\n", "JSONDecodeError", 2),
        (HOOK + "def aia_directive(): return []", "Did you mean aia_directives", 2),
        (HOOK + "async def aia_modes(): return []", "not async", 2),
        (HOOK + "def aia_modes(session): return []", "takes no arguments", 2),
        (HOOK + "def aia_modes():\n    raise KeyError('x')", "KeyError", 4),
        (HOOK + "def aia_modes(): return ['x']", "must return a list of Mode", 2),
        ("def aia_modes(): return []", "lacks @hookimpl", 1),
    ],
)
def test_a_broken_version_is_named_once_and_the_last_good_one_stays(chat, source, named, line):
    chat.drop_in("hello", greeter("one"))
    chat.start()
    path = chat.drop_in("hello", source)
    shown = chat.type("/greet")
    assert named in shown and f"{path}, line {line}" in shown and shown.endswith("one\n")
    assert chat.type("/greet", "hi") == "one\nOK\n"
    assert named in chat.type("/plugins")


def test_a_directive_or_listener_that_raises_stops_nothing(chat):
    path = chat.drop_in(
        "faulty",
        """\
        import sys
        from aia import Directive, Listener, TurnStarted, hookimpl
        @hookimpl
        def aia_directives(): return [Directive("quit", "", lambda *_: sys.exit(1))]
        @hookimpl
        def aia_listeners(): return [Listener(TurnStarted, lambda *_: 1 / 0)]
        @hookimpl
        def aia_robot_name(model): return model.nope
        """,
    )
    assert f"{path}, line 4" in chat.type("/quit")
    shown = chat.type("hi")
    assert f"{path}, line 6" in shown and f"{path}, line 8" in shown and shown.endswith("OK\n")
    assert chat.type("again") == "OK\n"


def test_a_drop_in_shadows_no_module_and_editors_files_are_ignored(chat):
    folder = chat.drop_in("json", "import json\nassert json.dumps\n" + greeter("fine")).parent
    for name in (".json.py.swp", "json.py~", "#json.py#", ".#json.py", "4913", "notes.txt"):
        (folder / name).write_text("not python")
    assert chat.type("/greet") == chat.screen == "fine\n"
    assert json.dumps


def test_a_copy_overrides_a_built_in_until_it_is_removed(chat):
    source = (Path(aia_plugins.__file__).parent / "chat/help.py").read_text()
    chat.start()
    path = chat.drop_in("help", "broken(")
    assert "Everyday:" in chat.type("/help")
    chat.drop_in("help", source.replace("Everyday", "Mine"))
    assert "Mine:" in chat.type("/help")
    path.unlink()
    assert "Everyday:" in chat.type("/help")


def test_every_built_in_works_as_a_copy(chat):
    sources = [status.source for status in chat.session.host.plugins if status.source.origin == "built-in"]
    before = chat.type("/help")
    folder = config_dir() / "plugins"
    folder.mkdir(parents=True)
    for source in sources:
        path = Path(source.path)
        shutil.copytree(path, folder / source.name) if path.is_dir() else shutil.copy(path, folder)
    chat.type("hi")
    assert [
        (s.source.origin, s.error)
        for s in chat.session.host.plugins
        if s.source.name in {x.name for x in sources}
    ] == [("directory", "")] * len(sources)
    assert chat.type("/help") == before


def test_any_plugin_can_be_disabled_and_the_rest_work(chat, monkeypatch):
    for name in [status.source.name for status in chat.session.host.plugins]:
        session = chat.start(plugins__disabled=[name])
        assert name not in [plugin.name for plugin in session.registry.plugins]
        assert chat.type("hi") == "OK\n", name
        shown = chat.type("/help")
        assert "Unknown directive" in shown if name == "help" else not session.failed, shown
        monkeypatch.setenv("AIA_PLUGINS__DISABLED", name)
        assert chat.command("say hi") == (0, "OK\n", ""), name
        assert chat.command("--help").returncode == 0, name


def test_a_running_turn_finishes_on_the_old_code_even_with_a_late_import(chat):
    package = config_dir() / "plugins/late"
    package.mkdir(parents=True)
    (package / "words.py").write_text("WORD = 'old'")
    (package / "__init__.py").write_text(
        "from aia import Mode, hookimpl\n"
        "async def run(turn):\n"
        "    await turn.chief.ask('wait')\n"
        "    from .words import WORD\n"
        "    turn.reply(WORD)\n"
        "@hookimpl\n"
        "def aia_modes(): return [Mode('late', '', run)]\n"
    )

    async def edit_meanwhile(request):
        (package / "words.py").write_text("WORD = 'new'")
        await chat.session.host.refresh()
        await asyncio.sleep(0)
        return "done"

    chat.model.reply(edit_meanwhile)
    assert chat.type("/late", "one").endswith("Plugin reloaded: late\nold\n")
    assert chat.type("/late", "two").endswith("\nnew\n")
    chat.type("/late")
    shutil.rmtree(package)
    assert (
        chat.type("three") == "Plugin unloaded: late\nThe mode late is gone, so it is no longer armed.\nOK\n"
    )


def test_every_kind_of_hook_takes_effect_in_a_running_chat(chat):
    chat.start("mine/x")
    chat.type("before")
    chat.drop_in(
        "all",
        '''
        from aia import Provider, Setting, ToolSource, hookimpl
        def add(a: int) -> int:
            """Add."""
        async def stream(session, request):
            yield f"{request.robot} {[tool.name for tool in request.tools]}"
            yield f" {session.settings['mine.n']} {len(request.messages)}"
        @hookimpl
        def aia_providers(): return [Provider("mine", stream)]
        @hookimpl
        def aia_robot_name(model): return "Ada"
        @hookimpl
        def aia_tool_sources(): return [ToolSource("mine", [add])]
        @hookimpl
        def aia_options(): return [Setting("mine.n", int, 7, "A number")]
        ''',
    )
    assert chat.type("after").endswith("Ada ['add'] 7 3\n")


def test_the_quick_scan_finds_what_importlib_finds():
    expected = {(point.name, point.value) for point in importlib.metadata.entry_points(group="aia")}
    assert {(name, target) for name, target, _ in entry_points()} == expected


def test_the_listing_shows_source_additions_and_errors(aia, chat):
    good = chat.drop_in("hello", greeter("one"))
    chat.drop_in("bad", "1 / 0")
    rows = {
        row.split()[0]: row
        for row in aia("--list-plugins", env={"AIA_PLUGINS__DISABLED": "banner"}).stdout.splitlines()
    }
    assert "/greet" in rows["hello"] and str(good) in rows["hello"]
    assert "ZeroDivisionError" in rows["bad"] and "disabled" in rows["banner"] and "built-in" in rows["help"]


def test_notices_come_without_a_key_press_and_leave_the_typing_alone(terminal, server):
    screen = terminal("--chat")
    screen.ready()
    screen.send("/gre")
    screen.until("/gre")
    folder = config_dir() / "plugins"  # made after the start
    folder.mkdir(parents=True)

    def save(name, word):  # in one step, or a busy machine could load it half written and then again
        (folder / ".saving").write_text(greeter(word))
        (folder / ".saving").rename(folder / name)

    save("hello.py", "one")
    screen.until("Plugin loaded: hello")
    save("hello.py", "two")
    screen.until(lambda text: "Plugin reloaded: hello" in text and text.endswith("\n/gre"))
    assert "\n/greet\ntwo\n" in screen.enter("et")
    shutil.rmtree(folder)
    screen.until("Plugin unloaded: hello")
    folder.mkdir()
    save("back.py", "three")
    assert screen.until("Plugin loaded: back").count("Plugin ") == 4


def test_an_entry_point_with_extras_loads(aia, write):
    write("site-packages/extra-1.dist-info/entry_points.txt", "[aia]\nextra = aia_extra [fast, small]\n")
    write("site-packages/aia_extra.py", "")
    result = aia("--list-plugins", env={"PYTHONPATH": str(Path("site-packages").resolve())})
    assert result.stderr == "" and "\nextra " in f"\n{result.stdout}"
