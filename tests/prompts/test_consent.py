"""Only what is reached runs, only what is agreed to is read, and a value never becomes code."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from aia import Line

needs_ruby = pytest.mark.skipif(not shutil.which("ruby"), reason="needs ruby")
PRIVATE = "db.internal"
READS = [
    "$DB_HOST",
    "${DB_HOST}",
    "<%= ENV['DB_HOST'] %>",
    "<%= ENV.fetch('DB_HOST') %>",
    '<%= "$DB_HOST" %>',
]
UNREACHED = [
    "<% if false %>$(touch ran)<% end %>",
    "<% if true %><% else %>$(touch ran)<% end %>",
    "<% [].each do |x| %>$(touch ran)<% end %>",
    '<%= "" || "$(touch ran)" %>',
    '<%= "$(touch ran)" if false %>',
    "<% if false %>\n/shell touch ran\n<% end %>",
    "<% if false %>\n```\n$(touch ran)\n```\n<% end %>",
]


@pytest.fixture(autouse=True)
def environment(scratch_home, monkeypatch):
    monkeypatch.setenv("DB_HOST", PRIVATE)


@pytest.mark.parametrize("read", READS)
def test_a_typed_variable_stays_text_with_nobody_to_ask(chat, sent, read):
    chat.type(f"why does psql {read} fail?")
    assert "DB_HOST" in sent()[0]
    assert PRIVATE not in sent()[0]


@pytest.mark.parametrize("read", READS)
def test_a_typed_variable_is_read_after_one_yes(chat, sent, read):
    chat.answer("y")
    assert "Send the value of $" in chat.type(f"{read} {read}")
    assert sent() == [f"{PRIVATE} {PRIVATE}"]


def test_always_for_commands_is_no_consent_for_variables(chat, sent):
    chat.answer("a", "n")
    chat.type("$(echo a) $DB_HOST")
    assert sent() == ["a $DB_HOST"]


def test_a_harmless_or_unset_variable_needs_no_question(chat, sent):
    assert chat.type("$HOME $NOT_SET") == "OK\n"
    assert sent() == [f"{Path.home()} $NOT_SET"]


@pytest.mark.parametrize("read", READS)
def test_an_outside_file_reads_no_variable_unasked(chat, sent, write, read):
    chat.start(shell=True)
    assert "outside the prompts directory" in chat.type(f"/include {write('notes.md', read)}")
    assert PRIVATE not in sent()[0]


def test_an_outside_file_lists_its_variables(chat, sent, write):
    chat.answer("y")
    assert "\n  $DB_HOST\n" in chat.type(f"/include {write('notes.md', 'at $DB_HOST')}")
    assert sent()[0].endswith(f"at {PRIVATE}")


@pytest.mark.parametrize("text", UNREACHED)
def test_a_command_that_is_not_reached_does_not_run(render, text):
    assert render(f"{text}end").strip() == "end"
    assert not os.path.exists("ran")


@needs_ruby
def test_ruby_also_runs_only_what_it_reaches(chat, render):
    chat.start(allow_ruby_eval=True, parameters=["v=3.10"])
    head = "---\nparameters: {v: 3.9}\n---\n<%= 'a'.center(3) %>"
    text = head + "".join(UNREACHED) + "$(echo b)\n/shell echo <%= v %>\n```\n<%= v %>\n```"
    assert render(text) == " a b\n3.10\n```\n3.10\n```"
    assert not os.path.exists("ran")


def test_a_command_in_a_loop_runs_once(render):
    assert render("<% 3.times do %>$(echo x >> runs; cat runs)<% end %>") == "xxx"


def test_a_typed_command_that_fails_sends_nothing(chat):
    chat.start(shell=True)
    assert "failed with status 3" in chat.type("see $(exit 3)")
    assert not chat.requests


@pytest.mark.parametrize("text", ["is <!-- comment --> valid?", "<!-- $(false) -->", "what is <%# this %>?"])
def test_a_typed_comment_is_sent(chat, sent, text):
    chat.type(text)
    assert sent() == [text]


@pytest.mark.parametrize(
    ("block", "filled"),
    [
        ("```diff\n$(echo +a)\n```", "```diff\n+a\n```"),
        ("```\n$(printf '\\140\\140\\140')\n```", "````\n```\n````"),
        ("~~~py\n<%= code.upcase %>\n~~~", "```py\nX\n```"),
        ("```\n<%= other %>\n```", "```\n<%= other %>\n```"),
        ("```\n$(echo a) $(echo b)\n```", "```\n$(echo a) $(echo b)\n```"),
    ],
)
def test_a_code_block_with_only_a_command_or_tag_is_filled(render, block, filled):
    assert render(f"---\nparameters: {{code: x}}\n---\nSee:\n{block}\nEnd") == f"See:\n{filled}\nEnd"


def test_a_typed_code_block_is_never_filled(chat, sent):
    chat.start(shell=True)
    chat.type("```\n$(echo a)\n```")
    assert sent() == ["```\n$(echo a)\n```"]


def test_a_shell_line_is_read_by_the_shell(render):
    assert render("A\n/shell x=1; echo '$HOME' \\$x $(echo $x) `echo 2`\nB") == "A\n$HOME $x 1 2\nB"


SHELL_WORDS = [
    "$(touch ran)",
    "`touch ran`",
    "; touch ran",
    "'",
    '"',
    "\\",
    "\n",
    " ",
    "*",
    "$HOME",
    "a",
    "#",
]


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(SHELL_WORDS), max_size=6).map("".join))
@example("".join(SHELL_WORDS))
def test_a_parameter_reaches_the_shell_as_one_word(chat, render, value):
    chat.start(parameters={"x": value})
    places = ["<%= x %>", '"<%= x %>"', "'<%= x %>'", '"$(printf %s. <%= x %>)"']
    assert render(f"/shell printf '[%s]' {' '.join(places)}") == f"[{value}]" * 3 + f"[{value}.]"
    assert not os.path.exists("ran")


def test_only_a_number_goes_in_the_shells_arithmetic(render):
    assert render("/shell echo $((<%= 2 %> + 1))") == "3"
    assert "is no whole number" in render("/shell echo $((<%= 'a[b]' %> + 1))")


def test_a_shell_line_is_text_where_the_shell_is_off(render):
    assert render("---\nshell: false\n---\n/shell touch ran") == "/shell touch ran"


def test_a_typed_shell_line_sends_its_output(chat, sent):
    chat.type(Line("/shell echo hi"))
    assert sent() == ["Output of /shell echo hi:\n\nhi\n"]


def test_a_piped_script_runs_no_shell_line_unasked(chat):
    assert "only with --shell" in chat.command("--script", "-", input="/shell touch ran").stderr
    assert not os.path.exists("ran")
