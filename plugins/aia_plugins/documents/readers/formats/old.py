"""A function for each kind of document, from its bytes to its text. They run in a process of their own.

A `ValueError` ends the sentence "Cannot read NAME: ...".
"""

import csv
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from io import BytesIO, StringIO
from typing import Any
from xml.etree import ElementTree

_MOST_UNPACKED_MB = 200
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # which is also how Office wraps an encrypted file
_XLS_PASSWORD = rb"(?s)\x09\x08\x10\x00.{16}(\x86\0\0\0)?\x2f\0"  # the records BOF and then FilePass
_ODS_MANIFEST = "META-INF/manifest.xml"
_ENCRYPTED = "it is encrypted. Save a copy with no password"


def word(data: bytes) -> str:
    import mammoth
    from markdownify import markdownify

    archive = _archive(data)
    html = mammoth.convert_to_html(
        archive,
        style_map="comment-reference => sup",
        convert_image=mammoth.images.img_element(lambda image: {"src": ""}),
    )
    text = markdownify(
        html.value,
        heading_style="atx",
        bullets="-",
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
        sup_symbol="^",
    ).strip()
    if not re.sub(r"!\[\]\(\)|\s", "", text):
        raise ValueError("it has no text")
    if any("oMath" in each.message for each in html.messages):
        text += "\n\n[The document also has equations, which could not be read.]"
    if margins := "\n".join(dict.fromkeys(_headers_and_footers(archive))):
        text += f"\n\nHeaders and footers:\n{margins}"
    return text


def powerpoint(data: bytes) -> str:
    from pptx import Presentation

    slides = []
    for number, slide in enumerate(Presentation(_archive(data)).slides, 1):
        texts = list(_shape_texts(slide.shapes))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text:
            texts.append(f"Notes: {notes.text}")
        slides.append("\n".join([f"[Slide {number}]", *filter(str.strip, texts)]).replace("\v", "\n"))
    return "\n\n".join(slides)


def notebook(data: bytes) -> str:
    from aia import fenced

    book = json.loads(data)
    if not (isinstance(book, dict) and "cells" in book):
        raise ValueError("it is not a notebook of format 4")
    language = book.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = []
    for cell in book["cells"]:
        source = "".join(cell["source"])
        parts.append(fenced(source, language) if cell["cell_type"] == "code" else source)
        parts += [f"Output:\n{fenced(_output(output))}" for output in cell.get("outputs", ())]
    return "\n\n".join(parts)


def pdf(data: bytes) -> str:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise ValueError(_ENCRYPTED if "password" in str(error) else "it is a broken PDF") from None
    with document:
        pages = [page.get_textpage().get_text_bounded().strip() for page in document]
    if not any(pages):
        raise ValueError("it is a scan, with no text. Run OCR on it, or send it to a model that takes PDFs")
    text = "\n\n".join(
        f"[Page {n}]\n{page or '(No text: blank or a scan.)'}" for n, page in enumerate(pages, 1)
    )
    return text.replace("\r\n", "\n").replace("\x02", "-\n")  # how PDFium marks a hyphen at a line's end


def _archive(data: bytes) -> BytesIO:
    """An Office file, once it is known to be an archive of a sane size."""
    if data.startswith(_OLD_OFFICE):
        raise ValueError("it is encrypted, or in Office's old format. Save a new copy with no password")
    members = zipfile.ZipFile(BytesIO(data)).infolist()
    if any(member.flag_bits & 1 for member in members):
        raise ValueError(_ENCRYPTED)
    if sum(member.file_size for member in members) > _MOST_UNPACKED_MB << 20:
        raise ValueError(f"it unpacks to more than {_MOST_UNPACKED_MB} MB")
    return BytesIO(data)


def _headers_and_footers(file: BytesIO) -> Iterator[str]:
    """Their paragraphs, which mammoth passes over."""
    archive = zipfile.ZipFile(file)
    for name in archive.namelist():
        if re.fullmatch(r"word/(header|footer)\d*\.xml", name):
            for paragraph in ElementTree.fromstring(archive.read(name)).iterfind(".//{*}p"):
                if text := "".join(run.text or "" for run in paragraph.iterfind(".//{*}t")):
                    yield text


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip("\n")


def _cell(value: Any) -> object:
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel keeps, so that 3 is not 3.0
    return getattr(value, "value", value)  # an error, such as #DIV/0!


def _shape_texts(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_texts(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield _csv((cell.text for cell in row.cells) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from map(_plot_text, shape.chart.plots)


def _plot_text(plot: Any) -> str:
    rows = [[series.name, *map(_cell, series.values)] for series in plot.series]
    return _csv([["Chart", *plot.categories], *rows])


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    kinds = output.get("data", {})
    text = output.get("text") or kinds.get("text/markdown") or kinds.get("text/plain")
    return "".join(text or f"[{', '.join(kinds)}]")
