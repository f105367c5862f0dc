"""Documents of each kind as a message's files, and bad ones."""

import datetime
import json

import pytest

from support import documents

PAGE = "<!doctype html><html><script>track()</script><h1>Menu</h1><p>Café <b>open</b></p></html>"
XFA = b"/Catalog /NeedsRendering true /AcroForm << /XFA [] >>"
NOTEBOOK = {
    "metadata": {"language_info": {"name": "python"}},
    "cells": [
        {"cell_type": "markdown", "source": ["# Plot"]},
        {
            "cell_type": "code",
            "source": ["x = 6\n", "x * 7"],
            "outputs": [
                {"output_type": "stream", "text": ["42\n"]},
                {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo"}},
            ],
        },
    ],
}


def test_word(sent):
    assert sent("a.DOCX", documents.word()) == (
        "# Travel policy\n\nTrains beat planes, naïvely.\n\n|  |  |\n| --- | --- |\n| Oslo | 90 |\n\n"
        "Headers and footers:\nDraft of Acme"
    )


def test_excel(sent):
    cells = {"A1": "a, b", "B1": 3, "C1": 0.1 + 0.2, "A2": datetime.date(2026, 1, 31), "C2": "007"}
    assert sent("a.xlsx", documents.excel(cells)) == '[Sheet Sales]\n"a, b",3,0.3\n2026-01-31,,007'


def test_a_formula_with_no_saved_value_is_not_passed_off_as_empty(sent):
    assert "saved with no value" in sent("a.xlsx", documents.excel({"A1": 2, "B1": "=A1*2"}, value=""))


def test_a_sheet_says_where_its_cells_start(sent):
    assert sent("a.xlsx", documents.excel({"B3": "Oslo"})) == "[Sheet Sales, from row 3 and column 2]\nOslo"


def test_a_sheet_that_is_a_chart_gives_its_data(sent):
    assert sent("a.xlsx", documents.chart_sheet()).endswith("a chart or a macro]\n[Chart]\n,90")


def test_an_opendocument_spreadsheet(sent):
    assert sent("a.ods", documents.open_spreadsheet("Oslo")) == "[Sheet Sales]\nOslo"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_that_was_exported_as_xls_is_text(sent, encoding):
    assert sent("a.xls", "Oslo\t90".encode(encoding)) == "Oslo\t90"


def test_powerpoint(sent):
    assert sent("a.pptx", documents.powerpoint("Goals")) == "[Slide 1]\n\n## Goals\n\n> Notes: Speak slowly."


def test_a_notebook_comes_without_its_pictures(sent):
    assert sent("a.ipynb", json.dumps(NOTEBOOK).encode("utf-8-sig")) == (
        "# Plot\n\n```python\nx = 6\nx * 7\n```\n\nOutput:\n```\n42\n```\n\nOutput:\n```\n[image/png]\n```"
    )


@pytest.mark.parametrize(
    "content", [PAGE.encode("utf-16"), PAGE.replace("<script>", "<meta charset=latin1><script>").encode("l1")]
)
def test_a_web_page_is_markdown(sent, content):
    assert sent("a.html", content) == "# Menu\n\nCafé **open**"


def test_the_user_is_told_that_a_page_lost_its_markup(chat, write):
    assert "a.html. --raw-html keeps" in chat.command("review this", str(write("a.html", PAGE))).stderr


def test_a_flag_keeps_the_markup(sent):
    assert sent("a.html", PAGE, "--raw-html") == PAGE


@pytest.mark.parametrize(
    "source", ["<li>One</li>", "<html><p>{{ name }}</p></html>", "<html><title>A</title><div id=app></div>"]
)
def test_html_that_is_source_stays_so(sent, source):
    assert sent("a.html", source) == source


def test_insert_takes_a_document(chat, write):
    write("a.pdf", documents.pdf("Otters hold hands"))
    chat.type("/insert a.pdf")
    assert "[Page 1]\nOtters hold hands" in chat.requests[0].messages[-1].text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", lambda: b"PK\3\4 cut short", "it is broken"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "it is encrypted"),
        ("a.docx", documents.swelling_archive, "it unpacks to more than 200 MB"),
        ("a.docx", lambda: documents.word_of("<w:p/>" * 2_000_001), "more than 2,000,000 XML elements"),
        ("a.eml", lambda: b"Subject: x\n\nGr\xfc\xdfe", "is not in utf-8"),
        ("a.xlsx", lambda: documents.excel({"A1": 1, "XFD5000": 2}), "more memory than"),
        ("a.ods", lambda: documents.open_spreadsheet("x", encrypted=True), "it is encrypted"),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "it is broken"),
        ("a.xls", documents.encrypted_xls, "it is encrypted"),
        ("a.ipynb", lambda: b"[1]", "it is not a notebook"),
        ("a.pdf", lambda: documents.pdf("x", encrypted=True), "it is encrypted"),
        ("a.pdf", lambda: documents.pdf("", ""), "it is a scan"),
        ("a.pdf", lambda: documents.pdf("Please wait").replace(b"/Catalog", XFA), "it is an XFA form"),
        ("a.eml", lambda: "Subject: x\n\nHello".encode("utf-16-le"), "no byte-order mark"),
    ],
)
def test_a_bad_document_in_a_folder_is_named_and_skipped(chat, write, name, content, cause):
    write(f"d/{name}", content())
    write("d/z.ipynb", json.dumps(NOTEBOOK))
    (warning,) = (line for line in chat.command("read this", "d").stderr.splitlines() if name in line)
    assert cause in warning
    assert "# Plot" in chat.requests[0].messages[-1].text


