"""A PDF's words come apart, struck out and in order, as its page shows them."""

import pytest

pytestmark = pytest.mark.usefixtures("warm_readers")

# The font H draws A to Z as Hebrew's first letters, a to c as Arabic's, d as two at once, and z as x.
# It names its 7 a space.
MEANINGS = "<41> <5A> <05D0> <61> <63> <0644>"
OTHERS = "<64> <06440645> <7A> <0078> <37> <0020>"
CMAP = f"1 begincodespacerange <00> <FF> endcodespacerange 2 beginbfrange {MEANINGS} endbfrange "
CMAP += f"3 beginbfchar {OTHERS} endbfchar"
TALL = (
    "/FontDescriptor << /FontName /Tall /Flags 32 /Ascent 3100 /Descent -2400 /FontBBox [0 -2400 999 3100] >>"
)


def stream(content, keys=""):
    return f"<< {keys} /Length {len(content)} >>\nstream\n{content}\nendstream"


def page(content, group="", annotation=""):
    """It has the fonts F, H and T, which claims to be very tall, and the group G, which is moved up."""
    font = "/Type /Font /Subtype /Type1 /BaseFont"
    fonts = (
        f"/F << {font} /Helvetica >> /H << {font} /Courier /ToUnicode 5 0 R >> /T << {font} /Tall {TALL} >>"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Annots [{annotation}] "
        f"/Resources << /Font << {fonts} >> /XObject << /G 6 0 R >> >> >>",
        stream(content),
        stream(CMAP),
        stream(group, "/Subtype /Form /BBox [0 0 612 792] /Matrix [1 0 0 1 0 100]"),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


def text(words, x=100, y=500, font="F 10"):
    return f"BT /{font} Tf {x} {y} Td ({words}) Tj ET "


@pytest.fixture
def lines(pdf_text):
    def read(*arguments, **keywords):
        return pdf_text(page(*arguments, **keywords)).split("\n")[1:]

    return read


def test_marks_that_only_spacing_parts_stay_in_their_columns(lines):
    header = text("Read") + text("Write", x=160)
    top, row = lines(f"{header} BT /F 10 Tf 53.3 Tc 100 486 Td (XX) Tj ET")
    assert [row.index("X"), row.rindex("X")] == [top.index("Read"), top.index("Write")]


def test_a_gap_within_a_string_parts_its_words(lines):
    assert lines("BT /F 10 Tf 100 500 Td (is) Tj 2.5 Tc ( ) Tj (af) Tj 0 Tc [250 (ee)] TJ ET") == ["is a fee"]


def test_a_word_that_is_spread_out_stays_whole(lines):
    assert lines("BT /F 10 Tf 2.5 Tc 100 500 Td (TERMS) Tj ET") == ["TERMS"]


def test_the_lines_of_a_font_that_claims_to_be_tall_stay_apart(lines):
    assert lines(text("the end", font="T 10") + text("Next", y=488, font="T 10")) == ["the end", "Next"]


def test_a_footnotes_mark_does_not_join_its_first_figure(lines):
    assert lines("BT /F 6 Tf 100 500 Td 4 Ts (1) Tj /F 10 Tf 0 Ts (2019 prices) Tj ET") == ["¹2019 prices"]


def test_a_negative_size_does_not_turn_the_page_over(lines):
    drawn = "BT /F -10 Tf -1 0 0 -1 100 {} Tm ({}) Tj ET "
    assert lines(drawn.format(500, "First") + drawn.format(480, "Second")) == ["First", "Second"]


FEE = text("pay ten now", font="F 10")  # "ten" runs from 118.9 to 132.8
STRIKE = "119 503 m 133 503 l S"


@pytest.mark.parametrize(
    "drawn",
    [
        {"content": f"{FEE} /G Do", "group": "119 403 m 133 403 l S"},
        {"content": f"{FEE} 119 502.7 14 .6 re 50 50 99 .6 re 50 90 99 .6 re f"},
        {"content": f"{FEE} 1.5 w {STRIKE}"},
        {"content": f"0 1 -1 0 600 0 cm {FEE} {STRIKE}"},
        {"content": FEE, "annotation": "<< /Subtype /StrikeOut /Rect [119 497 133 510] >>"},
    ],
    ids=["in a group", "in one path with others", "thick", "on a turned page", "as a comment"],
)
def test_a_strike_is_marked_in_its_place(lines, drawn):
    assert lines(**drawn) == ["pay ~~ten~~ now"]


def test_a_strike_may_take_in_a_wide_space(lines):
    assert lines(text("1 22 3", font="H 10") + "112 502.5 18 .5 re f") == ["1 ~~22~~ 3"]


@pytest.mark.parametrize("drawn", ["119 504 m 123 502.5 129 502.5 133 504 c .1 w S", "50 503 m 300 503 l S"])
def test_a_curve_or_a_charts_line_strikes_nothing(lines, drawn):
    assert lines(FEE + drawn) == ["pay ten now"]


def test_shading_strikes_nothing(lines):
    shading = " ".join(f"119 {500 + n / 2} 14 .2 re f" for n in range(14))
    assert lines(FEE + shading) == ["pay ten now"]


def test_a_box_that_is_filled_in_is_not_empty(lines):
    boxes = "88 499 9 9 re S 88 479 9 9 re f 88 479 9 9 re S"
    assert [line.split() for line in lines(text("Yes") + text("No", y=480) + boxes)] == [
        ["☐", "Yes"],
        ["■", "No"],
    ]


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        ("FED zz 12 CBA", "אבג xx 12 דהו"),
        ("FED -4.5% CBA", "אבג -4.5% דהו"),
        ("FED 1 250 000 CBA", "אבג 1 250 000 דהו"),
        ("11:CBA", "אבג:11"),
        (r"FED \(4\)\(B\)15 CBA", "אבג 15(ב)(4) דהו"),
        (r"FED \)4\(\)B\(15 CBA", "אבג 15(ב)(4) דהו"),
        ("zzzz FED 12 CBA zzzz.", "xxxx אבג 12 דהו xxxx."),
        ("cdc", "نلمن"),
    ],
)
def test_a_line_in_two_directions_comes_as_it_is_read(lines, seen, read):
    assert lines(text(seen, font="H 10")) == [read]


