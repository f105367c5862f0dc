import json
import random
import signal
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from aia import Finish, ProviderError
from support.batches import json_lines, numbered_sheet, table
from support.command import AIA
from support.standin import Reply

IN_FLIGHT = 4


@pytest.fixture
def run(echo, write, classify):
    write("t.csv", numbered_sheet(3))
    return lambda *flags, out="out.csv": echo.command("classify", "--each", "t.csv", "-o", out, *flags)


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.jsonl"])
@pytest.mark.parametrize("failing", [{0}, {1}, {0, 1, 2}])
def test_only_failed_rows_are_asked_again(run, echo, out, failing):
    run(out=f"whole.{out}")
    echo.model.reply(*(ProviderError("Busy.") if n in failing else echo.model.default for n in range(3)))
    assert run(out=out).returncode == 1
    echo.requests.clear()
    assert run(out=out).returncode == 0
    assert len(echo.requests) == len(failing)
    assert Path(out).read_bytes() == Path(f"whole.{out}").read_bytes()


def test_a_schemas_columns_outlast_a_first_row_that_failed(run, echo, write):
    write("s.json", '{"properties": {"n": {}}}')
    echo.model.reply(ProviderError("Busy."), {"n": 1}, {"n": 2}, {"n": 0})
    run("--schema", "s.json")
    run("--schema", "s.json")
    assert [row["n"] for row in table("out.csv")] == ["0", "1", "2"]


def test_a_trial_of_the_first_rows_counts_toward_the_whole(run, echo):
    run("--limit", "1")
    run()
    assert (len(echo.requests), len(table("out.csv"))) == (3, 3)


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_a_file_that_was_cut_short_is_made_whole_for_nothing(run, echo, out):
    run(out=out)
    whole = Path(out).read_bytes()
    for length in range(0, len(whole), len(whole) // 7):
        Path(out).write_bytes(whole[:length])
        run(out=out)
        assert Path(out).read_bytes() == whole
    assert len(echo.requests) == 3


@pytest.mark.parametrize(
    ("flags", "files", "named"),
    [
        ([], {"../home/.prompts/classify.md": "Sort <%= text %>"}, "the prompt"),
        (["--param", "tone=dry"], {}, "the prompt"),
        (["-m", "gpt-4o-mini"], {}, "models"),
        (["--mode", "verify"], {}, "--mode"),
        (["--consensus"], {}, "--consensus"),
        ([], {"s.json": '{"type": "object"}'}, "--schema"),
        ([], {"../home/.prompts/roles/clerk.md": "Be slow."}, "roles and skills"),
        (["-t", "0.2"], {}, "--temperature"),
    ],
)
def test_a_changed_run_stops_short_of_the_file(run, echo, write, library, flags, files, named):
    echo.model.default = "{}"
    write("s.json", "{}")
    library("roles/clerk.md", "Be quick.")
    run("--schema", "s.json", "-r", "clerk")
    before = Path("out.csv").read_bytes()
    for name, content in files.items():
        write(name, content)
    result = run("--schema", "s.json", "-r", "clerk", *flags)
    assert f"in: {named}." in result.stderr
    assert (result.returncode, len(echo.requests), Path("out.csv").read_bytes()) == (1, 3, before)


def test_a_change_to_an_included_file_is_a_change_to_the_prompt(run, prompt):
    prompt("classify", "/include rules.md\n<%= text %>")
    prompt("rules", "<%= include 'more.md' %>")
    prompt("more", "Be quick.")
    assert run().returncode == 0
    prompt("more", "Be slow.")
    assert "in: the prompt." in run().stderr


def test_a_new_budget_or_display_is_no_change(run, monkeypatch):
    run("-m", "gpt-4o-mini", "--max-cost", "0")
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "2")
    assert run("-m", "gpt-4o-mini", "--max-cost", "5", "--cost", "--verbose").returncode == 0


@pytest.mark.parametrize("edit", [lambda text: text.replace(b"row 1", b"mine!"), lambda text: text + b"mine"])
def test_edits_to_the_file_are_kept(run, edit):
    run()
    Path("out.csv").write_bytes(edited := edit(Path("out.csv").read_bytes()))
    assert "has been edited" in run().stderr
    assert Path("out.csv").read_bytes() == edited


def test_a_file_from_elsewhere_is_kept(run, write):
    write("out.csv", "my work")
    assert (run().returncode, Path("out.csv").read_text()) == (1, "my work")


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_only_rows_that_are_new_are_paid_for(run, echo, write, out):
    run(out=out)
    write("t.csv", "note,text\na,row 2\nb,mended\nc,row 0\nd,row 2\n")
    echo.requests.clear()
    assert run(out=out).returncode == 0
    assert [request.messages[0].text for request in echo.requests] == ["calm: mended", "calm: row 2"]
    run(out=f"whole.{out}")
    assert Path(out).read_bytes() == Path(f"whole.{out}").read_bytes()


def test_more_tokens_are_no_change_and_fewer_are(run, echo):
    echo.model.reply(["half", Finish(cut_short="Cut.")])
    assert [run("--max-tokens", limit).returncode for limit in ("50", "500")] == [1, 0]
    assert len(echo.requests) == 4
    assert "in: --max-tokens." in run("--max-tokens", "5").stderr


