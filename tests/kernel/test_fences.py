"""Finding fenced code blocks, and writing one."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import code_blocks, fenced
from aia.base import fence_ends
from aia.terminal.markdown import MarkdownStream, fence

LINES = st.sampled_from(["```", "```sh", "````", "~~~", "   ```", "> ```", "", "code", "Run:", "# Title"])


def drawn_blocks(text):
    """The code that the screen shows between each two rules."""
    stream = MarkdownStream(80, color=False)
    return re.split(r"(?m)^──.*\n", stream.feed(text) + stream.close())[1::2]


@given(st.lists(LINES, max_size=12).map("\n".join), st.sampled_from(["", "py", "markdown"]))
def test_a_block_that_is_written_is_found_whole(text, language):
    [block] = code_blocks(f"Before\n{fenced(text, language)}\nAfter")
    assert (block.language, block.code, block.closed) == (language, text.removesuffix("\n") + "\n", True)


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("```md\na\n```\nor\n```md\nb\n```", ["a\n", "b\n"]),
        ("```md\na\n\n```\nThat is all.", ["a\n\n"]),
        ("```py\ns = '''\n```json\n'''\n```\nDone.", ["s = '''\n```json\n'''\n"]),
        ("```py\ns = '''\n```\n'''\nprint(s)\n```", ["s = '''\n```\n'''\nprint(s)\n"]),
        ("```py\n# '''\n```\n```py\nq = \"'''\"\n```", ["# '''\n", "q = \"'''\"\n"]),
        ("```sh\ncat <<'EOF'\n```\nls\n```\nEOF\n```", ["cat <<'EOF'\n```\nls\n```\nEOF\n"]),
        ("```sh\necho $((1 << n))\n```\n```\n2\n```", ["echo $((1 << n))\n", "2\n"]),
        ("> ```\n> a\n>   b\n> ```", ["a\n  b\n"]),
        ("```\r\na\r\n```\r\n", ["a\r\n"]),
        ("Use ``` or ```a``` in a line.", []),
    ],
)
def test_blocks_as_they_are_written(text, codes):
    assert [block.code for block in code_blocks(text)] == codes


@pytest.mark.parametrize("unit", ["```a\n```b\n```\n", "```md\n\n```\nx\n", "```a\ncat <<EOF\n```\n"])
def test_fences_that_never_balance_do_not_stall_the_search(unit):
    # Quadratic work here would outlast the test's time limit.
    assert len(list(code_blocks(unit * 5_000))) == 5_000


@pytest.mark.parametrize(
    ("language", "opening", "closing"),
    [
        ("toml", "help = '''", "'''"),
        ("elixir", '@doc """', '"""'),
        ("java", '// no """ here\nvar help = """', '""";'),
        ("kotlin", 'val help = """', '""".trimIndent()'),
        ("ruby", "help = <<~TEXT", "  TEXT"),
        ("perl", "print <<'END';", "END"),
        ("php", "$help = <<<TEXT", "TEXT;"),
        ("rust", 'let help = r#"', '"#;'),
        ("cpp", 'auto help = R"md(', ')md";'),
        ("dockerfile", "COPY <<EOF README.md", "EOF"),
        ("sh", "cat << EOF > README.md", "EOF"),
        ("sh", "cat <<eof", "eof"),
        ("sh", "echo 'Run:", "' > README.md"),
        ("hcl", "help = <<-EOT", "  EOT"),
        ("lua", "local help = [[", "]]"),
        ("cmake", "set(HELP [=[", "]=])"),
        ("powershell", '$help = @"\nSay "hi"', '"@'),
        ("csharp", 'var help = @"', '";'),
        ("sql", "-- don't\nSELECT $doc$", "$doc$;"),
        ("sql", "INSERT INTO notes VALUES ('Run:", "');"),
        ("clojure", "(def xs '(1 2))\n(def help \"", '")'),
        ("rust", "fn f<'a>(x: &'a str) {}\nlet help = \"", '";'),
        ("ruby", "help = %q(", ")"),
        ("haskell", "help = [r|", "|]"),
        ("xml", "<help><![CDATA[", "]]></help>"),
        ("js", "/* Use it so:", "*/"),
        ("py", 'n = 1 << BITS\nhelp = f"""It\'s "so":', '"""'),
    ],
)
@pytest.mark.parametrize("inner", ["```\nls\n```", "```sh\nls\n```", "```", "```sh"])
def test_a_fence_in_a_string_does_not_end_the_block(language, opening, closing, inner):
    code = f"{opening}\n{inner}\n{closing}\n"
    for tag in (language, "", "newlang"):
        text = f"```{tag}\n{code}```\nThen:\n```\nrun\n```"
        assert [block.code for block in code_blocks(text)] == drawn_blocks(text) == [code, "run\n"]


def test_a_fence_in_indented_text_does_not_end_the_block():
    code = "help: |\n  Run:\n  ```\n  ls\n  ```\nname: x\n"
    assert [block.code for block in code_blocks(f"```yaml\n{code}```\nDone.")] == [code]


@pytest.mark.parametrize(
    "code",
    [
        'a 5" disk',
        "(map f '(1 2))",
        "x = 1 << BITS",
        'cout << "OK" << endl;',
        "if (x) {",
        "echo $$",
        "m = [[1,\n2] ]",
        "run: |\n  ls",
        "s = s.replace(/'/g, x)",
        'def f():\n    """Cut short',
    ],
)
@pytest.mark.parametrize("tag", ["", "py"])
def test_what_only_looks_like_a_string_joins_no_blocks(code, tag):
    second = "print(\"a\", 'b')\n"
    text = f'```{tag}\n{code}\n```\nIt\'s the "usual" way:\n\n```{tag}\n{second}```\nDone.'
    assert [block.code for block in code_blocks(text)] == drawn_blocks(text) == [f"{code}\n", second]


PIECES = [
    *["```"] * 6,
    *["```py", "```md", "````", "~~~", "", "code", "Run:", "s = '''", "'''", 'x = "', '";', "it's"],
    *["cat <<EOF", "EOF", "a: |", "  b", "/* c", "*/", "word " * 90],
]


@pytest.mark.parametrize("lookahead", [60, 20_000])
@pytest.mark.parametrize("margin", ["", "> "])
def test_the_screen_shows_the_blocks_that_are_found(monkeypatch, lookahead, margin):
    for module in (fence_ends, fence):
        monkeypatch.setattr(module, "LOOKAHEAD_CHARS", lookahead)
    for seed in range(300):
        rng = random.Random(seed)
        parts = ["".join(f"{margin}{line}\n" for line in rng.choices(PIECES, k=15)) for _ in range(2)]
        text = "\n".join(parts)
        assert drawn_blocks(text) == [block.code for block in code_blocks(text)], text


def test_appending_in_ruby_opens_no_string():
    text = "```ruby\nlist << A\n```\n```\nA\n```"
    assert [block.code for block in code_blocks(text)] == ["list << A\n", "A\n"]


@pytest.mark.parametrize("line", ["~~~struck~~~", "~~~ ~/notes", "• ```", "- - ```"])
def test_a_line_that_is_nearly_a_fence_is_sent_as_typed(chat, line):
    chat.type(line)
    assert chat.requests[0].messages[0].text.startswith(line)


def test_prose_is_let_go_once_it_shows_that_no_string_was_open():
    stream = MarkdownStream(80, color=False)
    assert "usual" in stream.feed('```\na 5" disk\n```\nIt is\nthe "usual" size.\n\nMore\n\n')
