"""The status line's first parts, and /off."""

from aia import Status


def statuses(chat):
    return [status.text(chat.session) for status in chat.session.registry.all(Status)]


def test_off_disarms_the_mode(chat):
    assert "no longer armed" in chat.type("/verify", "/off", "hello") and len(chat.requests) == 1


def test_off_ends_a_standing_mode(chat):
    chat.start(mode="verify")
    assert "/verify for every message" in statuses(chat)
    chat.type("/off", "hello")
    assert len(chat.requests) == 1


def test_a_large_crew_is_counted(chat):
    chat.start("a,b,c,d")
    assert statuses(chat)[0] == "a and 3 more"


def test_help_lists_the_ways_to_end(chat):
    assert "End the chat (/quit)" in chat.type("/help")
