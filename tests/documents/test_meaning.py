"""What a person sees in a document is what the model reads. LibreOffice saved the files in `saved/`."""

import email.message
import io
import json
import random
import re
import struct
from decimal import Decimal
from pathlib import Path
from random import Random

import olefile
import pytest
from docx import Document
from pptx import Presentation

from aia import Workbooks
from aia_plugins.documents.readers.formats import numbers
from aia_plugins.documents.readers.formats.pdf_cells import Box, Cell
from aia_plugins.documents.readers.formats.pdf_layout import laid_out
from support import documents

pytestmark = pytest.mark.usefixtures("warm_readers")

SAVED = Path(__file__).with_name("saved")


@pytest.mark.parametrize("kind", ["docx", "doc", "odt", "rtf"])
def test_a_lease_means_the_same_in_each_format(sent, kind):
    text = sent(f"a.{kind}", (SAVED / f"lease.{kind}").read_bytes())
    for part in ["6 µg of H₂O", "$500¹ for 10⁶", "Too high]", "[hidden: floor 150]", "5 µg ☑", "[Picture]"]:
        assert part in text
    assert "is [deleted: 30][inserted: 60] days" in text
    assert "Fee is 100" not in text
    assert "| York | 95 |" in text
    assert text.endswith("Headers and footers:\nDRAFT")
    if kind == "rtf":
        assert "state is not saved] Smoker0" in text
    else:
        assert "☐ Smoker0\n\n☒ Smoker1" in text


def test_a_lease_means_the_same_as_a_pdf(pdf_text):
    text = pdf_text((SAVED / "lease.pdf").read_bytes())
    for part in ["6 µg of H₂O", "$500¹ for 10⁶", "~~100~~ 200", "~~30~~60 days", "☐  Smoker0", "☒  Smoker1"]:
        assert part in text


@pytest.mark.parametrize("kind", ["doc", "odt", "rtf"])
def test_a_cell_that_is_merged_downward_is_marked(sent, kind):
    text = sent(f"a.{kind}", (SAVED / f"fees.{kind}").read_bytes())
    assert (
        "| [merged: North] | Jam | [merged: 500] |\n| [merged: North] | Oil |  |\n| Total |  | 500 |" in text
    )


@pytest.mark.parametrize("kind", ["docx", "doc", "odt", "rtf"])
def test_a_word_under_its_reading_is_kept(sent, kind):
    assert sent(f"a.{kind}", (SAVED / f"ruby.{kind}").read_bytes()) == "To 奈良(なら) now"


def test_a_document_is_known_by_its_content(sent):
    assert "6 µg" in sent("a.doc", (SAVED / "lease.rtf").read_bytes())
    assert sent("b.doc", "Only text") == "Only text"


def numbered(*paragraphs, form='<w:start w:val="1"/><w:numFmt w:val="decimal"/>', above=""):
    """Each is a list's id and a level. Lists 1 and 2 share a definition, and so does 3, which restarts."""
    levels = "".join(
        f'<w:lvl w:ilvl="{n}">{form}<w:lvlText w:val="{text}"/></w:lvl>'
        for n, text in enumerate(["§%1", "§%1.%2", "§%1.%2.%3"])
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{restart * (n == 3)}</w:num>' for n in (1, 2, 3)
    )
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{n}"/></w:numPr></w:pPr>'
        "<w:r><w:t>Term</w:t></w:r></w:p>"
        for n, level in paragraphs
    )
    return documents.word_of(
        above + body, f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>{lists}'
    )


@pytest.mark.parametrize(
    ("paragraphs", "labels"),
    [
        ([(1, 0), (2, 0), (1, 0)], "§1 §2 §3"),
        ([(1, 0), (1, 0), (3, 0), (3, 0)], "§1 §2 §1 §2"),
        ([(1, 0), (1, 2), (1, 1)], "§1 §1.1.1 §1.2"),
    ],
)
def test_clauses_are_counted_as_word_counts_them(sent, paragraphs, labels):
    assert [word for word in sent("a.docx", numbered(*paragraphs)).split() if "§" in word] == labels.split()


