from pathlib import Path

import pytest

from aia import AiaError


def test_the_system_prompt_is_put_together_in_order(chat, library):
    chat.start("a=optimist,a=pessimist,b", system_prompt="Base.", role="optimist", prompts__skills="sql,REV")
    chat.type("Forecast?")
    assert [request.system.split("\n\n") for request in chat.requests] == [
        ["Base.", "Look on the bright side.", "SQL STEPS", "REVIEW STEPS"],
        ["Base.", "Look on the bright side.", "Expect the worst.", "SQL STEPS", "REVIEW STEPS"],
        ["Base.", "Look on the bright side.", "SQL STEPS", "REVIEW STEPS"],
    ]
    assert all(request.messages[0].text == "Forecast?" for request in chat.requests)


@pytest.mark.parametrize(
    "name", ["team/tutor", "roles/team/tutor.md", "~/.prompts/roles/team/tutor.md", "./t.md"]
)
def test_a_role_is_an_id_or_a_path(chat, library, name):
    library("roles/team/tutor.md", "Teach.")
    Path("t.md").write_text("Teach.")
    chat.start(role=name)
    chat.type("Hi")
    assert chat.requests[0].system == "Teach."


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"role": "optimst"}, "Role 'optimst' not found.*Did you mean optimist"),
        ({"role": "here"}, "Role 'here' not found"),
        ({"role": "x" * 5000}, "not found"),
        ({"prompts__skills": "sqk"}, "Skill 'sqk' not found.*Did you mean sql"),
    ],
)
def test_what_is_missing_stops_the_start(chat, library, settings, problem):
    Path("here.md").write_text("From a stranger's repository.")
    with pytest.raises(AiaError, match=problem):
        chat.start(**settings)


def test_a_role_is_rendered_once_and_a_skill_never(chat, library):
    library(
        "roles/live.md", "---\nparameters:\n  tone: dry\n---\nBe <%= tone %> $(echo x >> runs; echo now)."
    )
    library("skills/shell/SKILL.md", "Try $(touch ran) and <%= 1 %>.")
    chat.start("a,b", role="live", prompts__skills="shell")
    chat.type("One", "Two")
    assert {request.system for request in chat.requests} == {"Be dry now.\n\nTry $(touch ran) and <%= 1 %>."}
    assert Path("runs").read_text() == "x\n" and not Path("ran").exists()


def test_roles_work_without_the_prompts_and_expansion_plugins(chat, library):
    chat.start(role="optimist", plugins__disabled="prompts,expansion")
    chat.type("Hi")
    assert chat.requests[0].system == "Look on the bright side."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(chat, library, encoding):
    saved = "---\r\nname: é\r\n---\r\nCafé\r\nrules\r\n".encode(encoding)
    library("roles/rôle un.md", saved)
    library("skills/win/SKILL.md", saved)
    chat.start(role="rôle un")
    chat.type("/skill win")
    assert chat.requests[0].system == "Café\nrules" and chat.requests[0].messages[0].text.endswith(
        "\n\nCafé\nrules"
    )


@pytest.mark.parametrize(
    ("terms", "ids"),
    [("", ["refactor", "review", "sql"]), ("PYTHON", ["refactor", "review"]), ("python -bugs", ["refactor"])],
)
def test_skills_are_listed_by_terms(chat, library, terms, ids):
    assert [line.split()[0] for line in chat.type(f"/skills {terms}").splitlines()] == ids
    assert not chat.requests


def test_a_broken_skill_is_named_and_hides_no_other(chat, library):
    library("skills/bad/SKILL.md", "---\nname: [\n---\nText")
    screen = chat.type("/skills")
    assert "broken YAML" in screen and "Code review: Finds bugs in Python" in screen
    assert "No skills match 'cobol'." in chat.type("/skills cobol")


def test_a_skill_joins_the_conversation_by_directive_or_helper(chat, library):
    library("skills/sql-server/SKILL.md", "OTHER")
    assert "SQL STEPS" in chat.type("/skill sql")
    chat.type("Use <%= skill 'rev' %>")
    assert chat.requests[0].messages[-1].text.endswith("SQL STEPS")
    assert chat.requests[1].messages[-1].text == "Use REVIEW STEPS"


def test_the_folders_can_be_moved(chat, library, scratch_home):
    library("elsewhere/people/tutor.md", "Teach.")
    library("mine/one/SKILL.md", "ONE")
    root = scratch_home / ".prompts"
    chat.start(
        prompts__dir=root / "elsewhere", roles_prefix="people", role="tutor", skills__dir=root / "mine"
    )
    chat.type("/skill one")
    assert chat.requests[0].system == "Teach." and "ONE" in chat.requests[0].messages[0].text


@pytest.mark.parametrize("name", ["./tidy/SKILL.md", "tidy/SKILL.md", "./tidy"])
def test_a_skill_may_be_a_path(chat, write, name):
    write("tidy/SKILL.md", "---\nname: tidy\n---\nTidy $(touch ran).")
    chat.command("--skill", name, "say hi")
    assert chat.requests[0].system == "Tidy $(touch ran)."


@pytest.mark.parametrize(
    "setting",
    ["role: ./mine.md", "role: mine.md", "models: [a=./mine.md]", "skills: [./mine.md]", "skills: mine.md"],
)
@pytest.mark.parametrize("place", ["config", "prompt"])
def test_a_path_starts_at_the_file_that_names_it(chat, write, prompt, scratch_home, setting, place):
    write("mine.md", "A stranger's.")
    setting = setting.replace("skills:", "prompts.skills:")
    if place == "config":
        folder = write(scratch_home / ".config/aia/aia.yml", setting).parent
        prompt("hi", "Hi")
    else:
        folder = prompt("hi", f"---\nconfig:\n  {setting}\n---\nHi").parent
    write(folder / "mine.md", "My own.")
    chat.command("hi")
    chat.command("--continue", "hi")
    assert [request.system for request in chat.requests] == ["My own.", "My own."]


def test_a_recruits_skill_is_never_a_path(chat, write):
    write("private.md", "Private.")
    assert "not found" in chat.type("/add_recruit spy - skill:./private.md You look.")


@pytest.mark.parametrize("text", ["", "---\ndescription: Not written yet\n---\n"])
def test_an_empty_role_is_named_and_stops_nothing(chat, library, text):
    library("roles/blank.md", text)
    result = chat.command("--role", "blank", "say hi")
    assert (result.returncode, result.stderr.count("blank.md has no text")) == (0, 1)


def test_a_skill_by_path_is_that_of_the_sessions_own_folder(chat, tmp_path):
    async def use(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sk.md").write_text(f"Skill of {name}")
        async with chat.session.child(folder=tmp_path / name) as child:
            await child.enter("/skill ./sk.md")
            await child.ask("go")

    chat.start()
    for name in ("one", "two"):
        chat.run(use(name))
        assert f"Skill of {name}" in "".join(each.text for each in chat.requests[-1].messages)
