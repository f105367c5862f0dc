from pathlib import Path

pytest_plugins = ["aia.testing"]

DROP_INS = Path(__file__).parents[1]


def test_a_dry_run_shows_the_request_and_reaches_no_model(chat):
    chat.plug_in(DROP_INS / "dry.py")
    chat.start("dry/run", system_prompt="Be brief.", temperature=0.5)
    chat.type("first question")
    shown = chat.type("second question")
    for part in ("temperature=0.5", "System:\n\n    Be brief.", "first question", "second question"):
        assert shown.count(part) == 1
    assert chat.requests == []


def test_robots_are_stars_with_their_models_initial(chat):
    chat.plug_in(DROP_INS / "stars.py")
    chat.start("claude-x,gpt-x,gpt-y,someone/qwen")
    assert [robot.name for robot in chat.session.crew] == ["Capella", "Gacrux", "Gienah", "Rigel"]
