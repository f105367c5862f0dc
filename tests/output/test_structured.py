"""`--schema` and `--extract`."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import AiaError, ToolCall

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture
def schema(write):
    return write("schema.json", json.dumps(SCHEMA).encode("utf-8-sig"))


def test_only_a_pipelines_last_step_is_shaped_and_printed(aia, server, prompt, schema):
    prompt("think", "Think.")
    prompt("count", "Count.")
    server.script("Some prose", '{"n": "two"}', '```json\n{"n": 2}\n```')
    result = aia("think", "-n", "count", "--schema", schema, "-o", "out.json")
    assert json.loads(result.stdout) == json.loads(Path("out.json").read_text()) == {"n": 2}
    assert ['"required"' in json.dumps(each.body).replace("\\", "") for each in server.requests] == [
        False,
        True,
        True,
    ]


def test_an_answer_that_never_fits_prints_nothing(chat, schema):
    chat.start(schema=schema)
    chat.model.default = {"m": 1}
    assert "does not fit the schema" in chat.type("count")
    assert (chat.stdout, chat.session.failed) == ("", True)


@pytest.mark.parametrize(
    ("format", "bad", "good"),
    [
        ("date", "2026-02-30", "2026-02-28"),
        ("date-time", "2026-02-28", "2026-02-28T10:00:00Z"),
        ("date-time", "today", "2026-02-28t10:00:00z"),
        ("time", "noon", "12:00:00+01:00"),
        ("email", "unknown", "ann@example.org"),
    ],
)
def test_a_value_in_the_wrong_format_is_repaired(chat, write, format, bad, good):
    chat.start(schema=write("schema.json", json.dumps({"properties": {"v": {"format": format}}})))
    chat.model.default = lambda request: {"v": good if len(request.messages) > 1 else bad}
    chat.type("when?")
    assert json.loads(chat.stdout) == {"v": good}


def test_a_crew_gives_one_value_each(chat, write):
    chat.start("one,two", schema=write("schema.yml", "type: object\nrequired: [n]"))
    chat.model.default = lambda request: {"n": request.model.name}
    chat.type("count")
    assert "".join(chat.stdout.split()) == '{"n":"one"}{"n":"two"}'


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{\n"type": "object",\noops}', "schema.json, line 3: broken JSON at 'oops}'"),
        ('{"type": "thing"}', r"no JSON Schema: at \$.type"),
        ("[]", "not an object"),
    ],
)
def test_a_bad_schema_stops_the_run_at_its_start(chat, write, text, error):
    with pytest.raises(AiaError, match=error):
        chat.start(schema=write("schema.json", text))


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("Use `x`:\n\n```py\nif a:\n    b\n```\n\n```\nsecond\n```", "if a:\n    b\n"),
        ("````md\n```\ninner\n```\n````", "```\ninner\n```\n"),
        ("1. Run:\n   ~~~\n   a\n     b\n   ~~~\n", "a\n  b\n"),
        ('```py\ndoc = """\n    ```\n"""\n```', 'doc = """\n    ```\n"""\n'),
    ],
)
def test_extract_prints_the_first_code_block(chat, answer, code):
    chat.start(extract=True)
    chat.model.reply(answer)
    chat.type("write it")
    assert chat.stdout == code
    assert chat.session.transcript[-1].text == answer


@pytest.mark.parametrize("answer", ["I cannot do that.", "```sh\nrm -rf build/"])
def test_without_a_whole_code_block_extract_fails_and_shows_the_answer(chat, answer):
    chat.start(extract=True)
    chat.model.reply(answer)
    assert chat.type("write it") == f"{answer}\nError: The answer above has no code block to extract.\n"
    assert (chat.stdout, chat.session.failed) == ("", True)


def test_extract_shapes_the_output_file_and_json(aia, server):
    server.script("Here:\n```sh\nls\n```\nDone.")
    result = aia("--extract", "--json", "-o", "out.sh", "list the files")
    assert json.loads(result.stdout)["answer"] == "ls"
    assert Path("out.sh").read_text() == "ls\n"


@pytest.mark.parametrize(
    "guess",
    [
        '{"n": 12 * 30}',
        'For example {"n": 0}. I found no total.',
        'For example:\n```json\n{"n": 0}\n```\nI found no total.',
        '{"n": 1, "x": NaN}',
        '{"n": 1, "x": 1e999}',
        '{"n": 1, "n": 2}',
        '{"n": 1} {"n": 2}',
        '{"n": 12',
    ],
)
def test_what_is_not_plain_json_goes_back_for_repair(chat, schema, guess):
    chat.model.reply(guess, '```json\n{"n": 360}\n```')
    assert json.loads(chat.command("--schema", str(schema), "the total?").stdout) == {"n": 360}


def test_a_tool_call_with_two_values_for_an_argument_is_not_run(chat, write):
    write("pay.py", 'def pay(amount: int) -> str:\n    """Pay."""\n    return "paid"\n')
    chat.start(tools__paths="pay.py", tools__approval="approve")
    chat.model.reply(ToolCall("", "pay", '{"amount": 1, "amount": 1000}'))
    chat.type("pay")
    assert "has two values" in chat.requests[-1].messages[-1].text