@pytest.mark.parametrize(("words", "labels"), [("", "§1"), ("<w:r><w:t>Last</w:t></w:r>", "§1 §2")])
def test_a_sections_break_alone_is_no_clause(sent, words, labels):
    ending = f'<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:sectPr/></w:pPr>{words}</w:p>'
    text = sent("a.docx", numbered((1, 0), above=ending))
    assert [word for word in text.split() if "§" in word] == labels.split()


def test_a_list_with_no_start_and_a_newer_format_has_its_numbers(sent):
    space = "http://schemas.openxmlformats.org/markup-compatibility/2006"
    older = '<Fallback><w:numFmt w:val="decimal"/></Fallback>'
    form = f'<AlternateContent xmlns="{space}">{older}</AlternateContent>'
    assert sent("a.docx", numbered((1, 0), (1, 0), form=form)).split()[1::3] == ["§0", "§1"]


def test_a_list_with_a_format_of_its_own_starts_where_its_definition_does(sent):
    form = '<w:numFmt w:val="decimal"/><w:lvlText w:val="§%1"/>'
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">'
        f'<w:lvl w:ilvl="0"><w:start w:val="3"/>{form}</w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/>'
        f'<w:lvlOverride w:ilvl="0"><w:lvl w:ilvl="0">{form}</w:lvl></w:lvlOverride></w:num>'
    )
    item = '<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>Term</w:t></w:r></w:p>'
    assert "§3 Term" in sent("a.docx", documents.word_of(item, numbering))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "places",
    [
        [(0, 0), (12, 0), (0, 20), (12, 20), (0, 40), (12, 40)],
        [(0, 0), (0, 12), (30, 0), (30, 12), (60, 0), (60, 12)],
        [(0, 0), (9, 1), (6, 14), (15, 15), (12, 28), (21, 29)],
    ],
    ids=["rows", "columns", "overlapping steps"],
)
def test_a_slides_labels_stay_with_their_words_whatever_lies_on_top(sent, places, seed):
    words = ["one", "plan", "two", "build", "three", "ship"]
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for word, (x, y) in Random(seed).sample(list(zip(words, places, strict=True)), 6):
        shapes.add_textbox(x * 10**5, y * 10**5, 10**6, 10**6).text = word
    assert sent("a.pptx", documents.saved(deck)).split()[2:] == words
    shapes.add_textbox(0, 0, 10**7, 10**7).text = "Steps"
    assert sent("b.pptx", documents.saved(deck)).split()[2:] == ["Steps", *words]


def test_the_lines_of_a_diagrams_box_stay_apart(sent):
    drawing = "http://schemas.openxmlformats.org/drawingml/2006"
    spaces = f'xmlns:d="{drawing}/diagram" xmlns:a="{drawing}/main"'
    raised = '<a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>'
    lines = "<a:p><a:r><a:t>Phase 1</a:t></a:r></a:p>"
    lines += f"<a:p><a:r><a:t>20</a:t></a:r><a:br/><a:r><a:t>10</a:t></a:r>{raised}</a:p>"
    link = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" r:dm="diagramData"'
    body = f"<w:p><w:r><w:drawing><d:relIds {spaces} {link}/></w:drawing></w:r></w:p>"
    data = f"<d:dataModel {spaces}><d:ptLst><d:pt><d:t>{lines}</d:t></d:pt></d:ptLst></d:dataModel>"
    assert "Phase 1; 20; 10⁶" in sent("a.docx", documents.word_of(body, diagram=data))


def test_the_text_boxes_of_a_paragraph_come_by_their_places(sent):
    def box(words, top):
        return (
            '<w:r><w:drawing><anchor><positionV relativeFrom="paragraph">'
            f'<posOffset>{top}</posOffset></positionV><extent cx="90" cy="20"/>'
            f"<w:txbxContent><w:p><w:r><w:t>{words}</w:t></w:r></w:p></w:txbxContent></anchor></w:drawing></w:r>"
        )

    body = f"<w:p>{box('Body', 0)}{box('Notes', 50)}{box('Title', -40)}</w:p>"
    assert sent("a.docx", documents.word_of(body)).split() == ["Title", "Body", "Notes"]


