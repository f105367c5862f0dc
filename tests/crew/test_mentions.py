from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import Line, ProviderError
from aia_plugins.crew.mentions import inside, leading
from support.crews import seen, speakers


@pytest.mark.parametrize(
    ("line", "who", "sent"),
    [
        ("@zen hi", ["Zen"], "hi"),
        ("  @ZEN, hi", ["Zen"], "hi"),
        ("@zen:hi", ["Zen"], "hi"),
        ("@zen\n  indented", ["Zen"], "  indented"),
        ("@critic @zen @Zen hi", ["critic", "Zen"], "hi"),
        ("@crew hi", ["Tobor", "Zen", "critic"], "hi"),
        ("@zen is @tobor right?", ["Zen"], "is @tobor right?"),
    ],
)
def test_leading_mentions_are_stripped_and_answered_at_once(crew, line, who, sent):
    crew.type("/add critic", line)
    assert speakers(crew.requests) == who
    assert all([message.text for message in request.messages] == [sent] for request in crew.requests)


def test_mentions_inside_answer_in_turn_and_know_who_they_are(crew):
    screen = crew.type("/add critic", "What do @critic and (@Zen) think of @property?")
    first, second = crew.requests
    assert speakers(crew.requests) == ["critic", "Zen"]
    assert first.messages[0].text == "What do @critic and (@Zen) think of @property?"
    assert "critic says #1." in seen(second) and "You are Zen" in second.system
    assert (
        "**critic [gpt-4o-mini]**:\ncritic says #1.\n\n**Zen [claude-haiku-4-5]**:\nZen says #2.\n" in screen
    )
    assert crew.session.last_turn.text + "\n" == crew.stdout


@pytest.mark.parametrize(
    "line",
    [
        "mail me@zen today",
        "see @zen.com",
        "@types/node fails",
        "@app.route('/') fails",
        "why `@zen`?",
        "an @other",
        "look\n```\n@zen\n```",
        "look\n~~~\n@zen",
        "see https://x.org/@zen",
        "a \\@zen b",
        "@ zen",
        "@@zen hi",
    ],
)
def test_what_is_no_mention_goes_to_every_model_unchanged(crew, line):
    crew.type("/add critic", line)
    assert [(r.robot, r.messages[-1].text) for r in crew.requests] == [("Tobor", line), ("Zen", line)]


def test_an_unknown_leading_name_sends_nothing(crew):
    assert "Unknown robot: @x  (available: @tobor, @zen, @crew)" in crew.type("@zen @x hi")
    assert "There is no message after @zen." in crew.type("@zen")
    assert not crew.requests and not crew.session.transcript


def test_data_holds_no_mentions(crew):
    Path("notes.txt").write_text("@zen @nobody")
    crew.paste("@nobody\nasked @zen")
    crew.type("/insert notes.txt")
    crew.type(Line("$(cat notes.txt) means what?", "script"))
    assert speakers(crew.requests) == ["Tobor", "Zen"] * 3
    assert "@zen @nobody means what?" in seen(crew.requests[-1])


def test_a_mention_can_lead_a_pasted_document(crew):
    crew.type(Line("@zen @dataclass\nclass A: ...", pasted=((5, 28),)))
    assert [(r.robot, r.messages[-1].text) for r in crew.requests] == [("Zen", "@dataclass\nclass A: ...")]


@pytest.mark.parametrize("line", ["@zen a secret", "A secret for @zen"])
def test_a_message_for_a_robot_that_fails_goes_to_nobody_else(crew, line):
    crew.model.reply(ProviderError("The server is down."))
    assert "Zen [claude-haiku-4-5] failed: The server is down." in crew.type(line)
    assert speakers(crew.requests) == ["Zen"] and crew.session.last_turn.error


def test_a_mention_comes_before_a_standing_mode(crew):
    crew.start("gpt-4o-mini,claude-haiku-4-5", mode="verify")
    crew.type("@zen hi", "hi")
    assert speakers(crew.requests) == ["Zen", "Verifier 1", "Verifier 2", "Reconciler"]


NAMES = st.sampled_from(["zen", "Zen2", "R2-D2", "gpt-4.1", "tax_attorney", "José", "小明", "7"])
NOISE = st.lists(st.sampled_from([*"@`~ \n,:./-\\(é", "zen", "```", "@zen", "\u3000", "\r"])).map("".join)


@given(st.lists(NAMES, max_size=4), st.sampled_from([" ", ", ", ": ", "\n", ",", "  "]), NOISE)
def test_leading_names_are_found_whatever_follows(names, gap, noise):
    address = "".join(f"@{name}{gap}" for name in names)
    assert leading(f"{address}go {noise}") == (names, len(address))


@given(NOISE)
def test_any_text_is_parsed_and_stripping_takes_only_mentions(text):
    names, end = leading(text)
    assert text[:end].count("@") == len(names) and leading(text[end:]) == ([], 0)
    assert all(f"@{name}" in text for name in [*names, *inside(text)])


@given(NAMES, NOISE)
def test_code_hides_mentions_and_nothing_else(name, noise):
    fence = "`" * (len(noise) + 3)
    assert list(inside(f"it`s @{name}:\n{fence}\n{noise}\n{fence}\nand @{name}.")) == [name, name]


@pytest.mark.parametrize("unit", ["@", "@a", "@a ", "`", "` ``", "a.", " ", "@a.", "\n ~"])
def test_a_huge_message_does_not_make_the_parser_crawl(unit):
    text = "@" + unit * 100_000 + "/"
    assert leading(text)[1] <= len(text) and len(list(inside(text))) <= text.count("@")
