"""What an answer looks like."""

import re
import subprocess
import sys

import pytest

from aia.terminal.markdown import MarkdownStream


def render(text, width=40, color=False):
    stream = MarkdownStream(width, color=color)
    return stream.feed(text) + stream.close()


def lines(text, width=40):
    return render(text, width).splitlines()


def tagged(text, width=80):
    """The result with its styles spelled out, as in `<1>bold</>`."""
    return re.sub(r"\x1b\[([\d;]+)m", r"<\1>", render(text, width, color=True)).replace("<0>", "</>").rstrip()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**bold** and *it* and _it_", "<1>bold</> and <3>it</> and <3>it</>"),
        ("***both*** ~~gone~~ __two words__", "<1;3>both</> <9>gone</> <1>two words</>"),
        ("**a *b* c**", "<1>a </><1;3>b</><1> c</>"),
        ("**a *b***", "<1>a </><1;3>b</>"),
        ("**Note:**text, **A**pple, **src/**", "<1>Note:</>text, <1>A</>pple, <1>src/</>"),
        ("这是**重点：**内容", "这是<1>重点：</>内容"),
        ("*one\ntwo*", "<3>one</>\n<3>two</>"),
        ("**`f(*a)`** `` a`b ``", "<1;36>f(*a)</> <36>a`b</>"),
        (r"\*not\* 1\. this", "*not* 1. this"),
        ("[docs](https://a.io/x_(y))", "docs (<4;34>https://a.io/x_(y)</>)"),
        ('![a *cat*](cat.png "Tom")', 'a <3>cat</> (<4;34>cat.png</> "Tom")'),
        ("[https://a.io](https://a.io) <https://b.io>", "<4;34>https://a.io</> <4;34>https://b.io</>"),
        ("See **https://a.io/_x_/y**.", "See <1;4;34>https://a.io/_x_/y</>."),
        ("# One\n## Two ##\n### C#", "<1;4;35>One</>\n<1;35>Two</>\n<1;36>C#</>"),
        ("One\n===\n\nTwo\n---", "<1;4;35>One</>\n\n<1;35>Two</>"),
    ],
)
def test_styles(source, expected):
    assert tagged(source) == expected


@pytest.mark.parametrize(
    "text",
    [
        "snake_case_name and a_b_, _private, __init__.py",
        "2*3*4, 2 * 3 * 4, x**2 + y**2, (a+b)*(c+d)*e",
        "f(*args, **kwargs), src/*.py and lib/*.js, *.md or docs/*",
        "[/red] [bold]x[/bold] <b>y</b> <script>z()</script> &amp; &#27;[2J <!-- note -->",
        r"C:\Users\.config, \(x^* + y^*\), \[ \sum_{i} a_{i} \]",
        r"C:\site\_build\*.html, dir\_x, \\host\$share, \$HOME, \#, 1\.5, \<word\>, a\|b",
        r"$\|v\|$, $a *b* c$, $$ _i x_ $$, \(f [a](b)\), $x\_y$",
        "$$\na\n- b\n+ *c* d\n===\n$$",
        "handlers[name](event), ~5 to ~10, a lone ` tick, **never closed",
        "#hashtag\n>50% of them\n>>> 1 + 1\n-5 degrees\na | b",
        "Roses are red,\n  violets are blue",
    ],
)
def test_text_that_only_looks_like_markup_is_left_alone(text):
    assert tagged(text) == text


def test_blank_lines_collapse_and_none_is_left_at_either_end():
    assert render("\n\na\n\n\n\nb\n\n\n") == "a\n\nb\n"
    assert render(" \n") == ""


def test_lists_nest_and_hang():
    source = """\
9. nine is long enough to wrap around
  - two spaces are enough
    * deeper
10. ten

    more of ten
- [ ] open
- [x] done
after
"""
    assert lines(source, 30) == [
        "9. nine is long enough to wrap",
        "   around",
        "   ◦ two spaces are enough",
        "     ▪ deeper",
        "10. ten",
        "",
        "    more of ten",
        "☐ open",
        "☑ done",
        "after",
    ]


def test_indented_bullets_are_a_list_but_not_inside_indented_code():
    assert lines("Steps:\n    - a\n    - b\n\t\t- c") == ["Steps:", "• a", "• b", "  ◦ c"]
    assert lines("    steps: *x*\n    - a") == ["    steps: *x*", "    - a"]


def test_quotes_and_rules():
    assert lines("> a\n>\n> > b\n> - c\n\nEnd.\n---\n* * *", 20) == [
        *["│ a", "│", "│ │ b", "│ • c", ""],
        *["End.", "─" * 20, "─" * 20],
    ]


def test_wide_characters_wrap_by_their_width_and_emoji_stay_whole():
    assert lines("日本語のテキスト", 7) == ["日本語", "のテキ", "スト"]
    family = "👨\u200d👩\u200d👧"
    assert lines(family * 3, 4) == [family * 2, family]


