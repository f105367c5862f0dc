"""The plugins of one group share a private package, which reloads with them."""

import sys

import pytest

MEMBER = """
from aia import Directive, hookimpl
from fruit._shared import words

@hookimpl
def aia_directives():
    return [Directive("{name}", "Speak", lambda session, args: session.show(words.next_word()), bare=True)]
"""
WORDS = """
from itertools import count

_numbers = count(1)

def next_word():
    return f"{word} {{next(_numbers)}}"
"""


@pytest.fixture
def group(tmp_path, monkeypatch, write):
    """An editable install with the plugins apple and pear."""
    top = tmp_path / "source"
    write(top / "fruit-1.dist-info/entry_points.txt", "[aia]\napple = fruit.apple\npear = fruit.pear\n")
    write(top / "fruit/__init__.py", "")
    write(top / "fruit/_shared/__init__.py", "")
    write(top / "fruit/_shared/words.py", WORDS.format(word="old"))
    for name in ("apple", "pear"):
        write(top / f"fruit/{name}.py", MEMBER.format(name=name))
    monkeypatch.syspath_prepend(top)
    yield top / "fruit"
    for name in [name for name in sys.modules if name.partition(".")[0] == "fruit"]:
        del sys.modules[name]


def test_an_edit_reloads_the_whole_group_on_one_new_copy(group, chat):
    chat.start()
    assert chat.type("/apple", "/pear") == "old 1\nold 2\n"
    (group / "_shared/words.py").write_text(WORDS.format(word="new"))
    assert chat.type("/apple", "/pear") == "Plugin reloaded: apple\nPlugin reloaded: pear\nnew 1\nnew 2\n"


def test_a_plugin_that_reloads_alone_keeps_the_copy_that_the_others_have(group, chat):
    chat.start()
    chat.type("/pear")
    (group / "apple.py").write_text(MEMBER.format(name="apple") + "# edited\n")
    assert chat.type("/apple", "/pear") == "Plugin reloaded: apple\nold 2\nold 3\n"


def test_a_broken_version_leaves_the_last_good_one(group, chat):
    chat.start()
    (group / "_shared/words.py").write_text("broken(")
    assert chat.type("/apple").endswith("Its last good version stays.\nold 1\n")
    (group / "_shared/words.py").write_text(WORDS.format(word="new"))
    assert chat.type("/apple", "/pear").endswith("new 1\nnew 2\n")
