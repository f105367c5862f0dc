import re

import pytest

from aia import ProviderError
from aia.testing import call
from support.crews import seen, speakers


def names(chat):
    return [member.name for member in chat.session.crew]


def test_names_go_by_model_family(chat):
    chat.start(
        "claude-haiku-4-5,gpt-4o-mini,openai/gpt-4o,claude-haiku-4-5,anthropic/claude-3-haiku,claude-sonnet-4-5,"
        "gemini-2.5-flash,ollama/llama3.2,ollama/qwen3,ollama/phi4"
    )
    assert names(chat)[:-1] == ["Tobor", "Spark", "Flash", "Zen", "Zen2", "Lyric", "Prism", "Sherpa", "Jade"]
    assert not names(chat)[-1].startswith("Sherpa")


def test_a_plugin_can_rename_robots(crew):
    crew.drop_in(
        "droids",
        """
        from aia import hookimpl

        @hookimpl
        def aia_robot_name(model):
            return "R2-D2" if "haiku" in model else None
        """,
    )
    crew.type("@r2-d2 hi")
    assert names(crew) == ["Tobor", "R2-D2"] and speakers(crew.requests) == ["R2-D2"]


def test_every_robot_sees_the_others_from_the_next_turn_on(crew):
    crew.type("Hi", "@zen what do you think of Tobor's answer?")
    assert "says" not in seen(crew.requests[1])
    _, own, question = crew.requests[2].messages
    assert own.text == "Zen says #2." and '<answer from="Tobor">\nTobor says #1.' in question.text


@pytest.mark.parametrize(
    ("args", "model", "system"),
    [
        ("", "gpt-4o-mini", "You are critic."),
        ("-", "gpt-4o-mini", "You are critic."),
        ("inherit Be harsh.", "gpt-4o-mini", "Be harsh."),
        ("You don't flatter.", "gpt-4o-mini", "You don't flatter."),
        ("fast and harsh", "gpt-4o-mini", "fast and harsh"),
        ("ollama/qwen3 Be  harsh.\nAlways.", "ollama/qwen3", "Be  harsh.\nAlways."),
        ("gpt-4o Be harsh.", "gpt-4o", "Be harsh."),
        ("skill:sql,rev", "gpt-4o-mini", "SQL STEPS\n\nREVIEW STEPS\n\nYou are critic."),
        (
            "- skill:sql, rev skill:ref Go.",
            "gpt-4o-mini",
            "SQL STEPS\n\nREVIEW STEPS\n\nREFACTOR STEPS\n\nGo.",
        ),
    ],
)
def test_a_recruit_answers_only_when_addressed(crew, library, args, model, system):
    assert crew.type(f"/add_recruit critic {args}") == f"Recruited 'critic' into the crew ({model}).\n"
    crew.type("Hi", "@critic well?")
    assert speakers(crew.requests) == ["Tobor", "Zen", "critic"]
    assert (crew.requests[2].model.name, crew.requests[2].system) == (model, system)
    assert "Tobor says #1." in seen(crew.requests[2])


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("/add", "Usage: /add_recruit NAME"),
        ("/add Crew", "'crew' cannot be a name"),
        ("/add zen", "already has a robot named"),
        ("/add a/b", "cannot be a name"),
        ("/add @", "cannot be a name"),
        ("/add x skill:nope", "Skill 'nope' not found"),
        ("/add x skill:", "Skill '' not found"),
        ("/add x skill:re", "could be refactor or review"),
        ("/drop", "Usage: /drop_recruit NAME"),
        ("/drop tobor", "Tobor is the chief"),
        ("/drop x", "No robot is named 'x'. The crew: Tobor, Zen."),
        ("/reskill Tobor Be nice.", "Tobor is the chief"),
        ("/reskill zen skill:nope", "Skill 'nope' not found"),
        ("/reskill zen ollama/qwen3", "only /model changes"),
        ("/compare hi", "Usage: /compare PROMPT --models"),
        ("/compare --models a,b", "Usage: /compare PROMPT --models"),
        ("/compare hi --models a,b=nope", "Role 'nope' not found"),
    ],
)
def test_a_bad_line_is_named_and_changes_nothing(crew, library, line, problem):
    before = crew.session.crew
    assert problem in crew.type(line)
    assert crew.session.crew == before and not crew.requests


@pytest.mark.parametrize(("name", "model"), [("critic", "ollama/qwen3"), ("zen", "claude-haiku-4-5")])
def test_reskill_replaces_skills_and_prompt_and_keeps_the_model(crew, library, name, model):
    crew.type(
        "/add critic ollama/qwen3", f"/reskill {name} skill:sql Old.", f"/reskill @{name} - skill:rev New."
    )
    crew.type(f"@{name} hi")
    assert (crew.requests[0].system, crew.requests[0].model.name) == ("REVIEW STEPS\n\nNew.", model)


def test_a_dropped_recruit_is_gone(crew):
    assert crew.type("/add critic", "/drop_recruit CRITIC").endswith("Dropped 'critic' from the crew.\n")
    assert "Unknown robot" in crew.type("@critic hi")


