"""Small documents of each kind, as bytes."""

import io
import zipfile

OPEN_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "style")
)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def pdf(*pages, encrypted=False, drawn=False, sign="0 0 1 1", bookmarks=()):
    """A page for each text, or if `drawn` for each content stream. An empty one has no text, as in a scan.

    In the font S, character 3 is the rectangle `sign`, and has no meaning.
    Each of the `bookmarks` is a title, a page from 0 and a view. They stand each within the one before.
    """
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    outline = ""
    for title, page, view in reversed(bookmarks):
        outline = f"/First << /Title ({title}) /Dest [{4 + 2 * page} 0 R {view}] {outline} >>"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /Outlines << {outline} >> >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    x, y, width, height = map(int, sign.split())
    glyph = f"600 0 {x} {y} {x + width} {y + height} d1 {sign} re f"
    signs = (
        "<< /Type /Font /Subtype /Type3 /FontBBox [0 -400 600 700] /FontMatrix [.001 0 0 .001 0 0] "
        f"/CharProcs << /odd {4 + 2 * len(pages)} 0 R >> /Encoding << /Differences [3 /odd] >> "
        "/FirstChar 3 /LastChar 3 /Widths [600] >>"
    )
    for text in pages:
        content = f"BT /F 12 Tf 72 700 Td ({text}) Tj ET" if text else "0 0 99 99 re f"
        content = text if drawn else content
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
            f"/Resources << /Font << /F 3 0 R /S {signs} >> >> /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    objects.append(f"<< /Length {len(glyph)} >>\nstream\n{glyph}\nendstream")
    body = "%PDF-1.4\n"
    table = "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    key = "ab" * 32
    lock = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R {lock if encrypted else ''} >>"
    return (
        f"{body}xref\n0 {len(objects) + 1}\n{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF".encode()
    )


def word():
    import docx

    document = docx.Document()
    document.add_heading("Travel policy")
    document.add_paragraph("Trains beat planes, naïvely.")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Oslo", "90"], strict=True):
        cell.text = text
    document.sections[0].header.paragraphs[0].text = "Draft of Acme"
    return saved(document)


def archive(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def links(**parts):
    """Relationships, each with its kind for an id."""
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    each = (
        f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{part}"/>' for kind, part in parts.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'


def word_of(body, numbering="", diagram="<none/>"):
    """A .docx of this XML."""
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    return archive(
        {
            "_rels/.rels": links(officeDocument="word/document.xml"),
            "word/_rels/document.xml.rels": links(numbering="numbering.xml", diagramData="diagram.xml"),
            "word/diagram.xml": diagram,
            "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
            "word/numbering.xml": f"<w:numbering {space}>{numbering}</w:numbering>",
        }
    )


def excel(cells, value=0):
    """`value` is what each formula is saved with."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("Sales")
        for place, content in cells.items():
            if str(content).startswith("="):
                sheet.write_formula(place, content, value=value)
            else:
                sheet.write(place, content)
    return file.getvalue()


def chart_sheet():
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Sales").write("A1", 90)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sales!$A$1:$A$1"})
        book.add_chartsheet("Bars").set_chart(chart)
    return file.getvalue()


def encrypted_xls():
    """Only Office's mark, and the two records with which such a workbook starts."""
    return b"\xd0\xcf\x11\xe0" + bytes(600) + b"\x09\x08\x10\0" + bytes(16) + b"\x2f\0\x36\0"


def open_spreadsheet(text, encrypted=False):
    """An .ods file of one cell. An encrypted one only says that it is."""
    cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    table = f'<table:table table:name="Sales"><table:table-row>{cell}</table:table-row></table:table>'
    lock = "<manifest:encryption-data></manifest:encryption-data>" if encrypted else ""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:file-entry>{lock}</manifest:file-entry>")
        archive.writestr("content.xml", f"<office:spreadsheet {OPEN_SPACES}>{table}</office:spreadsheet>")
    return file.getvalue()


def powerpoint(*titles):
    import pptx

    deck = pptx.Presentation()
    for title in titles:
        slide = deck.slides.add_slide(deck.slide_layouts[0])
        slide.shapes.title.text = title
        slide.notes_slide.notes_text_frame.text = "Speak slowly."
    return saved(deck)


def swelling_archive():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(201):
            member.write(bytes(1 << 20))
    return file.getvalue()