def test_a_long_address_is_not_broken():
    address = "https://example.com/" + "x" * 60
    assert lines(f"See {address} now") == ["See", address, "now"]


CODE = "def f():\n\tx = '**a**'  \n\n    # | - >\n    return " + "1 + " * 40 + "1"


@pytest.mark.parametrize("color", [False, True])
@pytest.mark.parametrize(
    ("before", "margin", "fence"),
    [
        ("", "", "```"),
        ("", "", "~~~"),
        ("1. Run:\n   ", "   ", "```"),
        ("- a\n  1. b\n\n      ", "      ", "````"),
        ("10. ", "    ", "```"),
        ("> ", "> ", "```"),
    ],
)
def test_code_is_exact_wherever_it_stands(before, margin, fence, color):
    body = "".join(f"{margin}{line}\n" for line in [*CODE.split("\n"), fence])
    shown = re.sub(r"\x1b\[[\d;]+m", "", render(f"{before}{fence}python\n{body}\nafter", color=color))
    assert f"── python {'─' * 30}\n{CODE}\n{'─' * 40}\n\nafter\n" in shown


def test_a_fence_inside_a_fence_is_code():
    inner = ["```sh", "ls", "```", "# end"]
    assert lines("\n".join(["````", *inner, "````"]))[1:-1] == inner
    assert lines("\n".join(["```markdown", *inner, "```"]))[1:-1] == inner


@pytest.mark.parametrize("language", ["python", "py", "Python title=a.py", "python:a.py", "{.python}"])
def test_code_is_highlighted(language):
    assert "<35>return</> <33>1</>" in tagged(f"```{language}\nreturn 1\n```")


def test_code_in_an_unknown_language_is_plain():
    assert "\nreturn 1\n" in tagged("```no-such-language\nreturn 1\n```")


@pytest.mark.parametrize(
    ("language", "opening", "closing", "style"),
    [("python", 'x = """', '"""', "32"), ("js", "/*", "*/", "2;3")],
)
def test_a_long_string_or_comment_keeps_its_colour(language, opening, closing, style):
    source = [f"```{language}", *["a = 1"] * 200, opening, *["return 1"] * 50, closing, "return 2", "```"]
    shown = tagged("\n".join(source))
    assert shown.count(f"<{style}>return 1</>") == 50
    assert "<35>return</> <33>2</>" in shown


def test_a_table_is_aligned():
    assert lines("Fruit:\n| Name | Qty | Kind |\n|:--|--:|:-:|\n| 🍎 | 3 | **a** |\n| pear | 12 |\nEnd") == [
        "Fruit:",
        "Name │ Qty │ Kind",
        "─────┼─────┼─────",
        "🍎   │   3 │  a",
        "pear │  12 │",
        "End",
    ]


def test_cells_keep_their_pipes_breaks_and_surplus():
    assert lines("a | b\n--|--\n`x|y` | p\\|q\n1<br>2 | `<br>` | extra") == [
        "a   │ b    │",
        "────┼──────┼──────",
        "x|y │ p|q  │",
        "────┼──────┼──────",
        "1   │ <br> │ extra",
        "2   │      │",
    ]


def test_a_wide_table_wraps_its_widest_column():
    assert lines("|id|text|\n|-|-|\n|1|one two three four five|", 18) == [
        "id │ text",
        "───┼──────────────",
        "1  │ one two three",
        "   │ four five",
    ]


def test_columns_that_cannot_stand_side_by_side_become_records():
    shown = lines("|first|second|third|\n|-|-|-|\n|apples|oranges|bananas|", 16)
    assert shown[-3:] == ["first: apples", "second: oranges", "third: bananas"]


def test_a_late_row_widens_its_column_rather_than_split_a_number():
    shown = lines("|n|v|\n|-|-|\n" + "|1|a|\n" * 30 + "|1234567890|b|\n|1|2|surplus|")
    assert "1234567890   │ b" in shown
    assert shown[-1] == "surplus"


def test_prose_loads_no_library():
    script = (
        "import sys; from aia.terminal.markdown import MarkdownStream as M; before = set(sys.modules);"
        "s = M(80); s.feed('# Hi\\n- **a** `b`'); s.pending(5); s.close(); print(*set(sys.modules) - before);"
        "print(*(name for name in before if name.startswith(('rich', 'pygments', 'markdown_it'))))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize("formula", [r"$\|v\|$", "$|x| + |y|$", r"\(\|v\|\)"])
def test_a_formula_in_a_table_keeps_its_bars(formula):
    assert lines(f"| a | b |\n|---|---|\n| {formula} | c \\| d |")[-1] == f"{formula} │ c | d"


@pytest.mark.parametrize("text", ["$5 or **b** $10", "$HOME or **b** or $PATH", "$5, **b**,$6"])
def test_prices_and_variables_start_no_formula(text):
    assert "<1>b</>" in tagged(text)


def test_a_plus_is_not_made_a_bullet():
    assert lines("+ for\n- against") == ["+ for", "• against"]
