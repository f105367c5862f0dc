"""`aia --help` and `/help`, as a newcomer reads them."""

import re

from aia.command import help as command_help
from aia_plugins.chat import help as chat_help

PLUGIN = """
from aia import Directive, Mode, hookimpl
async def run(turn): ...
@hookimpl
def aia_directives(): return [Directive("mine", "Does my thing", print)]
@hookimpl
def aia_modes(): return [Mode("vote", "Counts hands", run)]
"""


def section(text, title):
    return text.partition(f"{title}:\n")[2].partition("\n\n")[0]


def test_every_flag_that_has_a_place_or_an_example_exists(aia):
    listed = aia("--help").stdout.partition("Everyday:")[2]
    named = " ".join([*command_help._SUBJECTS.values(), *command_help._EXAMPLES])
    assert set(re.findall(r"--[\w-]+", named)) <= set(re.findall(r"--[\w-]+", listed))


def test_the_help_fits_eighty_columns(aia):
    assert max(map(len, aia("--help", env={"COLUMNS": "80"}).stdout.splitlines())) <= 80


def test_every_directive_that_has_a_place_exists(chat):
    chat.start()
    placed = set(" ".join(chat_help._SUBJECTS.values()).split())
    assert placed <= set(chat.session.directives)


def test_the_listing_starts_with_the_directives_of_daily_use(chat):
    first = chat.type("/help").partition("\n\n")[0]
    assert first.startswith("Everyday:\n  /model") and "/diff" in first and first.count("\n  /") <= 12


def test_what_a_plugin_adds_has_a_place(chat):
    chat.drop_in("mine", PLUGIN)
    listing = chat.type("/help")
    assert "/mine" in section(listing, "More") and "/vote" in section(listing, "for the next message")


def test_the_short_help_fits_one_screen_uncut(aia):
    text = aia("-h", env={"COLUMNS": "80"}).stdout
    lines = text.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    assert "--model" in text and "--help" in text and "…" not in text