@pytest.mark.parametrize("is_on", [True, False])
def test_a_header_that_no_page_shows_is_marked_as_hidden(sent, is_on):
    document = Document()
    document.add_paragraph("Terms")
    document.sections[0].even_page_header.paragraphs[0].text = "Old plan"
    document.settings.odd_and_even_pages_header_footer = is_on
    text = sent("a.docx", documents.saved(document))
    assert "Old plan" in text and ("[hidden: Old plan]" in text) != is_on


def test_a_placeholder_stands_where_its_layout_has_it(sent):
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[4])  # a title, and two headings over two lists
    for shape, word in zip(slide.placeholders, ["Plan", "Pros", "cheap", "Cons", "slow"], strict=True):
        shape.text = word
    slide.shapes.add_textbox(0, 0, 10**6, 10**5).text = "Draft"
    text = sent("a.pptx", documents.saved(deck))
    assert re.findall(r"\w{4,}", text) == ["Slide", "Plan", "Draft", "Pros", "cheap", "Cons", "slow"]


def test_the_rows_of_a_repeating_section_are_read(sent):
    row = "<w:tr><w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc></w:tr>"
    section = f"<w:sdt><w:sdtContent>{row.format('Oslo')}</w:sdtContent></w:sdt>"
    assert "| Oslo |" in sent("a.docx", documents.word_of(f"<w:tbl>{row.format('City')}{section}</w:tbl>"))


def test_a_deck_keeps_what_its_slides_show(sent):
    import pptx
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    deck = pptx.Presentation(io.BytesIO(documents.powerpoint("", "10")))
    first, second = deck.slides
    first.element.set("show", "0")
    power = second.shapes.title.text_frame.paragraphs[0].add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")
    data = CategoryChartData(number_format="0%")
    data.categories = ["Jan", "Feb", "Mar"]
    data.add_series("Share", [0.155, None, 0.2])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, data)
    text = sent("a.pptx", documents.saved(deck))
    assert text.startswith("[Slide 1]\n[Hidden slide]\n")
    assert "[Slide 2]\n\n## 10⁶\n\n[Chart]\n,Jan,Feb,Mar\nShare,15.5%,,20%\n" in text


def test_a_deck_marks_an_embedded_object_and_keeps_its_masters_words(sent):
    import pptx
    from pptx.enum.shapes import PROG_ID

    deck = pptx.Presentation(io.BytesIO(documents.powerpoint("Rates")))
    shapes = deck.slides[0].shapes
    shapes.add_ole_object(io.BytesIO(b"cells"), PROG_ID.XLSX, 0, 0)
    stamp = shapes.add_textbox(0, 0, 99, 99)
    stamp.text = "Confidential"
    deck.slide_master.shapes.element.append(stamp.element)
    text = sent("a.pptx", documents.saved(deck))
    assert "[Embedded object, not read: Excel.Sheet.12]" in text
    assert text.endswith("Headers and footers:\nConfidential")


def test_an_old_word_list_starts_at_the_number_that_it_is_given(sent):
    file = io.BytesIO((SAVED / "clauses.doc").read_bytes())
    storage = olefile.OleFileIO(file, write_mode=True)
    header, table = (bytearray(storage.openstream(name).read()) for name in ("WordDocument", "1Table"))
    start, spare = (struct.unpack_from("<I", header, place)[0] for place in (0x2EA, 0x192))
    count = table[start]
    lists = table[start : start + 4 + 16 * count]
    lists[16::16] = [1] * count  # each gets one override, as Word saves "Set numbering value"
    lists += struct.pack("<iII", -1, 41, 0x10) * count
    table[spare : spare + len(lists)] = lists
    struct.pack_into("<II", header, 0x2EA, spare, len(lists))
    storage.write_stream("WordDocument", bytes(header))
    storage.write_stream("1Table", bytes(table))
    assert sent("a.doc", file.getvalue()) == "41. Rent\n42. Notice"


def test_an_old_word_list_is_counted_through_a_table(sent):
    text = sent("a.doc", (SAVED / "terms.doc").read_bytes())
    assert "| Terms | 2. Pay in 30 days<br>3. Late fee |" in text
    assert (text[:7], text[-9:]) == ("1. Rent", "4. Notice")


