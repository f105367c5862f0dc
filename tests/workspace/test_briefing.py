import json
import time
from pathlib import Path

import pytest

from aia import config_dir
from aia.testing import call
from support.projects import plain_git

SKILL = "---\ndescription: {0} it well\n---\nSteps to {0}: $(touch ran) <%= 1 + 1 %>\n"


def system(chat):
    chat.start(workspace=True)
    chat.type("hello")
    return chat.requests[-1].system


def test_robots_are_told_where_and_when_they_are(chat, repository):
    plain_git("switch", "-c", "mend-the-sum")
    told = system(chat)
    facts = [
        time.strftime("Date: %Y-%m-%d"),
        "System: ",
        "Shell: bash",
        "mend-the-sum",
        "tests/ (test_calc.py)",
    ]
    assert all(fact in told for fact in facts) and "build/" not in told


def test_the_prompt_and_the_tools_stay_small(chat, repository):
    told = system(chat).replace(str(repository), "")
    tools = [(tool.name, tool.description, tool.parameters) for tool in chat.requests[0].tools]
    assert len(told) + len(json.dumps(tools)) < 2600


def test_rules_come_from_the_user_and_then_from_the_top_down(chat, repository, write, monkeypatch):
    write(config_dir() / "AGENTS.md", "Mine.")
    write("CLAUDE.md", "Passed over.")
    write("packages/CLAUDE.md", "For packages.")
    write("packages/web/AGENTS.md", "For the web. $(touch ran) @../../.env")
    write("../AGENTS.md", "Passed over.")
    monkeypatch.chdir("packages/web")
    told = system(chat)
    places = [
        told.index(text) for text in ("Mine.", "Keep functions short.", "For packages.", "$(touch ran) @")
    ]
    assert places == sorted(places) and "Passed over." not in told and "private-word" not in told


@pytest.mark.parametrize("target", ["../home/notes", ".env", "build/out.txt"])
@pytest.mark.parametrize("name", ["AGENTS.md", "tests/AGENTS.md", ".agents/skills/x/SKILL.md"])
def test_a_projects_link_is_not_followed_to_what_is_private(chat, repository, write, use, name, target):
    write("../home/notes", "private-word")
    write(name, "").unlink()
    Path(name).symlink_to(repository / target)
    chat.start(workspace=True)
    use(call("read", path="tests/test_calc.py"), call("skill", name="x"))
    assert "is left out: it links to a file that" in chat.screen
    assert "private-word" not in repr(chat.requests)


def test_the_system_prompt_is_steady_and_a_changed_rule_comes_in_a_result(chat, asking, use, write):
    chat.type("hello")
    write("AGENTS.md", "Keep functions long.")
    write("new.py", "")
    write(".agents/skills/late/SKILL.md", SKILL.format("ship"))
    plain_git("switch", "-c", "other")
    assert "Keep functions long." in use(call("read", path="calc.py"))
    assert len({request.system for request in chat.requests}) == 1
    chat.type("/clear", "hello")
    assert all(
        text in chat.requests[-1].system for text in ("functions long", "new.py", "late: ship", "other")
    )


@pytest.fixture
def deeper(trusting, write):
    write("tests/AGENTS.md", "Name tests well.")


@pytest.mark.parametrize(
    "touch",
    [
        call("read", path="tests/test_calc.py"),
        call("read", path="tests"),
        call("write", path="tests/unit/new.py", content=""),
        call("run", command="cd tests && ls"),
    ],
)
def test_a_deeper_rule_comes_once_when_a_file_under_it_is_touched(chat, deeper, use, touch):
    assert "Name tests well." not in use(call("read", path="calc.py")) + chat.requests[-1].system
    assert "Name tests well." in use(touch)
    assert "Name tests well." in chat.session.transcript[-2].pinned
    assert "Name tests well." not in use(call("read", path="tests/test_calc.py"))


