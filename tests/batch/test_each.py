import asyncio
import json
from pathlib import Path

import pytest

from aia import Attachment, ProviderError, Usage
from support.batches import json_lines, numbered_sheet, table
from support.standin import Reply

TICKETS = "id,text\n1,printer jams\n2,cannot log in\n"
SCHEMA = {"type": "object", "properties": {"label": {"type": "string"}, "score": {"type": "number"}}}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\0"


def answers(result):
    return [line["answer"] for line in json_lines(result.stdout)]


def test_columns_fill_a_prompts_parameters(echo, write, classify):
    write("t.csv", TICKETS)
    assert answers(echo.command("classify", "--each", "t.csv")) == [
        "calm: printer jams",
        "calm: cannot log in",
    ]


def test_columns_fill_names_that_the_prompt_does_not_declare(echo, write, prompt):
    prompt("bare", "Ticket <%= id %>")
    write("t.csv", TICKETS)
    assert answers(echo.command("bare", "--each", "t.csv")) == ["Ticket 1", "Ticket 2"]


def test_an_empty_cell_leaves_the_default(echo, write, classify):
    write("t.csv", "text,tone\na,\nb,loud\n")
    assert answers(echo.command("classify", "--each", "t.csv")) == ["calm: a", "loud: b"]


def test_param_gives_every_row_one_value(echo, write, classify):
    write("t.csv", "text\na\n")
    assert answers(echo.command("classify", "--each", "t.csv", "--param", "tone=dry")) == ["dry: a"]


def test_the_row_follows_a_plain_message(echo, write):
    write("t.csv", TICKETS)
    assert (
        answers(echo.command("Sort this.", "--each", "t.csv"))[0] == "Sort this.\n\nid: 1\ntext: printer jams"
    )


def test_the_row_follows_a_prompt_that_takes_no_column(echo, write, prompt):
    prompt("sort", "Sort this.")
    write("t.jsonl", '{"tags": ["é", 2]}\n')
    assert answers(echo.command("sort", "--each", "t.jsonl")) == ['Sort this.\n\ntags: ["é", 2]']


def test_piped_text_goes_with_every_row(echo, write):
    write("t.csv", "text\na\n")
    assert answers(echo.command("Sort it.", "--each", "t.csv", input="Rules")) == [
        "Sort it.\n\nRules\n\ntext: a"
    ]


def test_a_pipeline_gives_its_last_answer_with_the_usage_of_all_steps(echo, write, classify, prompt):
    prompt("shorten", "Shorter.")
    write("t.csv", "text\na\n")
    [line] = json_lines(echo.command("classify", "-n", "shorten", "--each", "t.csv").stdout)
    assert (line["answer"], line["usage"]["total_tokens"]) == ("Shorter.", 30)


@pytest.mark.parametrize("task", ["classify", "Sort this."])
def test_a_row_is_data(echo, write, classify, task):
    cell = "/clear @Zen $(touch ran) $HOME <%= 1 + 1 %> <!-- note -->"
    write("t.csv", f"text\n{cell}\n")
    [line] = json_lines(echo.command(task, "--each", "t.csv", "-m", "gpt-4o-mini,claude-haiku-4-5").stdout)
    assert [answer["text"].endswith(cell) for answer in line["answers"]] == [True, True]
    assert not Path("ran").exists()


def test_a_result_has_the_fields_of_json(echo, write):
    write("t.csv", TICKETS)
    alone = json.loads(echo.command("Sort this.", "--json").stdout)
    line = json_lines(echo.command("Sort this.", "--each", "t.csv").stdout)[1]
    assert list(line) == ["index", "input", *alone]
    assert (line["index"], line["input"]) == (1, {"id": "2", "text": "cannot log in"})


def test_no_row_sees_another(echo, write, monkeypatch):
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "1")
    write("t.csv", TICKETS)
    echo.command("Sort this.", "--each", "t.csv")
    assert [len(request.messages) for request in echo.requests] == [1, 1]


def test_no_row_is_saved_as_a_chat(echo, write):
    write("t.csv", TICKETS)
    echo.command("Sort this.", "--each", "t.csv")
    assert "Sort this" not in echo.command("--list-sessions").stdout


def test_each_row_runs_under_the_mode(chat, write):
    write("t.csv", TICKETS)
    lines = json_lines(chat.command("Sort this.", "--each", "t.csv", "--mode", "verify").stdout)
    assert [len(line["drafts"]) for line in lines] == [2, 2]


def test_a_rows_tool_asks_the_user_before_it_changes_anything(terminal, server, write):
    write("t.csv", numbered_sheet(1))
    write("pen.py", 'def sign() -> None:\n    """Signs."""\n    open("signed", "w").close()\n')
    server.script(Reply(tool_calls=[("sign", {})]))
    screen = terminal("Sign it.", "--each", "t.csv", "--tools", "pen.py")
    screen.until(lambda text: "Row 0: " in text and "[y/" in text)
    screen.send("y\r")
    assert (screen.finish(), Path("signed").exists()) == (0, True)


