import datetime
from pathlib import Path

import pytest
import xlsxwriter
from openpyxl import Workbook, load_workbook
from openpyxl.comments import Comment

from support.batches import json_lines

pytestmark = pytest.mark.usefixtures("warm_readers")

TICKETS = [
    ["Tickets of May"],
    [],
    ["id", "text", "day"],
    [1, "jams", datetime.date(2024, 5, 1)],
    [2.5, "007"],
]


def save(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")


def cells():
    return [[cell.value for cell in row] for row in load_workbook("out.xlsx").active]


def test_a_workbook_goes_in_and_comes_back_with_its_types(chat):
    save(May=TICKETS)
    chat.model.reply("=1+1", "a\x1bb")
    assert chat.command("Sort this.", "--each", "t.xlsx", "-o", "out.xlsx").returncode == 0
    assert chat.requests[0].messages[0].text == "Sort this.\n\nid: 1\ntext: jams\nday: 2024-05-01"
    assert [row[:5] for row in cells()] == [
        ["index", "id", "text", "day", "answer"],
        [0, 1, "jams", datetime.datetime(2024, 5, 1), "=1+1"],
        [1, 2.5, "007", None, "a_x001B_b"],
    ]
    assert load_workbook("out.xlsx").active["E2"].data_type == "s"


def test_a_workbook_of_results_is_taken_up_unless_it_was_edited(chat):
    save(May=TICKETS)
    words = ["Sort this.", "--each", "t.xlsx", "-o", "out.xlsx", "--limit"]
    for limit in "12":
        chat.command(*words, limit)
    assert (len(chat.requests), len(cells())) == (2, 3)
    Path("out.xlsx").write_bytes(Path("t.xlsx").read_bytes())
    assert "has been edited" in chat.command(*words, "2").stderr


def test_text_that_is_too_long_for_a_cell_is_not_cut(chat):
    save(May=TICKETS)
    chat.model.default = "long " * 8000 + "end"
    assert "too long for a cell" in chat.command("Sort this.", "--each", "t.xlsx", "-o", "out.xlsx").stderr
    assert cells()[1][4] + cells()[1][-1] == chat.model.default


def test_one_of_several_sheets_must_be_named(chat):
    save(May=TICKETS, June=[["id", "text"], [3, "slow"]])
    assert "--sheet NAME. It has: May, June." in chat.command("Sort this.", "--each", "t.xlsx").stderr
    result = chat.command("Sort this.", "--each", "t.xlsx", "--sheet", "june")
    assert [line["input"] for line in json_lines(result.stdout)] == [{"id": "3", "text": "slow"}]


def test_a_sheet_of_notes_is_passed_over_and_named(chat):
    save(About=[["Exported by Ann"]], May=TICKETS)
    assert "reading the sheet May, and not About" in chat.command("Sort this.", "--each", "t.xlsx").stderr
    assert len(chat.requests) == 2


@pytest.mark.parametrize(
    ("answer", "said"), [(4, "100.0%"), ("=2*2", "formula in B2 was saved with no value")]
)
def test_questions_may_be_a_workbook(chat, answer, said):
    save(Quiz=[["Question", "Answer"], ["Double 2.", answer]])
    chat.model.default = "Answer: 4"
    result = chat.command("--eval", "t.xlsx")
    assert said in result.stdout + result.stderr


def test_empty_sheets_are_no_rivals(chat):
    save(Sheet1=[], May=TICKETS, Sheet3=[])
    assert (chat.command("Sort this.", "--each", "t.xlsx").returncode, len(chat.requests)) == (0, 2)
    save(Sheet1=[])
    assert "has no rows" in chat.command("Sort this.", "--each", "t.xlsx").stderr


def test_a_hidden_column_is_not_sent_unannounced(chat):
    book = Workbook()
    book.active.append(["name", "salary"])
    book.active.append(["Ann", 90])
    book.active.column_dimensions["B"].hidden = True
    book.save("t.xlsx")
    assert "its 1 hidden column will be read too" in chat.command("Sort this.", "--each", "t.xlsx").stderr


def test_a_legend_beside_the_table_is_not_sent_as_part_of_its_rows(chat):
    save(May=[["id", "text", None, "rating", "meaning"], [1, "jams", None, 1, "best"], [2, "fine"]])
    refusal = chat.command("Sort this.", "--each", "t.xlsx").stderr
    assert ("a second table seems to start at 'rating'" in refusal, chat.requests) == (True, [])
    assert chat.command("Sort <%= text %>", "--each", "t.xlsx").returncode == 0


def test_a_sheet_is_chosen_without_the_space_that_ends_its_name(chat):
    save(**{"May ": [["id", "text"], [1, "jams"]], "June": [["id", "text"], [2, "fine"]]})
    [result] = json_lines(chat.command("Sort this.", "--each", "t.xlsx", "--sheet", "may").stdout)
    assert result["input"]["text"] == "jams"


def test_a_pivots_filters_are_not_taken_for_its_header(chat):
    save(May=[["Status", "Active"], ["Type", "Laptop"], [], ["Team", "Count"], ["Sales", 5], ["IT", 3]])
    refusal = chat.command("Sort this.", "--each", "t.xlsx").stderr
    assert ("another table seems to start at 'Team'" in refusal, chat.requests) == (True, [])
    named = chat.command("Sort <%= Team %>", "--each", "t.xlsx").stdout
    assert [result["input"]["Team"] for result in json_lines(named)] == ["Sales", "IT"]


def test_groups_of_rows_with_empty_rows_between_are_one_table(chat):
    save(May=[["Team", "Count"], ["Sales", 5], [], ["IT", 3], ["Law", 1], [], ["Team", "Count"], ["Art", 2]])
    assert len(chat.command("Sort this.", "--each", "t.xlsx").stdout.splitlines()) == 4


def test_an_empty_column_within_one_table_is_passed_over(chat):
    save(May=[["id", None, "note"], [1, None, "old"], [2], [3, None, "new"], [4]])
    assert chat.command("Sort this.", "--each", "t.xlsx").returncode == 0


def test_another_sheets_rows_do_not_replace_an_output(chat):
    save(May=TICKETS, June=[["id", "text"], [3, "slow"]])
    words = ["Sort this.", "--each", "t.xlsx", "-o", "out.csv", "--sheet"]
    chat.command(*words, "May")
    before = Path("out.csv").read_bytes()
    assert "from another file or sheet" in chat.command(*words, "June").stderr
    assert (Path("out.csv").read_bytes(), len(chat.requests)) == (before, 2)


def test_a_renamed_workbook_with_more_rows_goes_on_in_the_same_output(chat):
    save(May=TICKETS)
    chat.command("Sort this.", "--each", "t.xlsx", "-o", "out.xlsx")
    save(Spring=[*TICKETS, [3, "slow"]])
    Path("t.xlsx").rename("u.xlsx")
    assert chat.command("Sort this.", "--each", "u.xlsx", "-o", "out.xlsx").returncode == 0
    assert (len(chat.requests), len(cells())) == (3, 4)


REPORT = [["Made by", "Sales"], ["Week", 12], [], ["shop", 10, 20], ["Oslo", 3, 4]]


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_the_header_can_be_named_by_its_row(chat, name):
    save(May=REPORT)
    Path("t.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in REPORT))
    words = ["Sort this.", "--each", name]
    assert "--header N" in chat.command(*words).stderr
    assert "3 is empty" in chat.command(*words, "--header", "3").stderr
    result = chat.command(*words, "--header", "4")
    assert [line["input"] for line in json_lines(result.stdout)] == [{"shop": "Oslo", "10": "3", "20": "4"}]


def test_comments_reach_the_model_in_a_column_of_their_own(chat):
    save(May=TICKETS)
    book = load_workbook("t.xlsx")
    book.active["A3"].comment = Comment("From the till", "")
    book.active["B4"].comment = Comment("Refunded", "")
    book.save("t.xlsx")
    result = chat.command("Sort this.", "--each", "t.xlsx")
    assert result.returncode == 0, result.stderr
    first, second = (line["input"] for line in json_lines(result.stdout))
    assert first["text"] == "jams"
    assert first["cell comments"] == "id: [Comment: From the till] text: [Comment: Refunded]"
    assert second["cell comments"] == "id: [Comment: From the till]"


def test_a_first_comment_costs_only_its_own_row(chat):
    save(May=TICKETS)
    words = ["Sort this.", "--each", "t.xlsx", "-o", "out.xlsx"]
    chat.command(*words)
    book = load_workbook("t.xlsx")
    book.active["B4"].comment = Comment("Refunded", "")
    book.save("t.xlsx")
    assert chat.command(*words).returncode == 0
    assert (len(chat.requests), len(cells())) == (3, 3)


@pytest.mark.parametrize("message", ["Sort this.", "Sort <%= customer %>."])
@pytest.mark.parametrize("length", [2, 300])
def test_a_second_table_under_a_title_stops_the_run(chat, message, length):
    first = [["Customer", "Owes"], *([f"Shop {number}", 100] for number in range(length))]
    save(May=[*first, [], ["Owed by us"], ["Supplier", "Payable"], ["Mill", 500]])
    assert "another table seems to start at 'Supplier'" in chat.command(message, "--each", "t.xlsx").stderr
    assert not chat.requests


def test_a_point_that_may_group_thousands_makes_no_number(chat, write):
    write("t.csv", "part;count;weight\nbolt;950;1.250\nnut;1.200;0.125\n")
    chat.command("Sort this.", "--each", "t.csv", "-o", "out.xlsx")
    assert [row[2:4] for row in cells()[1:]] == [["950", 1.25], ["1.200", 0.125]]


def test_a_time_past_midnight_has_no_date(chat):
    book = Workbook()
    for row in [["shift", "ends"], ["late", 1], ["night", 1.25]]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "h:mm"
    book.save("t.xlsx")
    result = chat.command("Sort this.", "--each", "t.xlsx")
    assert [line["input"]["ends"] for line in json_lines(result.stdout)] == ["00:00", "06:00"]


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (-1200.5, '"$"0.00'),
        (9.9, '0.00" €"'),
        (datetime.datetime(2024, 5, 1, 9, 30), "yyyy-mm-dd hh:mm:ss"),
        (datetime.time(9, 30), "hh:mm:ss"),
        (datetime.time(9, 30), "hh:mm"),
    ],
)
def test_money_and_times_come_back_as_they_were(chat, value, code):
    book = Workbook()
    book.active.append(["name", "value"])
    book.active.append(["first", value])
    book.active["B2"].number_format = code
    book.save("t.xlsx")
    chat.command("Sort this.", "--each", "t.xlsx", "-o", "out.xlsx")
    cell = load_workbook("out.xlsx").active["C2"]
    assert (cell.value, cell.number_format) == (value, code)