def test_dropping_a_model_leaves_each_robot_its_own_answers(crew):
    crew.start("gpt-4o-mini,claude-haiku-4-5,gemini-2.5-flash")
    crew.type("Hi", "/checkpoint a", "/drop zen", "/restore a", "Again")
    assert speakers(crew.requests[3:]) == ["Tobor", "Prism"]
    assert crew.requests[-1].messages[1].text == "Prism says #3." and 'from="Zen"' in seen(crew.requests[-1])


def test_robots_lists_names_models_and_roles(crew, library):
    crew.start("gpt-4o-mini=optimist,claude-haiku-4-5")
    crew.type("/add critic skill:sql Be harsh.")
    assert [re.split(r"  +", line.strip()) for line in crew.type("/robots").splitlines()[1:]] == [
        ["Tobor", "@tobor", "gpt-4o-mini", "chief; role: optimist"],
        ["Zen", "@zen", "claude-haiku-4-5"],
        ["critic", "@critic", "gpt-4o-mini", "recruit; Be harsh."],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "/compare What's a monad? --models gpt-4o,claude-haiku-4-5",
        '/cmp "What\'s a monad?" --models=gpt-4o, claude-haiku-4-5',
        "/cmp --models gpt-4o,claude-haiku-4-5 What's a monad?",
    ],
)
def test_compare_asks_once_and_leaves_the_crew_and_the_armed_mode(crew, line):
    screen = crew.type("/verify", line)
    assert [(r.model.name, r.messages[-1].text) for r in crew.requests] == [
        ("gpt-4o", "What's a monad?"),
        ("claude-haiku-4-5", "What's a monad?"),
    ]
    assert "**Flash [gpt-4o]**" in screen and "**Zen2 [claude-haiku-4-5]**" in screen
    assert names(crew) == ["Tobor", "Zen"] and crew.session.armed.name == "verify"


def test_compare_names_failures_and_never_asks_the_crew(crew):
    crew.model.default = ProviderError("The server is down.")
    assert crew.type("/compare Hi --models gpt-4o,ollama/qwen3").count("failed: The server is down.") == 2
    assert speakers(crew.requests) == ["Flash", "Jade"]


def test_the_chiefs_tools_are_off_until_named_and_for_the_chief_alone(crew):
    crew.type("Hi")
    crew.start("gpt-4o-mini,claude-haiku-4-5", tools__paths="crew")
    crew.type("Hi")
    tools = [(request.robot, [tool.name for tool in request.tools]) for request in crew.requests]
    assert tools == [("Tobor", []), ("Zen", []), ("Tobor", ["recruit", "reskill"]), ("Zen", [])]


def test_the_chief_recruits_and_reskills_with_approval(chat, library):
    chat.start(tools__paths="crew")
    chat.answer("n", "y", "y")
    hire = call("recruit", name="dba", skills=["sql"], prompt="You tune.", model=None)
    chat.model.reply(hire, "Declined.", hire, call("reskill", name="dba", prompt="You index."), "Done.")
    chat.type("Hire a DBA")
    assert names(chat) == ["Tobor"]
    chat.type("Do hire one", "@dba hi")
    assert "Recruited 'dba' into the crew" in seen(chat.requests[3])
    assert (chat.requests[-1].robot, chat.requests[-1].system) == ("dba", "You index.")


@pytest.mark.parametrize(
    "arguments", [{}, {"name": 7}, {"name": "a", "skills": "sql"}, {"name": "a", "age": "9"}]
)
def test_the_chief_is_told_of_bad_arguments(chat, arguments):
    chat.start(tools__paths="crew", tools__approval="approve")
    chat.model.reply(call("recruit", **arguments))
    chat.type("Hire")
    assert chat.requests[1].messages[-1].text.startswith("Error:") and names(chat) == ["Tobor"]


def test_recruits_specialists_and_sub_tasks_get_tools_under_the_same_approval(crew):
    crew.drop_in(
        "mail",
        """
        from aia import ToolSource, hookimpl

        def send_mail() -> str:
            "Sends the mail."
            return "It went out"

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("mail", [send_mail])]
        """,
    )
    usual = crew.model.default
    crew.model.default = lambda r: (
        call("send_mail") if r.tools and r.messages[-1].role == "user" else usual(r)
    )
    crew.type("/add critic", "@critic go", "/spawn dba", "go", "/decompose", "go")
    results = {r.robot: r.messages[-1].text for r in crew.requests if r.messages[-1].role == "tool"}
    assert sorted(results) == ["Sub-task 1", "Sub-task 2", "Sub-task 3", "critic", "dba"]
    assert "It went out" not in results.values()


@pytest.mark.parametrize(
    "lines",
    [["@zen hi"], ["Ask @zen now"], ["/spawn dba", "hi"]],
)
def test_a_retry_goes_to_the_same_robots(crew, lines):
    crew.type(*lines)
    first = [(request.robot, request.messages) for request in crew.requests]
    crew.type("/retry")
    assert [(request.robot, request.messages) for request in crew.requests] == first * 2
