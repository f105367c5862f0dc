"""A passage can be understood alone, a word is found as people type it, and what stays in an index."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from aia import cache_dir, config_dir
from support import documents

pytestmark = pytest.mark.usefixtures("warm_readers")

ROWS = [(f"part{n}", n * 7) for n in range(400)]
KEY = "sk-madeUP0123456789madeUPmadeUP"
READER = """
from aia import Reader, hookimpl

@hookimpl
def aia_readers():
    return [Reader((".odd",), lambda session, data, name: "{}")]
"""


def stored(text):
    return any(text.encode() in path.read_bytes() for path in cache_dir().rglob("*") if path.is_file())


def settle():
    """A file that is newer than the clock's tick is read at every search."""
    time.sleep(0.03)


@pytest.mark.parametrize(
    ("name", "start", "row", "context"),
    [
        ("a.csv", "Stock in May,\n,\nsku,left\n", "{},{}\n", "Stock in May,\nsku,left"),
        (
            "a.md",
            "# Shop\n## Old\n## Stock\n|sku|left|\n|-|-|\n",
            "|{}|{}|\n",
            "# Shop\n## Stock\n|sku|left|\n|-|-|",
        ),
        ("a.md", "In thousands:\n\n|sku|left|\n|-|-|\n", "|{}|{}|\n", "In thousands:\n|sku|left|\n|-|-|"),
        ("a.py", "class Shop:\n    def stock():\n", "        {} = {}\n", "class Shop:\n    def stock():"),
    ],
)
def test_a_passage_comes_with_what_it_is_under(found, write, name, start, row, context):
    write(f"notes/{name}", start + "".join(row.format(*each) for each in ROWS))
    (passage,) = found("part300")
    assert passage["context"] == context
    assert found("part0")[0]["context"] == ""


def test_the_model_gets_the_name_and_header_of_a_sheet(chat, write):
    rows = enumerate([("sku", "left"), *ROWS], 1)
    cells = {f"{column}{n}": cell for n, row in rows for column, cell in zip("AB", row, strict=True)}
    write("notes/a.xlsx", documents.excel(cells))
    chat.command("--docs", "notes", "how many of part300?")
    assert "[Sheet Sales]\\nsku,left\\n[…]\\n" in repr(chat.requests[0])


def test_a_table_in_a_pdf_has_its_header(found, write):
    rows = [("Item", "Debit", "Credit"), *((name, amount, "") for name, amount in ROWS[:90])]
    write("notes/a.pdf", documents.pdf(page_of(*rows), drawn=True))
    assert found("part80")[0]["context"].split() == ["Item", "Debit", "Credit"]


@pytest.mark.parametrize("view", ["/Fit", "/XYZ 0 9999 0", "/XYZ null null null", "/FitH 9999"])
def test_a_pdfs_passage_has_its_bookmark_from_the_heading_on(found, write, view):
    lines = [(f"{name} is a part that we keep in stock",) for name, _ in ROWS]
    pages = ["", page_of(*lines[20:40], ("Article 2. Spares",), *lines[40:80]), page_of(*lines[80:90])]
    bookmarks = [("Stock", 0, "/Fit"), ("Spares", 1, view)]
    write("notes/a.pdf", documents.pdf(*pages, drawn=True, bookmarks=bookmarks))
    assert found("part39")[0]["context"] == "[Bookmark: Stock]"
    assert found("part40")[0]["text"].startswith("[Bookmark: Stock > Spares]\nArticle 2. Spares\n")
    assert found("part40")[0]["context"] == ""
    assert found("part85")[0]["context"] == "[Bookmark: Stock > Spares]"


def test_a_bookmark_that_names_no_line_stands_where_it_points(pdf_text):
    page = "BT /F 12 Tf 72 700 Td (above) Tj 0 -200 Td (below) Tj ET"
    text = pdf_text(documents.pdf(page, drawn=True, bookmarks=[("Terms", 0, "/XYZ 0 600 0")]))
    assert text.split("\n")[1:] == ["above", "[Bookmark: Terms]", "below"]


