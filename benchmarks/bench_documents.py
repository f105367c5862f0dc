"""Reading documents, through to the request that holds their text.

CPU time includes the process that parses them. Memory is that of the larger of the two processes.
"""

import io
from functools import partial
from pathlib import Path

import docx
import pptx
import xlsxwriter

from . import Bench, Cost, Program
from .harness import peers

FILES = 40  # of each kind
COLUMNS = 10
SENTENCE = "The tenant shall keep the premises in good repair, and give notice of any damage within {} days. "
CONVERT_ALL = """
import pathlib, sys, markitdown
converter = markitdown.MarkItDown()
for path in pathlib.Path(sys.argv[1]).iterdir():
    print(converter.convert(path).text_content)
"""


def contract() -> bytes:
    """About five pages, with headings, lists and tables."""
    document = docx.Document()
    for section in range(10):
        document.add_heading(f"Section {section}", 1)
        for number in range(4):
            paragraph = document.add_paragraph(SENTENCE.format(number), "List Number" if number % 2 else None)
            paragraph.add_run("Note this. ").bold = True
            paragraph.add_run(SENTENCE.format(section))
        for row in document.add_table(4, 3).rows:
            for number, cell in enumerate(row.cells):
                cell.text = f"Item {number}"
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def deck() -> bytes:
    presentation = pptx.Presentation()
    for number in range(15):
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text = f"Step {number}"
        slide.placeholders[1].text = "\n".join(map(SENTENCE.format, range(4)))
        slide.notes_slide.notes_text_frame.text = SENTENCE.format(number)
    file = io.BytesIO()
    presentation.save(file)
    return file.getvalue()


def workbook(path: Path, cells: int) -> Path:
    with xlsxwriter.Workbook(path) as book:
        formats = [book.add_format({"num_format": code}) for code in ("General", "0.00", "0%", "00000")]
        sheet = book.add_worksheet()
        for row in range(cells // COLUMNS):
            sheet.write_string(row, 0, f"part{row}")
            for column in range(1, COLUMNS):
                sheet.write_number(row, column, row * column % 997, formats[column % len(formats)])
    return path


def read(aia: Program, path: Path) -> Cost:
    # A model that no catalogue lists has no limit on its context.
    return aia.run("-m", "openai/unlisted", "--no-save", "sum this up", path, expect="Hello", timeout=300)


def bench_word_and_powerpoint(bench: Bench) -> None:
    folder = bench.folder()
    for suffix, data in {"docx": contract(), "pptx": deck()}.items():
        for number in range(FILES):
            (folder / f"{number}.{suffix}").write_bytes(data)
    aia = bench.aia(bench.serve("Hello"))
    markitdown = Program(peers.markitdown(), bench.folder(), {})
    ours, theirs = bench.medians(
        partial(read, aia, folder),
        partial(markitdown.run, "-c", CONVERT_ALL, folder, expect="tenant"),
        rounds=1,
    )
    bench.ratio(
        f"{2 * FILES} Word and PowerPoint files, CPU", ours.cpu, theirs.cpu, of="markitdown", goal=0.2
    )


def bench_workbooks(bench: Bench) -> None:
    aia = bench.aia(bench.serve("Hello"), AIA_LIMITS__COMMAND_SECONDS="240")  # in case the machine is busy
    books = [workbook(bench.folder() / "stock.xlsx", cells) for cells in (200_000, 2_000_000)]
    aia.run("--version")
    small, large = bench.medians(*(partial(read, aia, book) for book in books), rounds=1, warm_up=False)
    bench.limit("Workbook of 200,000 cells, memory", small.memory, goal=150, unit="MB")
    bench.ratio("Workbook of 2,000,000 cells, CPU", large.cpu, small.cpu, of="200,000", goal=10)
    bench.ratio(
        "Workbook of 2,000,000 cells, memory", large.memory, small.memory, of="200,000", goal=10, unit="MB"
    )