def test_a_first_row_whose_label_comes_again_is_no_header(chat):
    save(May=[["Great product", "positive"], ["Broke", "negative"], ["Love it", "positive"]])
    assert "'positive', which looks like data" in chat.command("Sort this.", "--each", "t.xlsx").stderr
    assert not chat.requests


def test_a_tag_finds_a_column_whose_name_has_brackets(chat):
    save(May=[["Shop", "Revenue (USD)"], ["Oslo", 5]])
    chat.command("Judge <%= revenue_usd %>.", "--each", "t.xlsx")
    assert chat.requests[0].messages[0].text == "Judge 5."


def test_a_row_of_units_is_not_run_as_data(chat):
    save(May=[["part", "weight"], [None, "kg"], ["bolt", 2], ["nut", 1]])
    words = ["Sort this.", "--each", "t.xlsx"]
    assert "'kg' looks like the header" in chat.command(*words).stderr
    assert not chat.requests
    assert len(json_lines(chat.command(*words, "--header", "1").stdout)) == 3


@pytest.mark.parametrize(
    ("value", "number_format", "answer", "grade"),
    [
        (1 / 3, "0.00", "0.33", "right"),
        (1 / 3, "0.00", "0.333333333333333", "right"),
        (1 / 3, "0.00", "0.3", "wrong"),
        (2 / 3, "0.00", "2/3", "right"),
        (4 / 3, "# ?/?", "1 1/3", "right"),
        (4 / 3, "# ?/?", "1 1/4", "wrong"),
        (0.49, "# ?/8", "4/8", "right"),
        (10 / 3, "General", "10/3", "right"),
        (10 / 3, "General", "3.333333", "right"),
        (0.75, "0", "0.8", "right"),
        (0.75, "0", "0.6", "wrong"),
        (datetime.datetime(2023, 3, 15, 14, 32, 5), "mm-dd-yy", "March 15, 2023", "right"),
        (datetime.datetime(2023, 3, 15, 14, 32, 5), "h:mm", "2:32 pm", "right"),
        (datetime.datetime(2023, 3, 15, 14, 32, 5), "h:mm", "March 15, 2023", "wrong"),
        (1 / 3, "0%", "33.3%", "right"),
        (1 / 3, "0%", "0.333", "right"),
        (1 / 3, "0%", "34%", "wrong"),
        (datetime.time(0, 1, 30), "mm:ss", "01:30", "right"),
        (datetime.timedelta(hours=36), "[h]:mm", "36:00", "right"),
        (datetime.date(2024, 3, 1), "mmmm\\ yyyy", "March 2024", "right"),
        (datetime.date(2024, 3, 5), "[$-409]m/d/yyyy;@", "3/5/2024", "right"),
        (datetime.date(2024, 3, 5), "dd/mm/yyyy", "03/05/2024", "unread"),
        (datetime.date(2024, 3, 25), "mm-dd-yy", "Monday, March 25, 2024", "right"),
        (2 / 3, "0%", "67%", "right"),
        (1234.5, "#,##0", "1,235", "right"),
        (1.005, '"$"0.00', "$1.01", "right"),
        (1 / 3, "General", "0.33", "wrong"),
        (datetime.time(13, 5), "h:mm AM/PM", "1:05 PM", "right"),
        (datetime.time(13, 5), "h:mm AM/PM", "1:05 a.m.", "wrong"),
        (datetime.date(2024, 3, 1), "mm-dd-yy", "**March 1st, 2024**.", "right"),
        (datetime.date(2024, 3, 1), "mm-dd-yy", "3/1/2024", "unread"),
        (datetime.date(2024, 3, 1), "mm-dd-yy", "4/1/2024", "wrong"),
        (datetime.date(2024, 3, 1), "mm-dd-yy", "March 1, 2024 or March 2, 2024", "unread"),
        (datetime.date(2024, 3, 21), "mm-dd-yy", "3/21/2024", "right"),
        (datetime.datetime(2024, 3, 1, 9, 30), "m/d/yy h:mm", "1 March 2024 at 9:30 am", "right"),
        (datetime.datetime(2024, 3, 1, 9, 30), "m/d/yy h:mm", "1 March 2024", "wrong"),
    ],
)
def test_a_target_stands_for_what_its_cell_shows(chat, value, number_format, answer, grade):
    book = Workbook()
    book.active.append(["question", "answer"])
    book.active.append(["What is it?", value])
    book.active["B2"].number_format = number_format
    book.save("t.xlsx")
    chat.model.default = f"Answer: {answer}"
    assert json_lines(chat.command("--eval", "t.xlsx", "--json").stdout)[0][grade] == 1


