import csv
import io
import re

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from aia import AiaError
from aia_plugins.batch.sheets import SheetFile
from support.batches import json_lines

CLEAN = 'id,text\n1,"Jams, again; help"\n2,"Café\n""closed"""\n'
ROWS = [{"id": "1", "text": "Jams, again; help"}, {"id": "2", "text": 'Café\n"closed"'}]
SEMICOLONS = 'id;text\n1;"Jams, again; help"\n2;"Café\n""closed"""\n'
TABS = 'id\ttext\n1\tJams, again; help\n2\t"Café\n""closed"""\n'
AS_SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": TABS,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n , \n2") + ",\n\n",
    "title": "Tickets of May\n" + CLEAN,
    "padded titles": "Tickets;\nExported on 1 May, by Ann;\n;\n" + SEMICOLONS,
    "title with a comma": "Tickets, May\n\n" + SEMICOLONS,
    "empty last column": 'id,text,\n1,"Jams, again; help",\n2,"Café\n""closed""",\n',
    "fenced": f"```csv\n{CLEAN}```\n",
    "header twice": CLEAN.replace("\n2", "\nid,text\n2"),
}


def inputs(chat, *words):
    result = chat.command(*words)
    assert result.returncode == 0, result.stderr
    return [line["input"] for line in json_lines(result.stdout)]


@pytest.mark.parametrize("task", ["classify", "Sort this."])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_sheet_as_people_save_it_gives_the_same_rows(chat, write, classify, task, form):
    write("t.csv", AS_SAVED[form])
    assert inputs(chat, task, "--each", "t.csv") == ROWS


def test_a_columns_name_may_have_another_case_or_spaces(echo, write, prompt):
    prompt("read", "---\nparameters: [ticket_text]\n---\n<%= ticket_text %>")
    write("t.csv", "ID, Ticket Text\n1, jams\n")
    assert json_lines(echo.command("read", "--each", "t.csv").stdout)[0]["answer"] == "jams"


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a;b\n1,5;2\n3,5;4\n", [{"a": "1,5", "b": "2"}, {"a": "3,5", "b": "4"}]),
        ("text\nIt jams; I am sad.\nls | wc\n", [{"text": "It jams; I am sad."}, {"text": "ls | wc"}]),
        ("text\nhello, you\nbye\n", [{"text": "hello, you"}, {"text": "bye"}]),
        (",text\n0,a\n", [{"column 1": "0", "text": "a"}]),
        (",text\nx,a\ny,b\n", [{"column 1": "x", "text": "a"}, {"column 1": "y", "text": "b"}]),
        ("Sales\nland,2023\nPeru,5\n", [{"land": "Peru", "2023": "5"}]),
        ('id,text\n1,"Main St\nTroy, NY"\n', [{"id": "1", "text": "Main St\nTroy, NY"}]),
        ("what;price, EUR\npear;1,50\n", [{"what": "pear", "price, EUR": "1,50"}]),
        ("a,b\n1\n", [{"a": "1", "b": ""}]),
    ],
)
def test_what_is_in_the_cells_does_not_mislead(chat, write, content, rows):
    write("t.csv", content)
    assert inputs(chat, "Sort this.", "--each", "t.csv") == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "id,text\n1,a\n2,b, c\n", "line 3 has a cell in column 3"),
        ("t.csv", "id,text\nA,hello, you\nB,hi, there\n", "line 2 has a cell in column 3"),
        ("t.csv", "Ticket,,Money\nid,text,amount\n1,a,2\n", "line 2 has a cell in column 2"),
        ("t.csv", 'id,text\n1,"open\n2,b\n', "line 2: a cell's quotes are broken"),
        ("t.csv", "Text,text\na,b\n", "two columns are named"),
        ("t.csv", "Tickets\n\ntext\na\n", "could be a title"),
        ("t.csv", "Comments\nGreat, thanks\nSlow, sadly\nBad, very\n", "could be a title"),
        ("t.csv", "page\nHome|Shop\nHelp|Shop\n", "could be a title"),
        ("t.csv", "1,jams\n2,is slow\n", "looks like data"),
        ("t.csv", "ann@a.example\nbo@a.example\n", "looks like data"),
        ("t.csv", "id,text,stars\n1,first\nsecond,5\n", "line 3 looks like the rest of the row above"),
        ("t.csv", "id,text\n1,first\nsecond\n2,b\n", "line 3 looks like the rest of the row above"),
        ("t.csv", 'what,from,n\nnuts,Ann,3\nbolts,",4\npins,",5\n', "a quote opens a cell"),
        ("t.csv", "T-7,jams\nT-8,is slow\n", "'T-7', which looks like data"),
        ("t.csv", "Why is it slow?\nWho wrote it?\n", "looks like data"),
        ("t.csv", "Ann,it jams when I print\nBo,the app is far too slow\n", "looks like data"),
        ("t.csv", "Prepared by,Jo Doe\nid,text\n" + "1,it jams when I print\n" * 3, "looks like the header"),
        ("t.csv", "item,weight,height\nname,kg,cm\na,1,2\nb,3,4\nc,5,6\n", "looks like the header"),
        ("t.csv", "who,text,state\nAnn,jams,A\n\nCode,Meaning\nA,active\n", "another table seems to start"),
        ("t.csv", "It jams every day.\nIt is slow.\n", "looks like data"),
        (
            "t.csv",
            'id,text\nT1,"Jams\nT2,slow\nT3,only 9"\n',
            "line 2: a quote opens a cell that runs to line 4",
        ),
        ("t.tsv", 'who\ttext\nAnn\t"Jams\nBo\tonly 9"\n', "a quote opens a cell"),
        ("t.csv", "id,text\n", "has no rows"),
        ("t.csv", "", "has no rows"),
        ("t.csv", CLEAN.encode("cp1252"), "not UTF-8"),
        ("t.csv", CLEAN.replace("é", "e").encode("utf-16-le"), "not UTF-8"),
        ("t.jsonl", '{"a": 1}\n\n{"a": \n', "line 3: broken JSON"),
        ("t.jsonl", '{"a": NaN}\n', "NaN is no number"),
        ("t.jsonl", '[{"a": 1}]\n', "must be one JSON object"),
    ],
)
def test_a_broken_sheet_is_named_before_any_request(chat, write, name, content, cause):
    write(name, content)
    assert cause in chat.command("Sort this.", "--each", name).stderr
    assert chat.requests == []


