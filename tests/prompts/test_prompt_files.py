"""Ids, front matter, parameters, pipelines, and the examples in the manual."""

import os
import re
import subprocess

import pytest

from aia import Material, Prompts, ProviderError
from support.command import BIN, ROOT
from support.examples import blocks
from support.standin import Reply

EXAMPLES = ROOT / "docs/examples/prompts"
GREETING = """---
parameters: {who: null, where: null, tone: warm}
---
Greet <%= who %> of <%= where %>, <%= tone %>.
"""


def test_the_message_is_the_prompt_then_the_pipe_then_the_files(aia, server, prompt, write):
    prompt("team/greet", GREETING)
    write("résumé 1.txt", "Née à Liège")
    arguments = ["--param", "who=Zoë, Ada=1", "--param", "where=Oslo", "résumé 1.txt"]
    result = aia("team/greet", *arguments, input="piped", env={"LC_ALL": "C"})
    assert (result.returncode, result.stdout, result.stderr) == (0, "OK\n", "")
    assert (
        server.requests[0].prompt
        == "Greet Zoë, Ada=1 of Oslo, warm.\n\npiped\n\nFile: résumé 1.txt\nNée à Liège"
    )


def test_a_chat_asks_for_parameters_and_for_a_typed_command(terminal, server, prompt, write):
    prompt("greet", GREETING)
    screen = terminal("--chat", "greet", "--param", "where=Oslo", write("notes", "Notes"))
    screen.until("Value for who:")
    screen.send("Ada\r")
    screen.ready()
    screen.send("and $(echo Grace)?\r")
    screen.until("Run $(echo Grace)")
    screen.send("y\r")
    screen.until(lambda _: len(server.requests) == 2)
    texts = [text for _, text in server.requests[1].turns]
    assert texts == ["Greet Ada of Oslo, warm.\n\nFile: notes\nNotes", "OK", "and Grace?"]


def test_with_no_terminal_the_missing_parameters_are_listed(chat, render):
    assert "Missing parameters for main.md: who, where. Add --param who=VALUE --param where=VALUE" in render(
        GREETING
    )
    assert not chat.requests


def test_a_parameter_takes_the_type_of_its_default(chat, render):
    text = "---\nparameters: {strict: true, n: 1, tags: [], id: ''}\n---\n<%= [strict, n + 1, tags, id] %>"
    chat.start(parameters=["strict=false", "n=41", "tags=a, b", "id=007"])
    assert render(text) == '[false, 42, ["a", "b"], "007"]'
    chat.start(parameters=["n=many"])
    assert "Bad value 'many' for the parameter n" in render(text)
    chat.start(parameters=["strcit=false"])
    assert "Unknown parameter 'strcit'. Did you mean strict?" in render(text)
    chat.start(parameters=["tone=dry"])
    assert render("<%= tone || 'neutral' %>") == "dry"


CLEAN = (
    "---\nparameters:\n  who: Zoë\n---\n<!-- c -->\n<% if who -%>\nHi <%= who %>\n<% end -%>\n"
    "/temp 1\n```\n$(x) y\n```\n$(echo\n)."
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n", 7).encode(),
        f"\n{CLEAN}\n\n".replace("---\n", "--- \n").encode(),
        f"<!-- A note\non top -->\n{CLEAN}".encode(),
    ],
    ids=["bom", "crlf", "utf-16", "mixed", "spaces", "comment"],
)
def test_a_prompt_as_editors_save_it(render, saved):
    assert render(saved) == "Hi Zoë\n```\n$(x) y\n```\n."


@pytest.mark.parametrize(
    "head", ["---\n---\n", "---\n\n---\n", "---\nparameters:\nconfig:\nnext:\nmodel:\n---\n"]
)
def test_empty_front_matter(render, head):
    assert render(head + "Hi") == "Hi"


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("Café".encode("cp1252"), "main.md is not UTF-8 text"),
        (b"\0\1\2", "main.md is binary"),
        ("---\na: 1\nb: c: d\n---\nHi", "main.md, line 3: broken YAML"),
        ("---\ntemperature: warm\n---\nHi", "main.md: Bad value 'warm' for llm.temperature"),
        ("---\nparameters: topic\n---\nHi", "`parameters` takes"),
        ("---\nconfig: [a]\n---\nHi", "`config` takes"),
        ("---\nnext: a\npipeline: [b]\n---\nHi", "both `next` and `pipeline`"),
        ("---\nnext: mian\n---\nHi", "main.md: Unknown prompt 'mian'. Did you mean main?"),
        ("---\nnext: ../.prompts/main\n---\nHi", "Unknown prompt"),
        (f"---\npipeline: {['x'] * 100}\n---\nHi", "limits.pipeline_steps"),
        ("<!-- nothing -->", "has no text to send"),
    ],
)
def test_a_bad_prompt_is_named_and_nothing_is_sent(chat, render, content, error):
    assert error in render(content)
    assert not chat.requests