@pytest.mark.parametrize(("flag", "name"), [("--docs", "in/fees.md"), ("--tools", "in/fees.py")])
def test_a_change_to_documents_or_tools_is_a_change(run, write, monkeypatch, flag, name):
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "false")
    write(name, "def fee():\n    'The fee.'\n    return 10")
    assert [run(flag, "in", "--limit", limit, out="in/out.csv").returncode for limit in "12"] == [0, 0]
    write(name, "def fee():\n    'The fee.'\n    return 99")
    assert f"in: the files of {flag}." in run(flag, "in", out="in/out.csv").stderr


def test_another_server_is_a_change(run, monkeypatch):
    run("-m", "gpt-4o-mini")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    assert "in: the server." in run("-m", "gpt-4o-mini").stderr


def test_a_file_that_was_moved_is_written_again_for_nothing(run, echo):
    run()
    Path("out.csv").rename("trial.csv")
    assert "out.csv.journal. Remove it to ask anew" in run().stderr
    assert (len(echo.requests), table("out.csv")) == (3, table("trial.csv"))


def test_no_known_key_is_in_the_journal(run, echo, write, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "sk-a1B2c3D4e5F6g7H8i9J0")
    write("t.csv", f"text\n{key}\n")
    run("--mode", "verify")
    assert table("out.csv")[0]["text"] == key
    assert key.encode() not in Path("out.csv.journal").read_bytes()


def test_a_changed_run_starts_anew_once_the_file_is_gone(run, echo):
    run()
    Path("out.csv").unlink()
    assert (run("-t", "1").returncode, len(echo.requests)) == (0, 6)


def test_the_output_is_no_row_of_its_own_folder(echo, write):
    write("notes/a.md", "Alpha")
    for _ in range(2):
        assert echo.command("Sum up.", "--each", "notes", "-o", "notes/out.jsonl").returncode == 0
    assert len(echo.requests) == 1


def test_the_journal_is_private(run, echo):
    modes = set()

    def look(request):
        modes.update((path.name, stat.S_IMODE(path.stat().st_mode)) for path in Path().glob("*journal*"))
        return "OK"

    echo.model.default = look
    run()
    assert modes == {("out.csv.journal", 0o600), ("out.csv.journal-wal", 0o600)}


def start(out, *flags):
    command = [AIA, "Say it.", "--each", "t.csv", "-o", out, *flags]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_a_second_run_on_one_file_is_refused(aia, server, write):
    write("t.csv", numbered_sheet(1))
    asked = threading.Event()
    server.default = lambda _: asked.set() or Reply(delay=60)
    with start("out.csv") as first:
        asked.wait(60)
        second = aia("Say it.", "--each", "t.csv", "-o", "out.csv")
        first.kill()
    assert "another run is using it" in second.stderr


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_a_run_that_is_killed_at_random_points_ends_as_an_unbroken_one(server, write, monkeypatch, out):
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", str(IN_FLIGHT))
    write("t.csv", numbered_sheet(80))
    chance = random.Random(out)
    stops = dict(zip(chance.sample(range(70), 4), [signal.SIGINT, *[signal.SIGKILL] * 3], strict=True))
    due = {}

    def reply(request):
        number = int(request.prompt.split()[-1])
        if number in due:
            process.send_signal(due.pop(number))
        return Reply(json.dumps(f"said\n{number}"), delay=number * 7 % 5 / 200)

    server.default = reply
    with start(f"whole.{out}") as process:
        assert process.wait() == 0
    server.requests.clear()
    due.update(stops)
    runs = 0
    while not runs or process.returncode:
        runs += 1
        assert runs <= len(stops) + 1
        with start(out) as process:
            process.communicate()
    assert runs > 1
    assert Path(out).read_bytes() == Path(f"whole.{out}").read_bytes()
    repeated = len(server.requests) - 80
    assert repeated <= IN_FLIGHT * (runs - 1)


def test_ctrl_c_puts_out_the_rows_that_wait_behind_a_slow_one(server, write, monkeypatch):
    monkeypatch.setenv("AIA_LIMITS__REQUESTS_IN_FLIGHT", "2")
    write("t.csv", numbered_sheet(3))

    def reply(request):
        if request.prompt.endswith("2"):
            process.send_signal(signal.SIGINT)
        return Reply("OK", delay=0 if request.prompt.endswith("1") else 60)

    server.default = reply
    with start("out.jsonl") as process:
        process.communicate()
    assert [line["index"] for line in json_lines(Path("out.jsonl").read_text())] == [1]


def test_a_change_to_a_file_that_the_schema_refers_to_is_a_change(run, echo, write):
    echo.model.default = "{}"
    write("s.json", '{"$ref": "parts/the%20top.yml#/$defs/top"}')
    write("parts/the top.yml", "$defs:\n  top:\n    $ref: leaf.json\n")
    write("parts/leaf.json", '{"type": "object"}')
    assert run("--schema", "s.json").returncode == 0
    write("parts/leaf.json", '{"type": "object", "required": ["n"]}')
    assert "in: --schema." in run("--schema", "s.json").stderr


def test_a_kill_inside_a_mode_repeats_only_the_request_under_way(server, write):
    write("t.csv", numbered_sheet(1))

    def kill(request):
        process.kill()
        return Reply(delay=60)

    server.script("One", "Two", kill)
    for _ in range(2):
        with start("out.jsonl", "--mode", "verify") as process:
            process.communicate()
    [line] = json_lines(Path("out.jsonl").read_text())
    assert (len(server.requests), line["usage"]["input_tokens"]) == (4, 30)