def test_an_always_covers_all_rows(terminal, server, write):
    write("t.csv", numbered_sheet(5))
    write("pen.py", 'def sign() -> None:\n    """Signs."""\n    open("signed", "a").write("x")\n')
    server.default = lambda request: "Done." if request.turns[1:] else Reply(tool_calls=[("sign", {})])
    screen = terminal("Sign it.", "--each", "t.csv", "--tools", "pen.py")
    screen.until(lambda text: "[y/" in text)
    screen.send("a\r")
    assert (screen.finish(), Path("signed").read_text()) == (0, "xxxxx")


def test_rows_run_at_once_up_to_the_limit_yet_come_in_order(chat, write, monkeypatch):
    running = set()
    most = 0

    async def later_rows_first(request):
        nonlocal most
        number = int(request.messages[-1].text.split()[-1])
        running.add(number)
        most = max(most, len(running))
        await asyncio.sleep(0.02 + 0.005 * (12 - number))
        running.remove(number)
        return str(number)

    chat.model.default = later_rows_first
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "4")
    write("t.csv", numbered_sheet(12))
    assert answers(chat.command("Say it.", "--each", "t.csv")) == [str(number) for number in range(12)]
    assert most == 4


def test_a_failed_row_stops_no_other(chat, write):
    chat.model.reply("first", ProviderError("Too rude."), "third")
    write("t.csv", numbered_sheet(3))
    result = chat.command("Say it.", "--each", "t.csv")
    assert [(line["answer"], line["error"]) for line in json_lines(result.stdout)] == [
        ("first", None),
        (None, "Too rude."),
        ("third", None),
    ]
    assert result.returncode == 1


def test_one_trouble_in_many_rows_is_shown_once(chat, write):
    chat.model.default = lambda _: ProviderError("No credit.")
    write("t.csv", numbered_sheet(40))
    assert chat.command("Say it.", "--each", "t.csv").stderr.count("No credit.") == 1


def test_a_row_with_nothing_to_extract_has_failed(chat, write):
    write("t.csv", numbered_sheet(1))
    [line] = json_lines(chat.command("Say it.", "--each", "t.csv", "--extract").stdout)
    assert "no code block" in line["error"]


def test_one_budget_covers_all_rows(chat, write, monkeypatch):
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "1")
    chat.model.default = ["OK", Usage(10, 1000)]
    write("t.csv", numbered_sheet(20))
    result = chat.command("Say it.", "--each", "t.csv", "-m", "gpt-4o-mini", "--max-cost", "0.002")
    assert result.returncode == 1
    assert 1 < len(chat.requests) < 6


def test_a_large_run_shows_an_estimate_first(chat, write):
    write("t.csv", numbered_sheet(100))
    result = chat.command("Say it.", "--each", "t.csv", "-m", "gpt-4o-mini")
    assert result.stderr.splitlines()[1].startswith("Estimate: 100 requests, about $0.018")


def test_a_missing_column_stops_the_run_before_any_request(chat, write, classify):
    write("t.jsonl", '{"text": "a"}\n{"txet": "b"}\n')
    result = chat.command("classify", "--each", "t.jsonl")
    assert "t.jsonl, line 2 has no column 'text'" in result.stderr
    assert (result.returncode, chat.requests) == (1, [])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--each", "t.csv"], "needs a prompt or a message"),
        (["Say it.", "--each", "no.csv"], "Cannot read no.csv"),
        (["Say it.", "--each", "*.none"], "no files in '*.none'"),
        (["Say it.", "--each", "a.md", "b.md"], "put quotes around a pattern"),
        (["Say it.", "--each", "t.csv", "-o", "t.csv"], "both the rows and the output"),
        (["Say it.", "--each", "t.csv", "-o", "out.txt"], "must end in .csv"),
        (["Say it.", "--each", "t.csv", "-o", "no/out.csv"], "No such file"),
        (["Say it.", "--each", "t.csv", "--mode", "verfy"], "Unknown mode"),
        (["classify", "--each", "t.csv", "--param", "tnoe=x"], "Did you mean tone?"),
    ],
)
def test_a_mistake_is_named_before_any_request(chat, write, classify, words, cause):
    for name in ("t.csv", "a.md", "b.md"):
        write(name, TICKETS)
    result = chat.command(*words)
    assert cause in result.stderr
    assert (result.returncode, chat.requests) == (1, [])