def test_an_unknown_key_warns_and_stops_nothing(chat, render):
    assert render("---\ntitle: T\ntemprature: 1\nconfig: {llm: {top_pp: 1}}\n---\nHi") == "Hi"
    assert "Unknown front matter key 'temprature'. Did you mean temperature?" in chat.screen
    assert "Unknown setting 'llm.top_pp'" in chat.screen
    assert "title" not in chat.screen


def test_front_matter_beats_the_environment_for_its_own_step_and_yields_to_flags(aia, server, prompt):
    prompt(
        "a",
        "---\nmodel: gpt-4o\ntemperature: 0.9\ntop_p: 0.8\nconfig: {llm: {max_tokens: 50}}\n---\nA",
    )
    prompt("b", "B")
    aia("a", "--next", "b", "--top-p", "0.5", env={"AIA_LLM__TEMPERATURE": "0.1"})
    aia("-m", "gpt-4.1", "--pipeline", "a,b")
    seen = [(each.model, each.body.get("temperature"), each.body.get("top_p")) for each in server.requests]
    assert seen[:2] == [("gpt-4o", 0.9, 0.5), ("gpt-4o-mini", 0.1, 0.5)]
    assert seen[2:] == [("gpt-4.1", 0.9, 0.8), ("gpt-4.1", None, None)]
    assert server.requests[0].body["max_completion_tokens"] == 50


def test_a_pipeline_shares_a_conversation_and_names_the_step_that_fails(aia, server, prompt):
    for name in "abcd":
        prompt(name, name.upper())
    server.script("one", "two", Reply(status=400, error="no luck"))
    result = aia("a", "-p", "b,c,d", input="piped")
    assert [text for _, text in server.requests[-1].turns] == ["A\n\npiped", "one", "B", "two", "C"]
    assert (result.returncode, result.stdout.split()) == (1, ["one", "two"])
    assert result.stderr.startswith("Step 1/4: a\nStep 2/4: b\nStep 3/4: c\n")
    assert result.stderr.count("no luck") == 1
    assert result.stderr.endswith("The pipeline stopped at step 3/4: c.\n")


def test_front_matter_replaces_the_queue(chat, run, prompt, sent):
    prompt("a", "---\npipeline: b, b, c\n---\nA")
    prompt("c", "---\nnext: 2024\n---\nC")
    for name in ("b", "2024", "dropped"):
        prompt(name, name)
    chat.start(pipeline="dropped")
    assert "in place of dropped" in run("a")
    assert sent() == ["A", "b", "b", "C", "2024"]


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ("---\nnext: gone\n---\n", "Unknown prompt 'gone'"),
        (GREETING, "who, where"),
        ("---\ntop_p: 7\n---\n", "top_p"),
    ],
)
def test_every_step_is_checked_before_the_first_runs(chat, render, prompt, last, error):
    prompt("last", last)
    assert error in render("---\nnext: last\n---\n$(touch ran)")
    assert not chat.requests
    assert not os.path.exists("ran")


def test_what_came_before_a_failed_step_is_kept(chat, run, prompt):
    prompt("a", "---\npipeline: [b, c]\n---\nA")
    prompt("b", "$(exit 2)")
    prompt("c", "C")
    assert "stopped at step 2/3: b. " in run("a")
    assert [message.text for message in chat.session.transcript] == ["A", "OK"]
    chat.model.reply(ProviderError("down"))
    assert run("c") == "Error: down\n"


def test_listing_completing_and_misspelling_ids(aia, server, prompt):
    prompt("review/security", "---\ndescription: Find holes\nparameters: {depth: 1}\n---\nText")
    prompt("summary", "\nSum this up.\nMore")
    prompt("broken", "---\n: [\n---\n")
    for hidden in ("roles/tutor", "skills/x/SKILL", ".git/x"):
        loop = prompt(hidden, "x").parent / "loop"
    loop.parents[1].joinpath("loop").symlink_to(loop.parents[1])
    lines = aia("--list-prompts").stdout.splitlines()
    assert "broken YAML" in lines[0]
    assert lines[1:] == ["review/security  Find holes (depth)", "summary          Sum this up."]
    completing = {"_AIA_COMPLETE": "bash_complete", "COMP_WORDS": "aia rev", "COMP_CWORD": "1"}
    assert aia(env=completing).stdout == "plain,review/security\n"
    assert "Did you mean summary?" in aia("sumary").stderr