def test_a_header_of_several_lines_comes_whole_with_its_title_and_unit(found, write):
    header = [("", "Own", "Lent"), ("Item", "Gross", "Gross"), ("", "cost", "price")]
    rows = [(name, amount, 1) for name, amount in ROWS]
    pages = [page_of(("", "Stock"), ("(thousands)",), *header, *rows[:90]), page_of(*rows[90:95])]
    write("notes/a.pdf", documents.pdf(*pages, drawn=True))
    for word in ("part80", "part92"):
        lines = [line.split() for line in found(word)[0]["context"].split("\n")]
        assert lines[:2] == [["Stock"], ["(thousands)"]]
        assert lines[2:] == [["Own", "Lent"], ["Item", "Gross", "Gross"], ["cost", "price"]]


@pytest.mark.parametrize(
    "header",
    [
        [("State", "1951-1961", "1961-71")],
        [("", "Years", "ahead", ""), ("Item", 1, 2, 3)],
        [("", "2023", "2024"), *[("", "wrapped", "name")] * 4, ("Item", "Gross", "Net")],
        [("", "Growth", "Sales")],
        [("Item", "Amount")],
    ],
    ids=["spans of years", "numbers", "many lines", "no name for the labels", "two columns"],
)
def test_a_pdfs_header_is_what_stands_above_its_figures(found, write, header):
    rows = [(name, amount, 1, 1)[: len(header[-1])] for name, amount in ROWS[:180]]
    write("notes/a.pdf", documents.pdf(page_of(*header, *rows[:90]), page_of(*rows[90:]), drawn=True))
    names = [str(cell) for row in header for cell in row if cell]
    assert found("part170")[0]["context"].split() == names


def test_a_long_label_does_not_end_a_pdfs_table(found, write):
    rows = [(name, amount, 1) for name, amount in ROWS[:90]]
    page = page_of(("Item", "Debit", "Credit"), *rows[:5], ("a",), ("long",), ("label",), *rows[5:])
    write("notes/a.pdf", documents.pdf(page, drawn=True))
    assert found("part85")[0]["context"].split() == ["Item", "Debit", "Credit"]


def test_each_table_of_a_sheet_has_its_own_header(found, write):
    def table(year, rows):
        return f'In {year},,\nsku,"left\nin {year}",sold\n,,\n' + "".join(f"{a},{b},1\n" for a, b in rows)

    write("notes/a.csv", f"{table(2023, ROWS[:200])},,\n{table(2022, ROWS[200:])}")
    assert found("part190")[0]["context"] == 'In 2023,,\nsku,"left in 2023",sold'
    assert found("part390")[0]["context"] == 'In 2022,,\nsku,"left in 2022",sold'


def page_of(*rows):
    cells = ((50 + 120 * x, 780 - 8 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row))
    return " ".join(f"BT /F 6 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in cells)


def test_a_table_in_a_pdf_keeps_its_header_from_page_to_page(found, write):
    rows = [(name, amount, 1) for name, amount in ROWS]
    pages = [
        page_of(("Item", "Debit", "Credit"), *rows[:5], ("Page 1",)),
        page_of(("Statement of May",), *rows[5:10]),
        page_of(*rows[10:15]),
        page_of(("Item", "Left", "Sold"), *rows[15:20]),
        page_of(("another", 1, 2, 3)),
    ]
    write("notes/a.pdf", documents.pdf(*pages, drawn=True))
    contexts = [found(word)[0]["context"].split() for word in ("part7", "part12", "part17", "another")]
    assert contexts == [["Item", "Debit", "Credit"]] * 2 + [[], []]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Kranken\xadkasse", "krankenkasse"),
        ("Hauptstraße", "HAUPTSTRASSE"),
        ("Łódź", "lodz"),
        ("η πληρωμή", "ΠΛΗΡΩΜΗ"),
        ("שָׁלוֹם", "שלום"),
        ("كتاب", "كِتَاب"),
        ("the fee¹ is due", "fee"),
        ("$500¹", "500"),
        ("CO₂", "co2"),
        ("ผมรักคุณ", "รัก"),
        ("love❤️you", "you"),
    ],
)
def test_a_word_is_found_as_it_is_typed(found, write, text, query):
    write("notes/a.txt", text)
    assert [each["text"] for each in found(query)] == [text]


@pytest.mark.parametrize(("text", "query"), [("$500¹", "5001"), ("कर और कार", "किराया")])
def test_another_word_is_not_found(found, write, text, query):
    write("notes/a.txt", text)
    assert not found(query)


def test_a_word_is_rejoined_only_where_a_page_has_split_it(found, write):
    write(
        "notes/a.pdf", documents.pdf("BT /F 12 Tf 72 700 Td (staff re-) Tj 0 -14 Td (sign) Tj ET", drawn=True)
    )
    write("notes/b.txt", "staff re-\nsign")
    assert [each["path"] for each in found("resign")] == ["notes/a.pdf"]


