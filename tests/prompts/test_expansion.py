"""Comments, shell and directives, in prompt files and typed lines."""

import os
from pathlib import Path

import pytest

from aia import Line


@pytest.fixture(autouse=True)
def environment(scratch_home, monkeypatch):
    monkeypatch.setenv("CITY", "Oslo")
    monkeypatch.setenv("LATIN", os.fsdecode(b"caf\xe9"))
    monkeypatch.setenv("lower", "x")
    monkeypatch.setenv("MY_API_KEY", "hunter2-hunter2")
    monkeypatch.delenv("UNSET", raising=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <!-- $(false) <%= nope %> --> b", "a  b"),
        ("a\n  <!-- one\ntwo -->\nb", "a\nb"),
        ("$CITY ${CITY}s $(echo hi).", "Oslo Oslos hi."),
        ("\\$CITY \\$(false) <%% x %>", "$CITY $(false) <% x %>"),
        ("""$(echo "a ) $(echo "b)")" ')' \\)) end""", "a ) b) ) ) end"),
        ("$(printf 'a\\nb\\n\\n')|$((2 + 3))", "a\nb|5"),
        ("$(echo '<%= 1 %> $CITY $(false) <!-- c -->')", "<%= 1 %> $CITY $(false) <!-- c -->"),
        ("<%= '$' + 'CITY <' + '!-- c -->' %>", "$CITY <!-- c -->"),
        ("a stray ` tick\n\n$CITY and ` another", "a stray ` tick\n\nOslo and ` another"),
        ("Use ``` fences in $CITY.\n```\n$CITY\n```", "Use ``` fences in Oslo.\n```\n$CITY\n```"),
        ("```\n$CITY\n```\n$CITY", "```\n$CITY\n```\nOslo"),
        ("""<%= "in $CITY".upcase %> <%= '$(echo a)!'.length %>""", "IN OSLO 2"),
        ("""<%= "$(echo '" + 7*7 + "#{7*7}')" %>""", '" + 7*7 + "#{7*7}'),
    ],
)
def test_a_prompt_file_is_expanded_once(render, text, expected):
    assert render(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "it costs $5, or US$ 10, not $lower or $CITYs or $UNSET or ${UNSET}",
        "{{ 7 * 7 }} {% if x %} {# note #} %> <!-- never closed",
        "`$(false)` ``a ` $(false)`` `<%= x %>` `<!-- c -->` `\\$`",
        "```sh\n$(false) <%= x %> <!-- c -->\n/clear\n```",
        "~~~\n```\n$(false)\n~~~",
        "````md\n```\n$(false)\n```\n$(false)\n````",
        "1. Run:\n   ```\n   $(false)\n\n   $(false)\n   ```",
        "> ```\n> $(false)\n> ```",
        "```\nnever closed $(false)",
        "see ```sh\n$(false)\n``` here, and ```$(false)```",
        "GET\n/api/users\n/no_think\n    /clear",
    ],
)
def test_what_only_looks_like_code_is_left_alone(chat, render, sent, text):
    assert render(text) == text
    chat.start(shell=True)
    chat.type(text)
    assert sent()[-1] == text


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "---\n---\n\n$(echo no luck >&2; exit 3)",
            "line 4: `echo no luck >&2; exit 3` failed with status 3: no luck",
        ),
        ("$(touch ran)\n$(echo 'oops)", "line 2: `$(` is never closed"),
        ("$(touch ran)\n\n<%= name", "line 3: `<%` is never closed"),
        ("$LATIN", "line 1: $LATIN is not UTF-8"),
        ("$(printf 'caf\\351')", "is not UTF-8"),
    ],
)
def test_a_failure_gives_its_line_and_sends_nothing(chat, render, text, error):
    assert error in render(text)
    assert not chat.requests
    assert not os.path.exists("ran")


def test_secrets_are_named_and_not_sent(chat, render, sent):
    assert (
        render("$MY_API_KEY ${MY_API_KEY} <%= ENV['MY_API_KEY'] %>")
        == "$MY_API_KEY ${MY_API_KEY} $MY_API_KEY"
    )
    question = "Why is $MY_API_KEY in <%= ENV['MY_API_KEY'] %> rejected?"
    assert "looks like a secret" in chat.type(question)
    assert sent()[-1] == question