@pytest.fixture
def command(write):
    """An executable prompt in the working directory, with these flags in its shebang."""

    def save(flags="", name="notes.md"):
        text = f"#!/usr/bin/env -S aia {flags}\n---\nparameters: {{n: 1}}\n---\n$(echo ran) <%= n %>"
        path = write(name, text)
        path.chmod(0o755)
        return path

    return save


def test_a_shebang_with_the_flag_makes_a_command(server, command):
    command("--as-prompt")
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(["./notes.md", "--param", "n=2"], input=b"piped", env=env, check=True, capture_output=True)
    assert server.requests[0].prompt == "ran 2\n\npiped"


@pytest.mark.parametrize("flags", ["", "--as-prompt"])
@pytest.mark.parametrize("name", ["./notes.md", "notes.md"])
def test_content_and_mode_alone_run_nothing(chat, command, write, sent, flags, name):
    command(flags)
    assert chat.command(name, str(write("other", "more"))).returncode == 0
    assert sent()[0].startswith("File: notes.md\n#!")
    assert sent()[0].endswith("$(echo ran) <%= n %>\n\nFile: other\nmore")


def test_a_command_in_the_prompts_directory_needs_no_flag(chat, command, sent, scratch_home):
    chat.command(str(command(name=scratch_home / ".prompts/why")))
    assert sent() == ["ran 1"]


@pytest.mark.parametrize(("answer", "start"), [("y", "ran 1"), ("", "File: notes.md")])
def test_a_command_elsewhere_asks(chat, command, run, sent, answer, start):
    command()
    chat.answer(answer)
    assert "Run ./notes.md as a prompt" in run("./notes.md")
    assert sent()[0].startswith(start)


def test_a_step_is_never_a_command_in_the_working_directory(command, render):
    command()
    assert "Unknown prompt './notes.md'" in render("---\nnext: ./notes.md\n---\nHi")


def test_a_prompt_in_the_old_format_is_pointed_to(chat, write, scratch_home):
    write(scratch_home / ".prompts/review.txt", "Review [FILE]")
    assert "review.txt is in the Ruby AIA's old format. Save it as review.md" in chat.command("review").stderr


@pytest.mark.parametrize(
    ("line", "following"),
    [
        ("/next b", ["B"]),
        ("/pipeline b,c", ["B", "C"]),
        ("/pipeline = c b", ["C", "B"]),
        ("/next <%= 'C'.downcase %>", ["C"]),
        ("<% if true -%>\n/next b\n<% else -%>\n/next gone\n<% end -%>", ["B"]),
        ("<% if false -%>\n/next gone\n<% end -%>", []),
        ("<!--\n/next gone\n-->", []),
    ],
)
def test_a_line_names_the_next_steps(chat, prompt, run, sent, line, following):
    prompt("a", f"{line}\nA")
    prompt("b", "B")
    prompt("c", "C")
    run("a")
    assert (sent(), chat.session.failed) == (["A", *following], False)


def test_a_step_that_a_line_names_is_checked_before_the_first_request(chat, render):
    assert "Unknown prompt 'gone'" in render("A\n/next gone")
    assert not chat.requests


def test_a_loaded_prompt_runs_in_children_with_values_as_data(chat, prompt, sent):
    path = prompt("greet", GREETING)
    loaded = chat.session.service(Prompts).load(chat.session, "greet")
    path.unlink()
    assert loaded.parameters == {"who": None, "where": None, "tone": "warm"}

    async def run_in_a_child(who):
        async with chat.session.child() as child:
            return await loaded.run(child, {"who": who, "where": "$HOME"}, Material())

    assert [chat.run(run_in_a_child(who)).text for who in ("Ada", "$(exit 1)")] == ["OK", "OK"]
    assert sent() == ["Greet Ada of $HOME, warm.", "Greet $(exit 1) of $HOME, warm."]