def test_a_book(sent):
    page = '<html><body><p>10<sup>6</sup> <img alt="Map"/></p></body></html>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="a.opf"/></container>',
        "a.opf": '<package><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>'
        '</manifest><spine><itemref idref="a"/></spine></package>',
        "a.xhtml": page,
    }
    assert sent("a.epub", documents.archive(parts)) == "10⁶ [Picture: Map]"


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_means_the_same_in_each_format(sent, kind):
    text = sent(f"a.{kind}", (SAVED / f"rates.{kind}").read_bytes())
    for cell in [
        "12.3456%",
        "-5.00",
        "€ 1234.50",
        "-$1234.50",
        "1234567",
        "012-34-5678",
        "2024-02-01",
        "10⁶",
    ]:
        assert f",{cell}" in text
    for mark in [
        "02134 [Comment: check]",
        "[hidden column] cost",
        "[hidden row]",
        "~~old~~",
        "example.com/a)",
    ]:
        assert mark in text
    assert text.endswith("[Sheet Pay, hidden]\n9")


def test_the_cells_of_a_workbook_come_without_marks(chat):
    chat.start()
    data = (SAVED / "rates.xlsx").read_bytes()
    rates, pay = chat.session.service(Workbooks).sheets(chat.session, data, "a.xlsx")
    assert [row[1] for row in rates.rows[:2]] == ["12.3456%", "02134"]
    assert (rates.hidden, rates.hidden_rows, pay.hidden) == (False, [8], True)


def test_a_binary_workbook_has_its_formats():
    from aia_plugins.documents.readers.formats.looks_xlsx import of_xlsb
    from aia_plugins.documents.readers.formats.package import Package

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    parts = {
        "_rels/.rels": documents.links(officeDocument="book.bin"),
        "_rels/book.bin.rels": documents.links(styles="styles.bin", worksheet="sheet.bin"),
        "book.bin": record(156, bytes(8) + string("worksheet") + string("Rates")),
        "styles.bin": record(47, bytes(4)) + record(617) + record(47, bytes(4)) + record(47, b"\0\0\x09\0"),
        "sheet.bin": record(0, struct.pack("<I7xB", 2, 0x10)) + record(5, struct.pack("<IId", 3, 1, 0.15)),
    }
    looks = of_xlsb(Package(documents.archive(parts)))["Rates"]
    assert (looks.styles[2][3].code, looks.hidden_rows) == ("0%", {2})


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (1.1, "0.00", "1.10"),
        (0.5, "#.00", "0.50"),
        (-5, '0 "Cr";0 "Dr"', "-5 [shown as 5 Dr]"),
        (0, '#,##0;(#,##0);"-"', "0"),
        (7, '"INV-"0000', "INV-0007"),
        (0.07, "0%", "7%"),
        (4000123456789017.0, "", "4000123456789017"),
        (15, '0"%"', "15%"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
    ],
)
def test_a_number_in_its_format(value, code, text):
    assert numbers.shown(value, code) == text


def test_no_format_changes_a_value():
    chance = random.Random(26)
    codes = [
        "0",
        "0.00",
        "#,##0",
        "0%",
        "0.0%",
        "0;[Red]0",
        "0.0_);(0.0)",
        '0.0,,"M"',
        "0.00E+00",
        "# ?/?",
        "@",
    ]
    for _ in range(2000):
        value = round(chance.uniform(-1, 1) * 10 ** chance.randint(-3, 9), chance.randint(0, 5))
        text = numbers.shown(value, chance.choice(codes))
        assert Decimal(text.removesuffix("%")) / (100 if "%" in text else 1) == Decimal(repr(value)), text


def placed(*cells):
    return documents.pdf(
        " ".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in cells), drawn=True
    )


def test_an_amount_stays_under_its_heading_however_a_pdf_draws_it(pdf_text):
    cells = [(50, 700, "Day"), (200, 700, "Debit"), (350, 700, "Credit")]
    cells += [(50, 680, "Mon"), (200, 680, "12.00"), (50, 660, "Tue"), (350, 660, "30.00")]
    for seed in range(5):
        random.Random(seed).shuffle(cells)
        _, headings, monday, tuesday = pdf_text(placed(*cells)).split("\n")
        assert monday.index("12.00") == headings.index("Debit")
        assert tuesday.index("30.00") == headings.index("Credit")