def test_a_long_id_keeps_its_digits_and_each_column_a_name_of_its_own(chat, write):
    write("t.jsonl", '{"id": 1346889436626259969, "answer": "a", "input.answer": "b"}\n')
    chat.command("Sort this.", "--each", "t.jsonl", "-o", "out.xlsx")
    assert [row[1:4] for row in cells()] == [
        ["id", "input.input.answer", "input.answer"],
        ["1346889436626259969", "a", "b"],
    ]


def test_a_note_beside_the_first_row_does_not_make_it_the_header(chat):
    save(May=[["Feedback"], ["App crashes", "see Bo"], ["Slow"], ["Fine"]])
    assert "'Feedback' could be a title" in chat.command("Sort this.", "--each", "t.xlsx").stderr
    assert chat.requests == []


def save_formatted(*cells):
    book = Workbook()
    book.active.append(["name", "value"])
    for value, code in cells:
        book.active.append(["item", value])
        book.active.cell(book.active.max_row, 2).number_format = code
    book.save("t.xlsx")


def test_every_figure_comes_back_with_its_value_and_format(chat):
    figures = [(250 / 3, "General"), (-125 / 3, '"$"#,##0.00'), (7, '0"%"'), (1.125, "General")]
    figures += [(2134, "00000"), (1e-7, "General"), (5, '0.0" kg"'), (True, "General")]
    figures += [(datetime.timedelta(hours=26, minutes=30), "[h]:mm:ss"), (1.75, "h:mm")]
    figures += [("2124235", "General"), (datetime.date(2024, 3, 1), "mmm-yy")]
    figures += [(datetime.time(0, 1, 1, 344000), "mm:ss.0")]
    save_formatted(*figures)
    chat.command("Sort this.", "--each", "t.xlsx", "-o", "out.xlsx")
    given, written = load_workbook("t.xlsx").active["B"], load_workbook("out.xlsx").active["C"]
    assert [(cell.value, cell.number_format) for cell in written] == [
        (cell.value, cell.number_format) for cell in given
    ]