@pytest.mark.parametrize(
    ("default", "given"),
    [
        ("3.9", "3.10"),
        ("1", "007"),
        ("1", "1e3"),
        ("1.5", "2"),
        ("1", "1" * 25),
        ("true", "no"),
        ("[]", "a,b"),
    ],
)
def test_a_parameter_prints_as_it_was_written(chat, render, default, given):
    chat.start(parameters=[f"x={given}"])
    text = f'---\nparameters:\n  x: {default}\n---\n<%= x %> <%= "#{{x}}" %> <%= x.to_s %>'
    assert render(text) == f"{given} {given} {given}"


@pytest.mark.parametrize("default", ["3.10", "01234", "no", "12:30", "2027-01-02T10:00:00Z", "[3.9, 3.10]"])
def test_a_default_prints_as_it_was_written(render, default):
    assert render(f"---\nparameters:\n  x: {default}\n---\n<%= x %>") == default


def test_a_value_that_prints_as_written_still_has_its_type(chat, render):
    chat.start(parameters=["n=010"])
    assert render("---\nparameters: {n: 1, loud: no}\n---\n<%= n + 1 %> <%= loud ? 'A' : 'a' %>") == "11 a"


def test_prompts_are_sent_as_written_without_the_expansion_plugin(chat, render):
    chat.start(plugins__disabled="expansion")
    assert render(GREETING) == "Greet <%= who %> of <%= where %>, <%= tone %>."


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("translate", ["language=Dutch", "formal=yes", "keep=AIA,ERB"], ["Dutch, in a formal", 'term "ERB"']),
        ("review/code", [], ["for correctness and security.", "worst first"]),
        ("article/outline", ["topic=tides", "words=300"], ["on tides", "about 300 words", "active voice"]),
        (str(EXAMPLES / "explain-error"), [], [f"failed on {os.uname().sysname}."]),
    ],
)
def test_the_example_prompts(chat, run, sent, name, parameters, words):
    chat.start(prompts__dir=EXAMPLES, parameters=parameters)
    run(name)
    assert [word for word in words if word not in "".join(sent())] == []
    assert not chat.session.failed


def test_the_commit_example(chat, run, sent, write):
    git = "git -c user.name=A -c user.email=a@example.com"
    write("a.txt", "cost $(5)\n")
    if subprocess.run(
        f"git init -q && {git} commit -q --allow-empty -m Begin && git add a.txt", shell=True
    ).returncode:
        pytest.skip("needs git")
    chat.start(prompts__dir=EXAMPLES, parameters=["why=it was missing"])
    run("commit")
    assert "change: it was missing\n\nFollow the style of these recent subjects:\nBegin\n" in sent()[0]
    assert sent()[0].endswith("+cost $(5)")


@pytest.mark.parametrize(("role", "skill"), [("tutor", "plain-writing"), ("skeptic", "sql-review")])
def test_the_example_roles_and_skills(chat, role, skill):
    chat.start(prompts__dir=EXAMPLES, prompts__role=role, prompts__skills=skill)
    chat.type("hello")
    for path in (f"roles/{role}.md", f"skills/{skill}/SKILL.md"):
        assert (EXAMPLES / path).read_text().rpartition("---\n")[2].strip() in chat.requests[0].system


def test_the_examples_on_the_manuals_page(chat, render):
    explain, topics, command = blocks("prompts.md", "markdown")
    chat.drop_in("head", *blocks("prompts.md", "python"))
    chat.answer("CRDTs")
    assert render(explain) == "Explain CRDTs to a programmer."
    assert re.fullmatch(r"Be neutral\. It is \w+day\.\n1\. Speed\n2\. Safety", render(topics))
    assert render(command).startswith("Say in one sentence")
    assert render("one\n<%= head 'main.md', 1 %>") == "one\none"


@pytest.mark.parametrize("line", ["$(echo café)", "/shell echo café", "/shell echo <%= 'café' %>"])
def test_a_command_with_accents_runs_in_an_ascii_locale(aia, server, prompt, line):
    prompt("order", line)
    aia("order", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert server.requests[0].prompt == "café"


@pytest.mark.parametrize(
    ("front_matter", "cause"),
    [
        ("parameters:\n\ta: 1", "not tabs"),
        ("description: x\nmodel:\xa0y\ntitle: z", "no-break space"),
        ("```yaml\ntitle: z\n```", "Markdown fence"),
    ],
)
def test_broken_yaml_names_a_cause_that_is_hard_to_see(render, front_matter, cause):
    assert cause in render(f"---\n{front_matter}\n---\nHello")


def test_a_parameter_may_have_a_name_that_yaml_takes_for_a_switch(render):
    assert render("---\nparameters: {on: Monday, no: 007}\n---\n<%= on %> <%= no %>") == "Monday 007"