def test_shell_and_erb_can_be_turned_off(chat, render):
    text = "$(echo a) $CITY <%= 1 + 1 %><!-- c -->"
    assert render(f"---\nshell: false\n---\n{text}") == "$(echo a) $CITY 2"
    assert render(f"---\nerb: false\n---\n{text}") == "a Oslo <%= 1 + 1 %>"
    chat.start(shell=False, erb=False)
    assert render(f"---\nshell: true\nerb: true\n---\n{text}") == "$(echo a) $CITY <%= 1 + 1 %>"
    chat.start(shell=True)
    assert render(f"---\nshell: false\n---\n{text}") == "a Oslo 2"


def test_a_typed_command_asks(chat, sent):
    chat.answer("", "n", "y", "a")
    assert "Run $(touch ran)" in chat.type("why $(touch ran)?", "why $(touch ran)?")
    chat.type("$(echo 1)", "$(echo 2) $(echo 3)", "$(echo 4)")
    assert sent() == ["why $(touch ran)?", "why $(touch ran)?", "1", "2 3", "4"]
    assert not os.path.exists("ran")


@pytest.mark.parametrize(
    ("origin", "settings", "runs"),
    [
        ("typed", {}, False),
        ("typed", {"shell": True}, True),
        ("script", {}, True),
        ("script", {"shell": False}, False),
        ("stdin", {}, False),
        ("stdin", {"shell": True}, True),
    ],
)
def test_with_nobody_to_ask(chat, sent, origin, settings, runs):
    chat.start(**settings)
    chat.type(Line("a $(echo b)", origin))
    assert sent() == ["a b" if runs else "a $(echo b)"]


def test_shell_true_in_the_config_file_is_no_consent(chat, sent, write, scratch_home):
    write(scratch_home / ".config/aia/aia.yml", "flags:\n  shell: true\n")
    chat.type("a $(echo b)")
    assert sent() == ["a $(echo b)"]


@pytest.mark.parametrize(
    "tag",
    [
        "<%= @user.name %>",
        "<%= render 'form' %>",
        "<%= title %>",
        "<%= include 'missing.md' %>",
        "<% if admin %>Edit<% end %>",
        "<% posts.each do |post| %><%= post %><% end %>",
    ],
)
def test_a_typed_tag_that_cannot_be_evaluated_is_text(chat, sent, tag):
    assert "is sent as text" in chat.type(f"<%= 6 * 7 %> and {tag} in $HOME")
    assert sent() == [f"42 and {tag} in {Path.home()}"]


def test_typed_tags_and_commands_left_open_are_text(chat, sent):
    lines = ["what does <% end %> do?", "and <% if x %>?", "and <%= or $( mean?"]
    chat.type(*lines)
    assert sent() == lines


def test_a_paste_inside_a_typed_command_does_not_run(chat, sent):
    chat.start(shell=True)
    chat.type(Line("$(echo a; touch ran) in $CITY", pasted=((7, 19),)))
    assert sent() == ["$(echo a; touch ran) in Oslo"]


def test_directives_run_on_a_line_of_their_own(chat, render, prompt):
    prompt("part", "$CITY")
    text = "A\n/temperature <%= 0.25 * 2 %>\n/read <%= 'part' %>.md\n/include part.md\nB /clear\n"
    assert render(text + "<% if false -%>\n/insert missing\n<% end -%>\nC") == "A\n$CITY\nOslo\nB /clear\nC"
    chat.type("next")
    assert [request.sampling for request in chat.requests] == [{"temperature": 0.5}, {}]


def test_directives_in_a_prompt_yield_to_the_command_line(chat, render):
    chat.start("ollama/private", temperature=0.1)
    assert render("/model gpt-4o\n/config temperature 0.9\nhi") == "hi"
    assert (chat.requests[-1].model.name, chat.requests[-1].sampling) == (
        "ollama/private",
        {"temperature": 0.1},
    )