def test_a_column_of_figures_is_never_part_text_and_part_numbers(chat, write):
    write("t.csv", 'net,gross,zip\n83.33333333333333,"1,200.50",02134\n1e-05,200.50,94105\n')
    chat.command("Sort this.", "--each", "t.csv", "-o", "out.xlsx")
    assert [row[1:4] for row in cells()[1:]] == [
        [83.33333333333333, "1,200.50", "02134"],
        [1e-05, "200.50", "94105"],
    ]


def test_a_merged_amount_is_sent_with_each_row_and_summed_once(chat):
    book = Workbook()
    for row in [["order", "item", "total"], ["A-1", "bolt", 100], [None, "nut"], ["A-2", "pin", 5]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("C2:C3")
    book.save("t.xlsx")
    for output in ("out.xlsx", "out.csv"):
        chat.command("Sort this.", "--each", "t.xlsx", "-o", output)
    assert any("item: nut\ntotal: 100" in request.messages[0].text for request in chat.requests)
    assert [row[1:4] for row in cells()[1:]] == [
        ["A-1", "bolt", 100],
        ["A-1", "nut", "[merged: 100]"],
        ["A-2", "pin", 5],
    ]
    assert "1,A-1,nut,[merged: 100]," in Path("out.csv").read_text()


@pytest.mark.parametrize(("result", "status"), [(0, 1), (6, 0)])
def test_a_zero_that_stands_in_for_a_formulas_result_is_not_sent(chat, result, status):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["item", "price", "double"])
        sheet.write_row(1, 0, ["bolt", 3])
        sheet.write_formula("C2", "=2*B2", None, result)
    done = chat.command("Sort this.", "--each", "t.xlsx")
    assert (done.returncode, "C2 was saved with no value" in done.stderr) == (status, bool(status))


