"""Data is not code, wherever it comes from; and no prompt, however odd, breaks the parser."""

import os
import re
from pathlib import Path

import pyperclip
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from aia import AiaError, Document, Expander, Line, ToolCall

ACTIVE = [
    "$(touch ran)",
    "$HOME",
    "${HOME}",
    "<%= 7 * 7 %>",
    "<% if false %>",
    "<% end %>",
    "<!-- c -->",
    "\n/clear\n",
]
ACTIVE += ["<%= insert 'data' %>", "\n/insert data\n", "{{ 7 * 7 }}", "#{7 * 7}", "$5", "\\$", "<%%"]
FRAGMENTS = [
    "$(",
    ")",
    "(",
    "<%",
    "<%=",
    "<%-",
    "%>",
    "-%>",
    "<!--",
    "-->",
    "`",
    "``",
    "```",
    "~~~",
    "'",
    '"',
    "\\",
]
FRAGMENTS += ["\n", "\n\n", " ", "#", "$", "/", "---", "é", "\u2028", "word"]


def texts(pieces, size=12):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


HOSTILE = texts(ACTIVE + FRAGMENTS).map(lambda text: f"[{text}]")
EVERYTHING = f"[{' '.join(ACTIVE)}]"


def fuzz(examples):
    count = int(os.environ.get("FUZZ_EXAMPLES", examples))
    return settings(max_examples=count, suppress_health_check=list(HealthCheck))


@fuzz(15)
@given(HOSTILE)
@example(EVERYTHING)
def test_data_arrives_unchanged_and_runs_nothing(
    chat, sent, render, run, prompt, write, site, monkeypatch, data
):
    chat.start(shell=True, parameters={"value": data})
    path = write("data", data).absolute()
    monkeypatch.setenv("DATA", data)
    monkeypatch.setattr(pyperclip, "paste", lambda: data)
    site.pages["/data"] = (200, {"Content-Type": "text/plain"}, data.encode())
    prompt("part", "<%= value %>")
    forms = [
        "$(cat data)",
        "$DATA",
        "<%= value %>",
        "<%= ENV['DATA'] %>",
        '<%= "$(cat data)" %>',
        "<%= '$DATA' %>",
    ]
    forms += [f"<%= insert '{path}' %>", "<%= paste %>", f"/insert {path}", "/include part.md"]
    assert render("\n".join(forms)) == "\n".join([data] * len(forms))

    chat.requests.clear()
    chat.model.default = data
    prompt("plain", "Read <%= value.length %>:")
    run("plain", piped=data)
    chat.type("/insert data", "/paste", f"/webpage {site.url}/data", "a $(cat data)")
    chat.paste(data)
    chat.type(Line(f"<%= 1 %> {data} <%= 2 %>", pasted=((9, 9 + len(data)),)))
    assert [text.endswith(data) for text in sent()] == [True] * 6 + [False]
    assert sent()[-1] == f"1 {data} 2"
    assert chat.requests[-1].messages[-2].text == data  # The model's own words.
    assert not os.path.exists("ran")


def test_a_tools_result_is_data(chat, write):
    write("tool.py", f'def look() -> str:\n    """Look."""\n    return {EVERYTHING!r}\n')
    chat.start(shell=True, tools__paths="tool.py", tools__approval="approve")
    chat.model.reply(ToolCall("", "look", "{}"))
    chat.type("look")
    assert chat.requests[-1].messages[-1].text == EVERYTHING
    assert not os.path.exists("ran")


def test_the_commands_message_pipe_and_files_are_data(aia, server, prompt, write):
    prompt("review", "Review <%= 1 + 1 %>:")
    aia("--shell", "review", EVERYTHING, write("a diff.patch", EVERYTHING), input=EVERYTHING)
    assert (
        server.requests[0].prompt
        == f"Review 2:\n\n{EVERYTHING}\n\n{EVERYTHING}\n\nFile: a diff.patch\n{EVERYTHING}"
    )
    assert not os.path.exists("ran")