def test_likely_slips_are_pointed_out(chat, render):
    render("---\nparameters: {code: x}\n---\n/inclde notes.md\n```\nx = 1\n<%= code %>\n```")
    assert "line 4: /inclde is sent as text. Did you mean /include?" in chat.screen
    assert "give the tag a block of its own" in chat.screen


def test_include_is_relative_to_its_file_and_shares_parameters(render, prompt):
    prompt(
        "parts/a", "---\nparameters: {who: nobody, own: 1}\n---\n<%= who %><%= own %> <%= include 'b.md' %>\n"
    )
    prompt("parts/b", "$(echo b)\n")
    assert render("---\nparameters: {who: Ada}\n---\n[<%= include 'parts/a.md' %>]") == "[Ada1 b]"


OUTSIDE = "$(touch ran)<%= 1 + 1 %> <%= insert 'data.txt' %>\n/temperature 1\nend"


@pytest.mark.parametrize("answers", [(), ("",), ("n",)])
def test_a_file_from_elsewhere_runs_nothing_without_consent(chat, sent, write, answers):
    write("my notes.md", OUTSIDE)
    write("data.txt", "private")
    if answers:
        chat.answer(*answers)
    assert "outside the prompts directory" in chat.type("/include 'my notes.md'")
    assert sent()[0].endswith(OUTSIDE.replace("<%= 1 + 1 %>", "2"))
    assert not os.path.exists("ran")
    assert not chat.requests[0].sampling


def test_the_question_shows_all_that_would_run(chat, sent, write):
    write("notes.md", OUTSIDE)
    write("data.txt", "private")
    chat.answer("y")
    assert "$(touch ran)\n  <%= insert 'data.txt' %>\n  /temperature 1\n" in chat.type("/include notes.md")
    assert sent() == ["Output of /include notes.md:\n\n2 private\nend"]
    assert os.path.exists("ran")


def test_a_path_that_climbs_out_of_the_library_is_from_elsewhere(render, write):
    write("notes.md", "$(touch ran)")
    assert render("<%= include '../../work/notes.md' %>") == "$(touch ran)"
    assert not Path("ran").exists()


def test_a_plugin_adds_a_helper(chat, render):
    chat.drop_in(
        "tickets",
        """
        from aia import TemplateHelper, hookimpl

        async def ticket(session, folder, number):
            return f"{folder.name} #{100 // number} $(false)"

        @hookimpl
        def aia_template_helpers():
            return [TemplateHelper("ticket", "A ticket's title", ticket)]
        """,
    )
    assert (
        render("<%= ticket 4 %>, <%= ticket(5).upcase %>") == ".prompts #25 $(false), .PROMPTS #20 $(FALSE)"
    )
    assert "line 1: The helper `ticket` failed: ZeroDivisionError" in render("<%= ticket 0 %>")


@pytest.mark.parametrize("tag", ["<%= ENV['NOT_SET'] %>", "<%= nil %>", "<% title = 'Home' %>"])
def test_a_typed_tag_that_would_vanish_is_sent_as_text(chat, sent, tag):
    assert "is sent as text" in chat.type(f"What does {tag} do?")
    assert sent() == [f"What does {tag} do?"]


def test_a_typed_assignment_that_is_used_works(chat, sent):
    chat.type("<% n = 2 %>Name <%= n %> in <%= ENV['NOT_SET'] || 'Oslo' %>")
    assert sent() == ["Name 2 in Oslo"]


def test_a_parameter_inside_a_command_is_refused(chat, render):
    shown = render("---\nparameters: {word: x}\n---\n$(touch '<%= word %>')")
    assert "line 4: the parameter word cannot go inside $(…)" in shown
    assert not chat.requests


@pytest.mark.parametrize("text", ["Fix `<%= name %>`.", "```\nclass <%= name %>: ...\n```"])
def test_a_parameter_that_only_code_mentions_is_pointed_out(chat, render, text):
    assert render(f"---\nparameters: {{name: x}}\n---\n{text}") == text
    assert "so it stays as written" in chat.screen
