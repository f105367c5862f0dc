"""`aia -f`."""

import pytest


@pytest.fixture(autouse=True)
def two_prompts(prompt):
    prompt("review", "---\ndescription: Finds bugs\n---\nReview this.")
    prompt("translate", "Translate this.")


def test_the_picked_prompt_gets_the_piped_text(terminal, server):
    screen = terminal(shell="echo a diff | aia -f")
    screen.until(lambda text: "Finds bugs" in text and "2 of 2" in text)
    screen.send("\x1b[B\r")
    assert screen.finish() == 0 and server.requests[0].prompt == "Translate this.\n\na diff\n"


def test_a_word_starts_the_search_and_escape_sends_nothing(terminal, server):
    screen = terminal("--fuzzy", "bgs")
    screen.until(lambda text: "▸ review" in text and "1 of 2" in text)
    screen.send("\x1b")
    assert screen.finish() == 1 and not server.requests


def test_with_no_terminal_it_says_so(chat):
    assert "needs a terminal" in chat.command("-f").stderr