def test_scanned_pages_are_named(chat, write):
    write("notes/a.pdf", documents.pdf("Cover", "", ""))
    said = chat.command("--docs", "notes", "--search", "cover").stderr
    assert "2 scanned or picture pages of notes/a.pdf (2, 3)" in said


def test_a_changed_reader_reads_the_file_again(aia, write):
    write("notes/a.odd", b"\0")
    for word in ("otter", "heron"):
        write(config_dir() / "plugins/odd.py", READER.format(word))
        settle()
        assert word in aia("--docs", "notes", "--search", word).stdout


@pytest.mark.parametrize("known_at_first", [True, False])
def test_a_known_key_is_not_in_the_index(found, write, monkeypatch, known_at_first):
    write("notes/a.md", f"deploy with {KEY}")
    settle()
    if not known_at_first:
        assert KEY in found("deploy")[0]["text"]
    monkeypatch.setenv("DEPLOY_API_KEY", KEY)
    assert found("deploy")[0]["text"] == "deploy with [secret]"
    assert not stored(KEY)
    assert not stored("0123456789")


def test_forgetting_a_path_reaches_the_indexes_inside_and_around_it(chat, found, write):
    write("notes/hr/pay/a.md", "quokka")
    write("notes/b.md", "otter")
    for path in ("notes", "notes/hr/pay", "notes/hr/**/*.md"):
        assert found("quokka", path)
    shutil.rmtree("notes/hr")
    said = chat.command("--forget-index", "notes/hr").stdout
    assert (said.count("Deleted"), said.count("Took 1 file")) == (2, 1)
    assert stored("otter")
    assert not stored("quokka")


def test_an_older_index_is_named_until_its_vectors_are_taken_over(chat, found, write):
    write("notes/a.md", "otter")
    found("otter")
    (index,) = cache_dir().rglob("index-2.db")
    old = index.rename(index.with_name("index-1.db"))
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("INSERT INTO vectors VALUES (1, 'model', x'00')")
    assert str(index.parent) in chat.command("--forget-index", "elsewhere").stdout
    assert found("otter")
    assert not old.exists()
    with closing(sqlite3.connect(index)) as db:
        assert db.execute("SELECT model FROM vectors").fetchall() == [("model",)]


def test_copies_of_a_file_are_sent_once_and_crowd_out_nothing(chat, write):
    for number in range(8):
        write(f"notes/{number}.txt", "The late fee is due.")
    write("notes/other.txt", "A late fee may be waived for good cause.")
    chat.command("--docs", "notes", "what late fee?")
    sent = "".join(message.text for message in chat.requests[0].messages)
    assert sent.count("is due") == 1
    assert all(part in sent for part in ["notes/0.txt", "notes/7.txt", "waived"])


@pytest.mark.parametrize("cell", ["{0}", "kind {0}"])
def test_a_narrow_table_between_wide_ones_has_its_own_header(found, write, cell):
    wide = "a,b,c,d,e,f\n" + "1,2,3,4,5,6\n" * 5
    rows = "".join(f"zone{number} {'x' * 200},{cell.format(number)},,,,\n" for number in range(15))
    write("notes/a.csv", f"{wide},,,,,\nRegions,,,,,\nRegion,Share,,,,\n{rows},,,,,\n{wide}")
    assert found("zone12")[0]["context"].splitlines() == ["Regions,,,,,", "Region,Share,,,,"]


def test_a_tables_names_are_found_under_its_title(found, write):
    rows = "".join(f"| {name} | {amount} | 1 |\n" for name, amount in ROWS)
    write("notes/a.md", f"| Income | | |\n|---|---|---|\n| | | |\n| Item | Last year | This year |\n{rows}")
    assert found("part390")[0]["context"] == "| Income | | |\n|---|---|---|\n| Item | Last year | This year |"


def test_a_later_tables_unit_and_period_go_with_its_header(found, write):
    def table(year, rows):
        return f"In millions,,,{year}\nzone,sales,costs,staff\n" + "".join(f"{a},{b},1,2\n" for a, b in rows)

    write("notes/a.csv", f"{table('June 2023', ROWS[:200])},,,\n{table('June 2022', ROWS[200:])}")
    assert found("part390")[0]["context"] == "In millions,,,June 2022\nzone,sales,costs,staff"