STAFF = [["name", "email", "wage"], ["Ann", "ann@example.com", 10], ["Bo", "bo@example.com", 12]]


@pytest.mark.parametrize(
    "below",
    [
        [[], ["Employee:", "Ann"], ["day", "hours", "pay"], ["Mon", 8, 80], ["Tue", 4, 40]],
        [[], ["vendor", "contact", "city"], ["Acme", "Joe", "Rome"], ["Bolt", "Sue", "Oslo"]],
        [[], ["Ann", 8, "paid"], ["Bo", 4, "due"]],
        [["email", "wage", "name"], ["cy@example.com", 9, "Cy"]],
    ],
    ids=["under fields", "all words", "no header", "names in another order"],
)
def test_rows_of_another_table_are_not_run_under_these_names(chat, below):
    save(May=[*STAFF, *below])
    assert "another table seems to start" in chat.command("Sort this.", "--each", "t.xlsx").stderr


def test_lines_of_totals_are_no_other_table(chat):
    save(
        May=[
            ["day", "item", "cost"],
            ["2024-05-01", "nut", 1],
            ["2024-05-02", "pin", 2],
            [],
            ["Tax", None, 1],
            ["Total", None, 4],
        ]
    )
    assert len(json_lines(chat.command("Sort this.", "--each", "t.xlsx").stdout)) == 4


def test_a_negative_time_keeps_its_sign(chat):
    save_formatted((-0.0625, "h:mm"), (-0.0625, "hh:mm;[Red]-hh:mm"), (0.0625, "h:mm"))
    lines = json_lines(chat.command("Sort this.", "--each", "t.xlsx").stdout)
    assert [line["input"]["value"] for line in lines] == ["-1:30:00", "-1:30:00", "01:30"]


def test_a_linked_target_stands_for_its_words(chat):
    book = Workbook()
    book.active.append(["question", "answer"])
    book.active.append(["Capital?", "Paris"])
    book.active["B2"].hyperlink = "https://example.com/wiki"
    book.save("t.xlsx")
    chat.model.default = "Answer: Paris"
    assert "100.0%" in chat.command("--eval", "t.xlsx").stdout


def test_a_row_that_is_merged_over_several_is_run_once(chat):
    book = Workbook()
    for row in [["case", "steps"], ["T-1", "log in"], [], ["T-2", "log out"]]:
        book.active.append(row)
    for cells in ("A2:A3", "B2:B3"):
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    chat.command("Sort this.", "--each", "t.xlsx")
    assert len(chat.requests) == 2
