"""`--search`: what is found, and where it is said to be."""

import random
import unicodedata

import pytest

from support import documents


def paths(hits):
    return [hit["path"] for hit in hits]


def test_a_passage_is_a_line_of_json(found, write):
    write("notes/a.md", "\n\n  Otters hold hands.\nThey sleep so.\n")
    write("notes/b.md", "Bears do not.")
    text = "  Otters hold hands.\nThey sleep so."
    assert found("otter") == [
        {"path": "notes/a.md", "start": 3, "end": 4, "page": None, "score": 1, "text": text, "context": ""}
    ]


def test_the_listing_shows_the_lines_that_match(chat, write):
    write("notes/a.md", "one\ntwo\nthree\nfour\nOtters\n")
    result = chat.command("--docs", "notes", "--search", "otters")
    assert result.stdout == "notes/a.md:1-5  (1.00)\n  one\n  two\n  Otters\n"
    assert not chat.requests


def test_ten_passages_are_listed(found, write):
    for number in range(12):
        write(f"notes/{number}.md", "otter " + "filler " * number)
    assert paths(found("otter")) == [f"notes/{number}.md" for number in range(10)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("def parseHttpHeader(raw): ...", "http header"),
        ("class HTTPServer: ...", "server"),
        ("def parse_http_header(raw): ...", "parseHttpHeader"),
        ("请求失败之后系统会自动重试三次。", "怎么重试？"),
        ("我们使用Python编写", "python"),
        ("我家有一只猫。", "猫"),
        ("Le café est ouvert", unicodedata.normalize("NFD", "CAFÉ")),
        ("Повторный запрос", "запрос"),
        ("to be or not to be", "to be"),
    ],
)
def test_words_are_found_in_code_and_in_any_script(found, write, text, query):
    write("notes/a.txt", text)
    write("notes/b.txt", "Something else. 今天天气很好")
    assert paths(found(query)) == ["notes/a.txt"]


def test_a_file_is_found_by_its_name(found, write):
    write("notes/backoff.py", "x = 2 ** n")
    assert paths(found("where is the backoff?")) == ["notes/backoff.py"]


@pytest.mark.parametrize("repeated", ["otter", "bear"])
def test_a_word_that_the_query_repeats_counts_for_more(found, write, repeated):
    write("notes/1.md", "otter")
    write("notes/2.md", "bear")
    assert found(f"otter bear {repeated}")[0]["text"] == repeated


def test_in_a_large_folder_a_match_gains_by_the_words_of_the_best(found, write):
    for number in range(200):
        write(f"notes/{number}.md", "river kelp" if number == 0 else "other things")
    for number in range(5):
        write(f"notes/best{number}.md", "otter otter otter river kelp")
    write("notes/a.md", "otter brand boxes")
    write("notes/b.md", "otter river kelp")
    assert paths(found("otter"))[5:] == ["notes/b.md", "notes/a.md"]


def test_a_query_is_text(found, write):
    write("notes/a.md", "otter")
    dice = random.Random(2)
    signs = [
        '"',
        "'",
        "*",
        "^",
        "(",
        "NEAR(",
        " AND ",
        " NOT ",
        "text:",
        "-",
        "{",
        "\0",
        "\udcff",
        "_",
        "\u0301",
    ]
    for _ in range(12):
        query = "".join(dice.choices(signs, k=5)) + " otter " + "".join(dice.choices(signs, k=5))
        assert paths(found(query)) == ["notes/a.md"], query


def test_a_query_with_no_words_finds_nothing(found, write):
    write("notes/a.md", "otter")
    assert found('"*') == []


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_the_lines_of_a_passage_are_those_of_its_file(found, write, encoding, ending):
    dice = random.Random(3)
    lines = [dice.choice(["", "  ", f"    é {n} otter" + " pad" * dice.randrange(40)]) for n in range(250)]
    write("notes/a.txt", ending.join(lines).encode(encoding))
    hits = found("otter")
    assert len(hits) > 4
    for hit in hits:
        assert hit["text"] == "\n".join(lines[hit["start"] - 1 : hit["end"]])


@pytest.mark.parametrize(("name", "make"), [("a.pdf", documents.pdf), ("a.pptx", documents.powerpoint)])
def test_a_passage_of_a_document_has_its_page(found, write, name, make):
    write(f"notes/{name}", make("Bears", "Otters"))
    assert [hit["page"] for hit in found("otter")] == [2]


@pytest.mark.parametrize("unit", ["x", "f(a,b);", "重试"])
def test_one_endless_line_is_cut_into_passages(found, write, unit):
    write("notes/a.txt", unit * 100_000 + " otter")
    (hit,) = found("otter")
    assert len(hit["text"]) <= 1500


def test_a_passage_of_an_html_template_has_its_lines(found, write):
    write("notes/a.html", "\n<p>{{ otter }}</p>")
    assert [hit["start"] for hit in found("otter")] == [2]


def test_several_paths_rank_as_one(found, write):
    write("small/a.md", "otter otter common")
    for number in range(9):
        write(f"large/{number}.md", "otter common common" if number == 0 else "common words here")
    assert paths(found("otter common", "small", "large"))[:2] == ["small/a.md", "large/0.md"]


def test_a_path_inside_another_gives_its_passages_once(found, write):
    write("notes/deep/a.md", "otter")
    assert paths(found("otter", "notes", "notes/deep", "notes/deep/a.md")) == ["notes/deep/a.md"]


@pytest.mark.parametrize("path", ["a, b/x.md", "a, b/*.md", "**/x.*"])
def test_a_path_can_be_a_file_or_a_glob(found, write, path):
    write("a, b/x.md", "otter")
    write("a, b/y.txt", "otter")
    assert paths(found("otter", path)) == ["a, b/x.md"]


@pytest.mark.parametrize("path", ["notes", "notes/.env"])
def test_a_key_file_is_never_searched(found, write, path):
    write("notes/.env", "otter=1")
    assert found("otter", path) == []


def test_what_is_left_out_is_told_at_every_run(chat, write):
    write("notes/a.md", "otter")
    write("notes/b.bin", bytes(99))
    write("notes/c.docx", "broken")
    for _ in range(2):
        told = chat.command("--docs", "notes", "--search", "otter").stderr
        assert "Left out: 1 binary." in told
        assert "Cannot read notes/c.docx" in told


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["--search", "x"], "--search needs --docs"),
        (["--docs", "nowhere", "--search", "x"], "no folder or file named 'nowhere'"),
        (["--docs", "nowhere", "a message"], "no folder or file named 'nowhere'"),
        (["--docs", "", "a message"], "--docs has an empty path"),
        (["--docs", ".", "--search", " "], "needs words"),
    ],
)
def test_bad_use_is_named(chat, words, error):
    result = chat.command(*words)
    assert result.returncode == 1
    assert error in result.stderr
