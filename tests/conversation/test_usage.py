import json
import time

import pytest

from aia import Cost, ProviderError, RequestEnded, Usage, data_dir

MINI = "gpt-4o-mini"
DAY = 86_400


def usage(chat, *words):
    chat.end()
    return json.loads(chat.command("--usage", *words, "--json").stdout)


def spend(chat, model, days_ago, tokens=Usage(1_000_000, 0)):  # noqa: B008
    request = RequestEnded("Tobor", chat.session.route(model), tokens, 1.0, time=time.time() - days_ago * DAY)
    chat.run(chat.session.emit(request))


def ask_in_child(chat, text):
    child = chat.session.child(settings={"save": False})
    chat.run(child.ask(text))
    chat.run(child.close())


def test_usage_adds_up_by_model_and_by_day(chat):
    for model, days_ago in ((MINI, 3), (MINI, 0), ("gpt-4o", 0)):
        spend(chat, model, days_ago)
    report = usage(chat)
    assert [(each["model"], each["cost"]) for each in report["models"]] == [("gpt-4o", 2.5), (MINI, 0.3)]
    assert [each["cost"] for each in report["days"]] == [0.15, 2.65]
    assert report["total"]["input_tokens"] == 3_000_000


@pytest.mark.parametrize(
    ("since", "count"), [("today", 1), ("12h", 1), ("30d", 2), ("30 days", 2), ("1y", 3), ("2001-01-01", 4)]
)
def test_since_leaves_out_what_is_older(chat, since, count):
    for days_ago in (0, 3, 100, 1000):
        spend(chat, MINI, days_ago)
    assert usage(chat, since)["total"]["requests"] == count


@pytest.mark.parametrize("since", ["soon", "30", "0d", "01/02/2026", "2026-13-01"])
def test_a_time_that_cannot_be_read_is_named(chat, since):
    assert f"cannot read '{since}'" in chat.command("--usage", since).stderr


def test_an_unknown_price_is_not_zero(chat):
    spend(chat, "unheard-of", 0)
    chat.end()
    result = chat.command("--usage")
    assert result.stdout.split()[-1] == "N/A" and "leaves out 1 request" in result.stderr


def test_a_price_that_becomes_known_later_is_used(chat):
    chat.start(f"openai/{MINI}", plugins__disabled="catalogue")
    spend(chat, f"openai/{MINI}", 0)
    assert usage(chat)["total"]["cost"] == 0.15


def test_a_providers_own_figure_is_kept(chat):
    chat.model.reply(["OK", Cost(0.25)])
    chat.type("one")
    assert usage(chat)["total"]["cost"] == 0.25


def test_a_terminal_gets_bars(chat, terminal):
    spend(chat, MINI, 0)
    chat.end()
    window = terminal("--usage")
    window.finish()
    assert "$0.1500  ████" in window.text


def test_a_billed_request_that_made_no_chat_counts(chat):
    chat.model.reply([Usage(10, 5), ProviderError("Down.")])
    chat.type("one")
    assert usage(chat)["total"]["requests"] == 1


def test_a_fork_does_not_count_twice(chat):
    chat.type("one", "/fork", "two")
    assert usage(chat)["total"]["requests"] == 2


def test_a_deleted_chat_was_still_paid_for(chat):
    chat.type("one", "/name doomed")
    assert chat.command("--delete-session", "doomed").returncode == 0
    assert usage(chat)["total"]["requests"] == 1


def test_a_child_that_is_not_saved_is_counted(chat):
    ask_in_child(chat, "xylophagous")
    assert usage(chat)["total"]["requests"] == 1
    assert b"ylophag" not in (data_dir() / "chats.db").read_bytes()


def test_nothing_is_counted_while_save_is_off(chat):
    chat.start(save=False)
    chat.type("one")
    ask_in_child(chat, "two")
    assert usage(chat)["total"]["requests"] == 0
    assert not data_dir().exists()