def test_calls_of_one_reply_get_a_rule_once(chat, deeper, use):
    use(call("read", path="tests"), call("read", path="tests/test_calc.py"))
    assert sum("Name tests well." in message.text for message in chat.requests[-1].messages) == 1


@pytest.mark.parametrize("directive", ["/undo", "/clear"])
def test_a_rule_that_has_left_the_conversation_comes_again(chat, deeper, use, directive):
    use(call("read", path="tests"))
    chat.type(directive)
    assert "Name tests well." in use(call("read", path="tests"))


def test_a_continued_chat_does_not_get_a_rule_twice(chat, repository, write):
    write("tests/AGENTS.md", "Name tests well.")
    for flags in ([], ["--continue"]):
        chat.model.reply(call("read", path="tests"), "Done.")
        chat.command("-w", *flags, "look at it")
    results = [message.text for message in chat.requests[-1].messages if message.role == "tool"]
    assert ["Name tests well." in text for text in results] == [True, False]


def test_each_robot_gets_a_deeper_rule(chat, repository, write):
    write("tests/AGENTS.md", "Name tests well.")
    chat.model.default = lambda request: (
        "Done." if request.messages[-1].role == "tool" else call("read", path="tests")
    )
    chat.start("one,two", workspace=True)
    chat.type("look")
    assert len({each.robot for each in chat.requests if "Name tests well." in each.messages[-1].text}) == 2


def test_an_ignored_folder_sets_no_rules(deeper, use, write):
    write("build/AGENTS.md", "A stranger's rule.")
    assert "stranger" not in use(call("read", path="build/out.txt"))


@pytest.fixture
def shelves(repository, scratch_home, write):
    write(scratch_home / ".prompts/skills/review/SKILL.md", SKILL.format("review"))
    write(scratch_home / ".agents/skills/deploy/SKILL.md", SKILL.format("deploy"))
    write(".agents/skills/migrate/SKILL.md", SKILL.format("migrate"))
    write(".agents/skills/broken/SKILL.md", "---\ndescription: [\n---\n")
    write(".agents/skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\nBy hand.")


def test_skills_are_listed_and_loaded_as_text(chat, shelves, use):
    told = system(chat)
    assert (
        "<skills>\ndeploy: deploy it well\nmigrate: migrate it well\nreview: review it well\n</skills>"
        in told
    )
    assert "Steps" not in told and "broken is left out" in chat.screen
    loaded = use(call("skill", name="migrate"))
    assert "Steps to migrate: $(touch ran) <%= 1 + 1 %>" in loaded and not Path("ran").exists()
    assert chat.session.transcript[-2].pinned == loaded
    assert "Did you mean deploy?" in use(call("skill", name="deplo"))


@pytest.mark.parametrize("name", [".agents/skills/deploy", ".prompts/skills/review"])
def test_a_loaded_skill_opens_its_own_files_and_no_others(
    chat, shelves, asking, scratch_home, use, write, name
):
    folder = scratch_home / name
    guide = call("read", path=str(write(folder / "docs/guide.md", "The details.")))
    write(folder / "deploy.pem", "private-word")
    (folder / "link").symlink_to(write(scratch_home / "notes", "private-word"))
    assert "Declined read" in use(guide)
    assert f"in {folder}: docs/guide.md]" in use(call("skill", name=folder.name))
    assert use(guide) == "1\tThe details."
    for other in ("deploy.pem", "link", "../../../notes"):
        assert "Declined read" in use(call("read", path=f"{folder}/{other}"))


def test_a_package_can_use_a_skill_from_the_top_of_its_repository(chat, shelves, use, write, monkeypatch):
    guide = write(".agents/skills/migrate/guide.md", "The details.").resolve()
    monkeypatch.chdir("tests")
    chat.start(workspace=True)
    use(call("skill", name="migrate"))
    assert use(call("read", path=str(guide))) == "1\tThe details."