def test_the_columns_of_a_page_do_not_mix(pdf_text):
    sides = [(50, "left"), (320, "right")]
    cells = [
        (x, 700 - 14 * n, f"Line {n} of the column on the {side} side") for x, side in sides for n in range(4)
    ]
    assert pdf_text(placed(*cells)).split("\n")[1:] == [text for *_, text in cells]


def test_the_short_lines_of_text_boxes_stay_in_their_box(pdf_text):
    def box(x, name, staff):
        lines = [f"Line {n} of the box about the {name} office" for n in range(3)]
        lines += ["ends here.", "", f"The {name} office has a staff of", f"{staff} workers."]
        return [(x, 700 - 18 * n, line) for n, line in enumerate(lines) if line]

    cells = box(50, "head", 900) + box(320, "branch", 20)
    assert pdf_text(placed(*cells)).split("\n")[1:] == [text for *_, text in cells]


def test_a_note_under_a_table_does_not_take_its_last_figure(pdf_text):
    row = [(50, 700, "Total"), (150, 700, "41"), (250, 700, "549")]
    note = [(50, 686 - 14 * n, f"Line {n} of a note that is as wide as the table above it") for n in range(3)]
    assert pdf_text(placed((50, 50, "7"), *row, *note)).split("\n")[1].split() == ["Total", "41", "549"]


def test_a_cell_of_several_lines_stays_in_its_row(pdf_text):
    cell = [(150, 714 - 14 * n, f"Line {n} of what the item consists of") for n in range(3)]
    text = pdf_text(placed((50, 700, "Item"), *cell, (450, 700, "30.00")))
    assert " ".join(text.split("\n")[2].split()) == "Item Line 1 of what the item consists of 30.00"


def test_a_long_label_of_a_form_stays_above_its_value(pdf_text):
    beside = [(400, 700, "Rents"), (400, 672, "Fees"), (400, 650, "Tax"), (50, 650, "Yale")]
    label = ["The name and the address of the payer,", "and the number of the payer's telephone", "TIN"]
    text = pdf_text(placed(*beside, *((50, 700 - 14 * n, line) for n, line in enumerate(label))))
    assert text.index("The name") < text.index("TIN") < text.index("Yale")


def test_columns_of_wide_characters_do_not_mix():
    cells = [
        Cell(f"{n}{sign * 20}", Box(x, 700 - 14 * n, x + 240, 712 - 14 * n))
        for x, sign in [(50, "左"), (320, "右")]
        for n in range(4)
    ]
    assert laid_out(cells, {}).split("\n") == [cell.text for cell in cells]


def with_letters(page, **letters):
    """A PDF whose font gives other letters for some of its own."""
    pairs = " ".join(f"<{ord(key):02X}> <{text.encode('utf-16-be').hex()}>" for key, text in letters.items())
    mapping = (
        f"1 begincodespacerange <00> <FF> endcodespacerange {len(letters)} beginbfchar {pairs} endbfchar"
    )
    data = documents.pdf(page, drawn=True).replace(b"/Helvetica", b"/Helvetica /ToUnicode 99 0 R")
    stream = f"99 0 obj\n<< /Length {len(mapping)} >>\nstream\n{mapping}\nendstream\nendobj\nxref\n"
    return data.replace(b"xref\n", stream.encode(), 1)


@pytest.mark.parametrize("drawn", ["(22 edba) Tj", "32 0 Td [(a) 1112 (b) 1112 (d) 1112 (e) 1946 (22)] TJ"])
def test_hebrew_is_read_from_the_right_however_it_is_drawn(pdf_text, drawn):
    page = with_letters(f"BT /F 12 Tf 50 700 Td {drawn} ET", a="ש", b="ל", d="ו", e="ם")
    assert "שלום" in pdf_text(page)


def test_lam_and_alef_in_one_sign_keep_their_order(pdf_text):
    assert pdf_text(with_letters("BT /F 12 Tf 50 700 Td (dba) Tj ET", a="س", b="لا", d="م")).endswith("سلام")