def test_a_bad_document_that_is_named_stops_the_message(chat, write):
    result = chat.command("read this", str(write("a.docx", "not a zip")))
    assert "Cannot read a.docx: it is broken" in result.stderr
    assert not chat.requests


def test_a_workbook_past_the_limit_is_refused_before_its_formats_are_read(chat, write):
    write("a.xlsx", documents.excel({"A1": 1, "Z9000": 2}))
    chat.start(input_mb=0.1)
    assert "Cannot read a.xlsx: its text is larger than 0.1 MB" in chat.type("/insert a.xlsx")


def test_a_document_has_a_time_limit(chat, write):
    write("a.docx", documents.word())
    chat.start(command_seconds=0.01)
    assert "takes more than 0.01 s" in chat.type("/insert a.docx")


def test_a_model_that_takes_no_pdfs_gets_the_text(chat, write):
    chat.command("-m", "gpt-3.5-turbo", "read this", str(write("a.pdf", documents.pdf("Otters", ""))))
    (message,) = chat.requests[0].messages
    assert "[Page 1]\nOtters\n\n[Page 2]\n(No text" in message.text
    assert not message.attachments


@pytest.mark.parametrize("model", ["openai/smol", "ollama/smol"])
def test_an_unknown_model_on_a_server_of_your_own_gets_the_text(aia, server, write, model):
    aia(
        "-m", model, "read this", write("a.pdf", documents.pdf("Otters")), env={"OLLAMA_API_BASE": server.url}
    )
    assert "[Page 1]\\nOtters" in json.dumps(server.requests[-1].body)


def test_each_of_a_crew_gets_a_pdf_in_the_form_that_it_takes(aia, server, write):
    aia("-m", "gpt-3.5-turbo,claude-sonnet-5", "read this", write("a.pdf", documents.pdf("Otters")))
    is_pdf = {each.body["model"]: "application/pdf" in json.dumps(each.body) for each in server.requests}
    assert is_pdf == {"gpt-3.5-turbo": False, "claude-sonnet-5": True}


def test_a_scan_is_named_as_one(chat, write):
    result = chat.command("-m", "gpt-3.5-turbo", "read this", str(write("a.pdf", documents.pdf(""))))
    assert "a.pdf: it is a scan" in result.stderr
    assert not chat.requests


def test_the_lock_file_of_an_open_document_is_hidden(chat, write):
    write("d/a.md", "otter")
    write("d/~$a.docx", b"\5Alice" + bytes(150))
    assert chat.command("read this", "d").stderr == "d: 1 file. Left out: 1 hidden.\n"


def test_outlooks_own_format_is_named_with_a_way_to_read_it(chat, write):
    write("mail/a.msg", b"\xd0\xcf\x11\xe0" + bytes(600))
    write("mail/de.msg", "::msgcat::mcset de Yes Ja")
    assert "mail/a.msg. Save a .msg file as .eml" in chat.command("Sum up.", "mail").stderr
    assert "mcset de Yes Ja" in chat.requests[0].messages[-1].text