@pytest.fixture
def expand(chat):
    """Expands a text as a prompt file. No command is really run."""

    async def pretend(command, **_):
        return "output"

    session = chat.start(shell=True, template_steps=5000)
    session.inputs.command = pretend
    parameters = {"s": "a b", "n": 3, "xs": [1, "x", None], "h": {"k": 1.5}}
    expander = session.service(Expander)
    return lambda text: chat.run(
        expander.expand_document(session, Document(Path("f.md"), {}, text, 1), parameters)
    )


@fuzz(400)
@given(texts(ACTIVE + FRAGMENTS, 20))
def test_any_text_expands_or_fails_with_its_line(chat, expand, text):
    try:
        expand(text)
    except AiaError as error:
        assert 1 <= int(re.match(r"f\.md, line (\d+): ", str(error))[1]) <= text.count("\n") + 1
    chat.run(
        chat.session.service(Expander).expand_line(chat.session, Line(text))
    )  # A typed line never fails.


@fuzz(200)
@given(texts(ACTIVE + FRAGMENTS, 20))
def test_a_code_fence_protects_anything(expand, text):
    text = f"code {text}"  # A block that holds a lone command or tag is filled.
    fence = "`" * (text.count("`") + 3)
    assert expand(f"<%= n %>\n{fence}\n{text}\n{fence}\n<%= n %>") == f"3\n{fence}\n{text}\n{fence}\n3"


ATOMS = [
    "s",
    "n",
    "xs",
    "h",
    "nope",
    "nil",
    "true",
    "0",
    "-1",
    "2.5",
    "10**9",
    "'%s'",
    '"#{n}"',
    "[]",
    "ENV",
    "Time.now",
]
OPERATORS = [
    "+",
    "-",
    "*",
    "/",
    "%",
    "**",
    "~",
    "||",
    "&&",
    "==",
    "<",
    "in",
    "..",
    ",",
    "if",
    "? 1 :",
    "is",
    "|",
    "",
]
METHODS = (
    "length first last split join strip to_s to_i to_json round times upto each_with_index sum sort strftime"
)
METHODS += " fetch include? gsub ljust nil? keys k reverse uniq min lines chars"
FILTERS = (
    "default join map list sort first format indent center truncate int select dictsort unique items random"
)
SHAPES = ["{}[{}]", "[{}, {}]", "{{{} => {}}}", "!{}[{}:]", *(f"({{}} {sign} {{}})" for sign in OPERATORS)]
SHAPES += [f"{{}}.{name}{arguments}" for name in METHODS.split() for arguments in ("", "({})")]
SHAPES += [f"({{}} | {name}{arguments})" for name in FILTERS.split() for arguments in ("", "({})")]


@st.composite
def expressions(draw, depth=3):
    if not draw(st.integers(0, depth)):
        return draw(st.sampled_from(ATOMS))
    return draw(st.sampled_from(SHAPES)).format(draw(expressions(depth - 1)), draw(expressions(depth - 1)))


@fuzz(400)
@given(
    expressions(),
    st.sampled_from(["<%= {} %>", "<% if {} %>y<% end %>", "<% {}.each do |a, b| %><%= a %><% end %>"]),
)
def test_any_expression_has_a_value_or_a_clear_error(expand, expression, tag):
    try:
        assert " object at 0x" not in expand(tag.format(expression))
    except AiaError as error:
        assert str(error).startswith("f.md, line 1: ")


@pytest.mark.parametrize("unit", ["$(", "$('", "<%", "<!--", "` ", "`` ` ", " ", "\n> ", "<%= ", "\\"])
def test_unclosed_marks_by_the_thousand_do_not_stall_the_scanner(chat, sent, unit):
    text = "$5 " + unit * 50_000 + "."  # Quadratic work here would outlast the test's time limit.
    chat.type(text)
    assert sent() == [text]
