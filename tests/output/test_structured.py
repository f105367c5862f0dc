"""`--schema` and `--extract`."""

import json
from pathlib import Path

import pytest

from aia import AiaError

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture
def schema(write):
    return write("schema.json", json.dumps(SCHEMA).encode("utf-8-sig"))


def test_only_a_pipelines_last_step_is_shaped_and_printed(aia, server, prompt, schema):
    prompt("think", "Think.")
    prompt("count", "Count.")
    server.script("Some prose", '{"n": "two"}', 'Sorry:\n```json\n{"n": 2}\n```')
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


def test_a_crew_gives_one_value_each(chat, write):
    chat.start("one,two", schema=write("schema.yml", "type: object\nrequired: [n]"))
    chat.model.default = lambda request: {"n": request.model.name}
    chat.type("count")
    assert "".join(chat.stdout.split()) == '{"n":"one"}{"n":"two"}'


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{\n"type": "object",\noops}', "schema.json, line 3: broken JSON"),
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