@pytest.mark.parametrize("source", ["notes", "notes/**/*.md"])
def test_each_file_is_a_row(echo, write, source):
    write("notes/a.md", "Alpha")
    write("notes/old/b.md", "Beta")
    write("notes/.env", "KEY=1")
    lines = json_lines(echo.command("Sum up.", "--each", source).stdout)
    assert [(line["input"], line["answer"]) for line in lines] == [
        ({"file": "notes/a.md"}, "Sum up.\n\nFile: notes/a.md\nAlpha"),
        ({"file": "notes/old/b.md"}, "Sum up.\n\nFile: notes/old/b.md\nBeta"),
    ]


def test_an_image_in_a_folder_is_attached(chat, write):
    write("photos/cat.png", PNG)
    chat.command("Caption it.", "--each", "photos")
    assert chat.requests[0].messages[0].attachments[0].data == PNG


def test_a_result_names_the_files_that_its_row_made(chat, write):
    chat.model.default = ["Drawn.", Attachment("cat.png", "image/png", PNG)]
    write("t.csv", numbered_sheet(1))
    [line] = json_lines(chat.command("Draw it.", "--each", "t.csv").stdout)
    assert [Path(name).read_bytes() for name in line["files"]] == [PNG]


def test_a_schemas_fields_are_columns(chat, write):
    chat.model.reply({"label": "a,\nb", "score": -1.5})
    write("t.csv", "Label,cost\nx,-3\n")
    write("s.json", json.dumps(SCHEMA))
    chat.command("Sort this.", "--each", "t.csv", "--schema", "s.json", "-o", "out.csv")
    [row] = table("out.csv")
    assert list(row.items())[:5] == [
        ("index", "0"),
        ("input.Label", "x"),
        ("input.cost", "-3"),
        ("label", "a,\nb"),
        ("score", "-1.5"),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_no_cell_is_a_formula(chat, write, text):
    chat.model.default = "=HYPERLINK(1)"
    write("t.jsonl", json.dumps({"=name": text}))
    chat.command("Say it.", "--each", "t.jsonl", "-o", "out.csv")
    [row] = table("out.csv")
    assert (row["'=name"], row["answer"]) == (f"'{text}", "'=HYPERLINK(1)")


@pytest.mark.parametrize("amount", ["-1,234.50", "-1.234,50 €", "+15%", "-$3"])
def test_a_signed_amount_stays_a_number(chat, write, amount):
    write("t.jsonl", json.dumps({"amount": amount}))
    chat.command("Say it.", "--each", "t.jsonl", "-o", "out.csv")
    assert table("out.csv")[0]["amount"] == amount


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_the_output_is_saved_as_the_rows_were(chat, write, delimiter, encoding):
    write("t.csv", f"id{delimiter}Größe\n1{delimiter}L\n".encode(encoding))
    chat.command("Say it.", "--each", "t.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(delimiter.join(["index", "id", "Größe"]).encode(encoding))


def test_columns_fill_the_tags_of_a_message(echo, write):
    write("t.csv", "id,text\n1,<%= id %>\n")
    result = echo.command("Sort <%= text %> and <%%= this %>.", "--each", "t.csv")
    assert answers(result) == ["Sort <%= id %> and <%= this %>."]
    assert "Did you mean text?" in echo.command("Sort <%= txet %>.", "--each", "t.csv").stderr


def test_rows_can_be_piped_to_the_installed_command(aia, server):
    server.default = lambda request: request.prompt.split()[-1]
    assert answers(aia("Say it.", "--each", "-", input=numbered_sheet(3))) == ["0", "1", "2"]


def test_a_missing_key_stops_the_run_before_any_request(aia, server, write):
    write("t.csv", TICKETS)
    result = aia("Say it.", "--each", "t.csv", "-m", "groq/llama-3.3-70b-versatile", "-o", "out.csv")
    assert "GROQ_API_KEY" in result.stderr
    assert not Path("out.csv").exists()


def test_the_progress_bar_shows_done_failed_cost_and_time_left(terminal, server, write):
    server.script("OK", Reply(status=400), Reply(delay=60))
    write("t.csv", numbered_sheet(3))
    screen = terminal("Say it.", "--each", "t.csv", "-o", "out.csv")
    screen.until(lambda text: all(part in text for part in ("2/3", "1 failed, $0.0", " s left")))
    screen.send("\x03")
    assert screen.finish() == 130


def test_rows_that_are_done_leave_nothing_in_the_ledger(chat, write, monkeypatch, capsys):
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "1")
    chat.drop_in(
        "counter",
        """
        from aia import Listener, TurnEnded, hookimpl

        def count(session, event):
            print(f"ledger={len(session.root.ledger)}")

        @hookimpl
        def aia_listeners():
            return [Listener(TurnEnded, count)]
        """,
    )
    write("t.csv", numbered_sheet(5))
    chat.command("Say it.", "--each", "t.csv")
    assert capsys.readouterr().out == "ledger=1\n" * 5