@pytest.mark.parametrize("space", ["\t", "\xa0", "\u2009"])
def test_any_kind_of_space_keeps_words_apart(pdf_text, space):
    assert pdf_text(with_letters("BT /F 12 Tf 50 700 Td (Japanimotors) Tj ET", i=space)).endswith(
        "Japan motors"
    )


def test_a_digital_signature_is_marked(pdf_text):
    field = b"<< /Subtype /Widget /FT /Sig /T (a) /V << /Type /Sig >> /Rect [200 695 300 715] >>"
    data = documents.pdf("Signed:").replace(b"/Type /Page ", b"/Type /Page /Annots [99 0 R] ")
    data = data.replace(b"/Catalog", b"/Catalog /AcroForm << /Fields [99 0 R] >>")
    assert "[A digital signature" in pdf_text(
        data.replace(b"xref\n", b"99 0 obj\n%s\nendobj\nxref\n" % field, 1)
    )


def test_the_line_under_a_footnote_mark_strikes_nothing_out(pdf_text):
    page = "BT /F 12 Tf 50 700 Td (total) Tj /F 8 Tf 5 Ts (12) Tj ET 72.7 703.5 8.9 0.5 re f"
    assert pdf_text(documents.pdf(page, drawn=True)).endswith("\ntotal¹²")


def test_a_wide_space_after_a_sentence_does_not_mix_the_columns(pdf_text):
    left = [(50, 700 - 14 * n, f"Line {n} of the column on the left side") for n in range(4)]
    right = [(320, 700, "it ends."), (376, 700, "Then the right one begins")]
    right += [(320, 686 - 14 * n, f"Line {n} of the column on the right side") for n in range(3)]
    assert "\nit ends. Then the right one begins\nLine 0" in pdf_text(placed(*left, *right))


@pytest.mark.parametrize(("shape", "sign"), [("50 300 500 30", "−"), ("50 0 500 500", "\ufffd")])
def test_a_sign_that_its_font_does_not_name_is_not_dropped(pdf_text, shape, sign):
    page = "BT /S 12 Tf 50 700 Td (\\003) Tj /F 12 Tf (0.93) Tj ET"
    assert pdf_text(documents.pdf(page, drawn=True, sign=shape)).endswith(f"\n{sign}0.93")


def test_numbers_that_almost_touch_stay_apart(pdf_text):
    page = "BT /F 12 Tf 50 700 Td [(6,102) -300 (8)] TJ ET"
    assert pdf_text(documents.pdf(page, drawn=True)).endswith("6,102 8")


def test_a_tick_that_is_a_picture_is_marked_in_its_place(pdf_text):
    tick = "q 12 0 0 12 100 698 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    page = f"{tick} BT /F 12 Tf 50 700 Td (Live:) Tj 150 0 Td (Online:) Tj ET"
    assert pdf_text(documents.pdf(page, drawn=True)).split()[2:] == ["Live:", "[Picture]", "Online:"]


@pytest.mark.parametrize(
    ("place", "count"),
    [("30 0 0 25 60 692", 1), ("110 0 0 30 50 640", 1), ("200 0 0 20 45 695", 0)],
    ids=["a tick over the words", "a signature", "a backdrop"],
)
def test_a_small_picture_is_marked_unless_words_stand_in_it(pdf_text, place, count):
    picture = f"q {place} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    page = f"{picture} BT /F 12 Tf 50 700 Td (Submitted on time) Tj ET"
    text = pdf_text(documents.pdf(page, drawn=True))
    assert "Submitted on time" in text and text.count("[Picture]") == count


def test_a_scan_with_a_stamp_is_marked(pdf_text):
    picture = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    assert "a picture or a scan" in pdf_text(documents.pdf(f"{picture} BT /F 9 Tf (Copy) Tj ET", drawn=True))


def test_mail_is_read_as_its_reader_sees_it(sent):
    mail = email.message.EmailMessage()
    mail["Subject"] = "Größe"
    mail.set_content("See the web.")
    mail.add_alternative("<p>20 m<sup>2</sup>, schön</p>", subtype="html", charset="latin-1", cte="base64")
    mail.add_attachment(b"x", "application", "pdf", filename="plan.pdf")
    assert sent("a.eml", bytes(mail)) == "Subject: Größe\n\n20 m², schön\n\n[Attachment, not read: plan.pdf]"


