from pathlib import Path

import pytest

pytest_plugins = ["aia.testing"]

REDACTOR = Path(__file__).parents[1] / "redactor.py"


@pytest.mark.parametrize(
    "lines",
    [
        ["write to ada@example.org"],
        ["/verify", "write to ada@example.org"],
        ["/debate write to ada@example.org"],
        ["write to ada@example.org", "/compact"],
        ["write to ada@example.org", "/model other"],
    ],
)
def test_no_request_holds_an_address(chat, lines):
    chat.plug_in(REDACTOR)
    chat.start("one,two", system_prompt="You work for bob@example.org.")
    chat.type(*lines)
    assert chat.requests
    assert all(
        "[redacted]" in repr(each.messages) and "example.org" not in repr(each) for each in chat.requests
    )


def test_the_conversation_keeps_the_address(chat):
    chat.plug_in(REDACTOR)
    chat.type("write to ada@example.org")
    assert chat.session.transcript[0].text == "write to ada@example.org"


def test_a_pattern_of_ones_own(chat):
    chat.plug_in(REDACTOR)
    chat.command("--redact", r"ACME-\d{2,4}", "about ACME-123 today")
    assert chat.requests[0].messages[0].text == "about [redacted] today"


def test_nothing_is_sent_if_it_is_broken(chat):
    chat.drop_in("redactor", REDACTOR.read_text() + "\ndef broken(:")
    result = chat.command("write to ada@example.org")
    assert (result.returncode, chat.requests) == (1, [])
    assert "the required plugin redactor failed to load" in result.stderr