def test_a_line_past_the_limit_is_refused(chat, write, monkeypatch):
    monkeypatch.setenv("AIA_LIMITS__INPUT_MB", "0.001")
    write("t.csv", "text\n" + "long " * 1000)
    assert "limits.input_mb" in chat.command("Sort this.", "--each", "t.csv").stderr


def test_any_table_that_a_program_writes_is_read_back_or_doubted(chat, write):
    cells = st.text('ab 1,;|\t"\n', max_size=6)
    tables = st.lists(st.tuples(cells, cells, cells).filter(lambda row: "".join(row).strip()), min_size=1)

    @settings(max_examples=150)
    @given(tables, st.sampled_from(",;\t"))
    def check(rows, delimiter):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([("id", "text", "note"), *rows])
        write("t.csv", text.getvalue())
        try:
            records = list(SheetFile(chat.session, "t.csv", "", "each").records())
        except AiaError as doubt:
            assert re.search("look like rows|looks like the header", str(doubt))
            reject()
        assert [tuple(record.row.values()) for record in records] == rows

    check()


def test_a_survey_may_have_sentences_for_names(chat, write):
    write("t.csv", "Timestamp,Tell us what you think.\n1/2/2024 9:00,good\n1/3/2024 9:30,bad\n")
    assert chat.command("Sort this.", "--each", "t.csv").returncode == 0
    assert chat.requests[0].messages[0].text.endswith("Tell us what you think.: good")


def test_a_first_row_of_plain_words_is_shown_and_can_be_run(chat, write):
    write("t.csv", "Paris,France\nLima,Peru\n")
    said = chat.command("Sort this.", "--each", "t.csv").stderr
    assert "the header is on line 1 (Paris, France). If that is a row to run, add --header 0." in said
    assert inputs(chat, "Sort this.", "--each", "t.csv", "--header", "0") == [
        {"column 1": "Paris", "column 2": "France"},
        {"column 1": "Lima", "column 2": "Peru"},
    ]


def test_one_word_among_figures_is_no_header_if_its_row_is_like_the_others(chat, write):
    write("t.csv", "question,answer\nWhere is it?,Paris\n" + "".join(f"What is {n}?,{n}\n" for n in range(9)))
    assert len(inputs(chat, "Sort this.", "--each", "t.csv")) == 10