NUMBERS = st.from_regex(r"-?[1-9][0-9]{0,24}(\.[0-9]{1,24})?(e-?[0-9]{1,3})?", fullmatch=True)
JSON_TEXTS = st.recursive(
    NUMBERS | st.text(max_size=5).map(json.dumps) | st.sampled_from(["null", "true", "NaN", "2 * 3", "'a'"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(inner, inner).map(lambda pair: f'{{"a": {pair[0]}, "b": {pair[1]}}}')
    ),
    max_leaves=4,
)


@settings(max_examples=120, suppress_health_check=list(HealthCheck))
@given(JSON_TEXTS, st.sampled_from(["{}", "```json\n{}\n```", "Say {}, or not.", "{},", "[{}", "{} // so"]))
def test_what_is_printed_is_a_value_that_the_model_wrote(chat, write, text, frame):
    if not chat.requests:
        chat.start(schema=write("any.json", "{}"))
    chat.session.transcript = ()
    chat.model.default = frame.format(text)
    before = len(chat.stdout)
    chat.type("the value?")
    if printed := chat.stdout[before:]:
        assert frame in ("{}", "```json\n{}\n```")
        assert json.loads(printed, parse_float=Decimal) == json.loads(text, parse_float=Decimal)
    else:
        assert "does not fit" in chat.session.last_turn.error


def test_a_ref_to_a_neighbouring_file_is_followed(chat, write):
    write("schemas/a.json", '{"properties": {"home": {"$ref": "parts/place.yml"}}}')
    write(
        "schemas/parts/place.yml",
        "properties: {zip: {$ref: '#/$defs/zip'}, owner: {$ref: ../a.json}}\n$defs: {zip: {type: string}}",
    )
    chat.model.reply({"home": {"owner": {"home": {"zip": 1}}}}, {"home": {"zip": "1"}})
    assert json.loads(chat.command("--schema", "schemas/a.json", "where now?").stdout) == {
        "home": {"zip": "1"}
    }
    assert "place.yml" not in repr(chat.requests)


@pytest.mark.parametrize(
    ("reference", "error"),
    [
        ("gone.json", "Cannot read gone.json"),
        ("#/$defs/x", "leads to nothing"),
        ("https://x.invalid/a", "does not fetch"),
    ],
)
def test_a_ref_that_cannot_be_followed_is_named_before_any_request(chat, write, reference, error):
    write("a.json", json.dumps({"items": {"$ref": reference}}))
    assert error in chat.command("--schema", "a.json", "where now?").stderr
    assert not chat.requests


@pytest.mark.parametrize(
    "inner",
    [
        "# Use\n\n```sh\nmake\n```\n\nDone.",
        "Run:\n```\nmake\n```\n\n```py\nx\n```",
        "1. ```sh\n   make\n   ```",
    ],
)
def test_extract_keeps_the_blocks_inside_a_block(chat, inner):
    chat.model.reply(f"Here:\n```markdown\n{inner}\n```\n\nThen run:\n```\nother\n```")
    assert chat.command("--extract", "a readme").stdout == f"{inner}\n"


def test_extract_takes_a_debates_conclusion(chat):
    chat.model.default = lambda r: f"```\n{'final' if 'conclusion' in r.messages[-1].text else 'draft'}\n```"
    assert chat.command("-m", "a,b", "--mode", "debate", "--extract", "write it").stdout == "final\n"


def test_extract_never_joins_the_code_of_two_robots(chat):
    chat.model.default = lambda request: f"```\n{request.model.name}\n```"
    result = chat.command("-m", "a,b", "--extract", "write it")
    assert (result.stdout, result.stderr) == ("a\n", "Of 2 answers, the code is from Tobor's.\n")


def test_extract_follows_a_step_that_a_tag_names(chat, prompt):
    prompt("a", "<% if true %>\n/next b\n<% end %>A")
    prompt("b", "B")
    chat.model.reply("```\nfirst\n```", "```\nlast\n```")
    assert chat.command("--extract", "a").stdout == "last\n"


def test_an_empty_block_is_no_result(chat):
    chat.model.reply("```\n```")
    assert chat.command("--extract", "write it").returncode == 1


def test_a_key_with_two_values_that_python_finds_equal_is_refused(chat, write):
    chat.model.default = '{"total": 1, "total": true}'
    assert "has two values" in chat.command("--schema", str(write("any.json", "{}")), "sum it").stderr


def test_a_yaml_schema_keeps_words_that_yaml_would_turn_into_values(chat, write):
    write("s.yml", "properties:\n  on: {enum: [yes, no, 007, 10:30, 2020-01-01, true, 7]}")
    chat.model.default = '{"on": "yes"}'
    chat.command("--schema", "s.yml", "is it on?")
    expected = ["yes", "no", "007", "10:30", "2020-01-01", True, 7]
    assert chat.requests[0].schema["properties"] == {"on": {"enum": expected}}


def test_with_no_checker_a_schema_is_refused_before_any_request(chat, write):
    chat.start(plugins__disabled=["strict_json"], schema=write("any.json", "{}"))
    assert "the plugin that checks them is not loaded" in chat.type("sum it")
    assert not chat.requests


def test_json_says_why_there_is_no_result(chat):
    assert "no code block" in json.loads(chat.command("--extract", "--json", "write it").stdout)["error"]
