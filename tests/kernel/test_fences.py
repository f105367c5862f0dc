"""Finding fenced code blocks, and writing one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import code_blocks, fenced

LINES = st.sampled_from(["```", "```sh", "````", "~~~", "   ```", "> ```", "", "code", "Run:", "# Title"])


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


@pytest.mark.parametrize("unit", ["```a\n```b\n```\n", "```md\n\n```\nx\n"])
def test_fences_that_never_balance_do_not_stall_the_search(unit):
    # Quadratic work here would outlast the test's time limit.
    assert len(list(code_blocks(unit * 10_000))) == 10_000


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
    ],
)
def test_a_fence_in_a_string_does_not_end_the_block(language, opening, closing):
    code = f"{opening}\n```\nls\n```\n{closing}\n"
    text = f"```{language}\n{code}```\nThen:\n```\nrun\n```"
    assert [block.code for block in code_blocks(text)] == [code, "run\n"]


def test_appending_in_ruby_opens_no_string():
    text = "```ruby\nlist << A\n```\n```\nA\n```"
    assert [block.code for block in code_blocks(text)] == ["list << A\n", "A\n"]