def test_a_merged_cell_of_a_page_keeps_the_columns(sent):
    rows = "<tr><th>A</th><th>B</th><tr><td rowspan=2>North<td>Tea<tr><td>Milk"
    assert sent("a.html", f"<html><table>{rows}</table></html>").endswith("| [merged: North] | Milk |")


def test_tables_that_only_lay_out_a_mail_leave_the_inner_one_whole(sent):
    bill = "<table><tr><th>Item<th>Due<tr><td>Tea<td>4<tr><td>Jam<td>7</table>"
    page = f"<html><table><tr><td>Order<td>A1<tr><td>{bill}</table></html>"
    assert sent("a.html", page) == "Order | A1\n\n| Item | Due |\n| --- | --- |\n| Tea | 4 |\n| Jam | 7 |"


def test_a_notebook_has_its_tables(sent):
    shown = {"text/html": "<table><tr><th>n<tr><td>4711</table>", "text/plain": "<Styler at 0x7f>"}
    cell = {"cell_type": "code", "source": "x", "outputs": [{"output_type": "display_data", "data": shown}]}
    assert "| 4711 |" in sent("a.ipynb", json.dumps({"cells": [cell]}))


def written_on(content, *annotations):
    """A PDF with annotations. Object 99 is a look for one, which draws the word PAID."""
    listed = " ".join(f"<< /Type /Annot /F 4 {each} >>" for each in annotations)
    data = documents.pdf(content, drawn=True).replace(
        b"/Type /Page ", b"/Type /Page /Annots [%s] " % listed.encode()
    )
    drawing = "BT /F 12 Tf 2 4 Td (PAID) Tj ET"
    look = f"/Subtype /Form /BBox [0 0 100 16] /Resources << /Font << /F 3 0 R >> >> /Length {len(drawing)}"
    return data.replace(
        b"xref\n", f"99 0 obj\n<< {look} >>\nstream\n{drawing}\nendstream\nendobj\nxref\n".encode(), 1
    )


LABELS = "BT /F 12 Tf 72 700 Td (Debit:) Tj 0 -30 Td (Credit:) Tj 0 -30 Td (Date:) Tj ET"


@pytest.mark.parametrize(
    ("writing", "read"),
    [
        ("/FreeText /Contents (120.50) /T (Clerk)", "[Comment by Clerk: 120.50]"),
        ("/FreeText /AP << /N 99 0 R >>", "[PAID]"),
        ("/Stamp /AP << /N 99 0 R >>", "[PAID]"),
        ("/Ink /InkList [[200 666 300 682]]", "[A stamp or handwriting, which is not read]"),
    ],
)
def test_what_is_written_on_a_form_stands_beside_its_label(pdf_text, writing, read):
    text = pdf_text(written_on(LABELS, f"/Rect [200 666 300 682] /Subtype {writing}"))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[-3:] == ["Debit:", f"Credit: {read}", "Date:"]


def test_a_box_that_is_ticked_by_hand_is_not_read_as_empty(pdf_text):
    boxes = "58 699 10 10 re S 58 669 10 10 re S"
    tick = "/Subtype /Ink /Rect [58 669 69 681] /InkList [[58 675 62 669 69 681]]"
    *_, debit, credit, _ = pdf_text(written_on(f"{boxes} {LABELS}", tick)).splitlines()
    assert debit.startswith("☐")
    assert credit.startswith("[A stamp or handwriting") and "☐" not in credit


@pytest.mark.parametrize(
    ("value", "code", "read"),
    [
        (1250000, "#,##0,", "1250000 [shown as 1250]"),
        (-1250400, '"$"0.0,,', "-$1250400 [shown as -1.2504]"),
        (-30, '0.0" days late";0.0" days early"', "-30.0 [shown as 30.0 days early]"),
        (-30, '0.0" kg";-0.0" kg"', "-30.0 kg"),
    ],
)
def test_a_scale_or_a_sign_that_only_the_format_gives_is_marked(value, code, read):
    assert numbers.shown(value, code) == read
