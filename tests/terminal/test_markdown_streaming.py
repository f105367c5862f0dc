"""What holds for any text, however it is cut into chunks."""

import random
import re
import sys
from collections import Counter

import pytest
from rich.cells import cell_len

from aia.terminal.markdown import MarkdownStream

STYLE = re.compile(r"\x1b\[[\d;]+m")
WORD = re.compile(r"[а-я]")  # the generated words are Cyrillic, and so are told from markup and labels
STARTS = ["", "", "", "# ", "- ", "  - ", "1. ", "> ", "> - ", "    ", "\t", "- [x] ", "| ", "   "]
LINES = ["", "", "```", "```python", "~~~", "   ```js", "---", "===", "|a|b|\n|-|:-:|", "|-|", "-", ">", "/*"]
MARKS = [
    *"   *_`|[]()<>\\~\t#!",
    "**",
    "~~",
    "](",
    "<br>",
    "https://a.io/",
    "日本",
    "👩\u200d👧",
    "e\u0301",
    '"""',
]


def document(rng):
    def line():
        if rng.random() < 0.35:
            return rng.choice(LINES)
        length = rng.choice([1, 3, 8, 8, 20, 20, 60, 700])
        words = ("".join(rng.choices("абвгдежзик", k=rng.randint(1, 7))) for _ in range(length))
        return rng.choice(STARTS) + "".join(
            word + rng.choice([" ", *rng.choices(MARKS, k=2)]) for word in words
        )

    return "\n".join(
        part for _ in range(rng.randint(1, 14)) for part in [line()] * rng.choice([1] * 30 + [22])
    )


def whole(text, width):
    stream = MarkdownStream(width)
    return stream.feed(text) + stream.close()


@pytest.mark.parametrize("seed", range(150))
def test_chunks_and_previews_change_nothing_and_no_letter_is_lost(seed):
    rng = random.Random(seed)
    text, width = document(rng), rng.choice([2, 9, 30, 80, 200])
    stream, shown, start = MarkdownStream(width), "", 0
    while start < len(text):
        size = rng.choice([1, 1, 2, 5, 40, 900])
        shown += stream.feed(text[start : start + size])
        start += size
        assert shown.endswith("\n") or not shown
        if rng.random() < 0.1:
            rows = [STYLE.sub("", row) for row in stream.pending(6)]
            assert len(rows) <= 6
            assert all(cell_len(row) <= width and not {"\n", "\t"} & set(row) for row in rows)
    shown += stream.close()
    assert shown == whole(text, width)
    assert not Counter(WORD.findall(text)) - Counter(WORD.findall(shown))


def test_a_paragraph_longer_than_is_held_back_keeps_every_span_and_fills_its_rows():
    phrase = "plain **two words** then `a b` and [a link](x.md) "
    shown = whole(phrase * 200, 70)
    assert not set("*`[") & set(STYLE.sub("", shown))
    assert STYLE.sub("", shown) == whole("plain two words then a b and a link (x.md) " * 200, 70)


SHAPES = {
    "line": ("", "word "),
    "word": ("", "word"),
    "paragraph": ("", "word and more\n"),
    "item": ("- **never closed ", "word "),
    "code": ("```python\n", "word = 1\n"),
    "table": ("|a|b|\n|-|-|\n", "|word|1|\n"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tall_block_scrolls_out_as_it_comes(shape):
    start, piece = SHAPES[shape]
    stream = MarkdownStream(80, color=False)
    shown = stream.feed(start)
    for count in range(1, 600):
        shown += stream.feed(piece)
        if count % 37 == 0:
            preview = stream.pending(24)
            assert (shown + "".join(preview)).count("word") == count
    assert shown.count("word") > 300


@pytest.mark.parametrize(
    ("text", "preview"),
    [
        ("Some **bo", ["Some \x1b[1mbo\x1b[0m"]),
        ("Done.\n\n*", []),
        ("```\nx = 1\n``", ["x = 1"]),
        ("```\na\tb" + "c" * 15, ["a       b" + "c" * 11, "c" * 4]),
    ],
)
def test_the_preview_shows_the_tail_as_it_will_look(text, preview):
    stream = MarkdownStream(20)
    stream.feed(text)
    assert stream.pending(5) == preview


def steps(work):
    """Python and C calls made: a measure of work that a busy machine does not change."""
    count = 0

    def tick(*_):
        nonlocal count
        count += 1

    sys.setprofile(tick)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


HOSTILE = {
    **SHAPES,
    "openers": ("", "*a _b [c `"),
    "nesting": ("", "> - "),
    "code line": ("```js\n", "x=1;"),
    "comment": ("```c\n/*\n", "word\n"),
    "cell": ("|a|b|\n|-|-|\n|", "*word* "),
    "columns": ("|a|b|\n|-|-|\n", "|`a"),
}


@pytest.mark.parametrize("shape", HOSTILE)
def test_work_grows_in_step_with_the_text(shape):
    start, piece = HOSTILE[shape]

    def stream(size):
        markdown = MarkdownStream(80)
        markdown.feed(start)
        for _ in range(size // 1000):
            markdown.feed(piece * (1000 // len(piece)))
            markdown.pending(24)
        markdown.close()

    stream(1000)
    assert steps(lambda: stream(32_000)) < 6 * steps(lambda: stream(8_000))