def test_a_table_of_many_figures_runs_from_the_right_as_its_words_do(lines):
    row = text("222222") + text("111111", x=200) + text("CBA", x=300, font="H 10")
    assert lines(row)[0].split() == ["אבג", "111111", "222222"]


def test_a_header_that_is_drawn_last_stands_above_its_table(lines):
    def prose(x, y):
        return "".join(text("A line of prose that is long enough", x, y - 12 * n) for n in range(3))

    def row(y, *cells):
        return "".join(text(cell, 100 + 90 * n, y) for n, cell in enumerate(cells))

    columns = prose(100, 700) + prose(320, 700)
    read = lines(columns + row(488, "Oslo", "11", "12") + prose(100, 440) + row(500, "City", "In", "Out"))
    assert [line.split() for line in read[6:8]] == [["City", "In", "Out"], ["Oslo", "11", "12"]]


def column(*lines, x, y):
    return "".join(text(line, x, y - 12 * number) for number, line in enumerate(lines))


def prose(word, count=3):
    return [f"{word} words of a paragraph run on, line {number}" for number in range(count)]


def test_tables_in_two_columns_of_a_page_each_stay_whole(lines):
    left = text("Shop", 50, 700) + text("1.5%", 150, 700) + column(*prose("left"), x=50, y=640)
    right = text("Cafe", 320, 700) + text("2%", 420, 700) + text("Bakery", 320, 688) + text("3%", 420, 688)
    read = lines(left + right + column(*prose("right"), x=320, y=640))
    words = [" ".join(line.split()) for line in read]
    assert words == ["Shop 1.5%", *prose("left"), "Cafe 2%", "Bakery 3%", *prose("right")]


def test_a_value_stays_in_the_row_of_its_long_label(lines):
    first, *rest = lines(column(*prose("label"), x=50, y=700) + text("4,330", 400, 700))
    assert (first.split()[0], first.split()[-1], len(rest)) == ("label", "4,330", 2)


def test_a_long_cell_stays_between_the_others_of_its_row(lines):
    row = text("Validity", 50, 700) + column(*prose("long", 8), x=120, y=700)
    first, second, *_ = lines(row + column("Items", "Schedule", x=400, y=700))
    assert first.split() == ["Validity", *prose("long")[0].split(), "Items"]
    assert second.index("Schedule") == first.index("Items")


def test_a_figure_that_is_drawn_in_two_passes_has_its_point_in_place(lines):
    digits = "BT /F 10 Tf 100 500 Td [(7) -278 (6)] TJ ET "
    assert lines(digits + text(".", x=105.56)) == ["7.6"]


def test_text_that_runs_under_the_next_cell_is_not_woven_into_it(lines):
    read = " ".join(lines(text("A long name") + text("125", x=131)))
    assert ("A long name" in read, "125" in read) == (True, True)


def test_a_digit_that_its_font_names_a_space_is_marked(lines):
    assert lines(text("1 170", font="H 10")) == ["1 1\ufffd0"]


def test_a_list_within_a_list_is_indented(lines):
    drawn = text("1. Fees", 100, 500) + text("1. Rent", 125, 488) + text("2. Notice", 100, 476)
    assert lines(drawn) == ["1. Fees", "    1. Rent", "2. Notice"]


def test_a_boxs_words_stay_under_its_heading(lines):
    left = text("Partners", 50, 700) + text("None", 50, 660)
    top, first, *_ = lines(left + text("Customers", 320, 700) + column(*prose("box", 4), x=320, y=660))
    assert first.index("box") == top.index("Customers")


def test_a_row_does_not_join_a_line_of_the_column_beside_it(lines):
    upper, lower = column(*prose("upper"), x=50, y=700), column(*prose("lower"), x=50, y=560)
    row = text("Bright light", 400, 600) + text("3", 500, 600)
    read = lines(upper + text("Light source", 50, 600) + text("in lux", 200, 600) + lower + row)
    assert ["Bright", "light", "3"] in map(str.split, read)


@pytest.mark.parametrize(("letters", "is_marked"), [(12, True), (2, False)])
def test_words_that_are_drawn_as_outlines_are_marked(lines, letters, is_marked):
    curves = "".join(f"{n} {n} {n + 3} 30 {n + 2} {n % 2 * 20} c " for n in range(8))
    shapes = "".join(f"q 1 0 0 1 {100 + 20 * n} 300 cm 0 0 m {curves} f Q " for n in range(letters))
    assert ("may be words" in lines(text("Datasheet") + shapes)[-1]) == is_marked
