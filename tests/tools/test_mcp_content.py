"""Resources, and prompts as directives."""

import pytest

from support.mcp_server import PIXEL, definition

REVIEW = {
    "name": "Code Review",
    "description": "Review some code",
    "arguments": [{"name": "language", "required": True}, {"name": "focus"}],
}
RESOURCES = {
    "doc://a/notes": {"text": "It costs $(echo 5) <%= 1 %>"},
    "doc://a/pixel": {"blob": PIXEL, "mimeType": "image/png"},
    "doc://a/csv": {"blob": "YSxi", "mimeType": "text/csv"},
    "doc://shared": {"text": "from a"},
}


@pytest.fixture
def connected(chat, log):
    first = definition("a", prompts=[REVIEW, {"name": "help"}], resources=RESOURCES)
    second = definition("b", prompts=[REVIEW], resources={"doc://shared": {"text": "from b"}}, log=log.path)
    chat.start(mcp_servers=[first, second])
    chat.type("/tools")


def sent(chat):
    return chat.requests[-1].messages[-1].text.partition("\n\n")[2]


def test_resources_are_listed_and_read_as_data(chat, connected, log):
    assert "a  doc://a/notes  notes\n" in chat.type("/resource")
    assert chat.requests == []
    for wanted, text in {"doc://a/notes": "It costs $(echo 5) <%= 1 %>", "csv": "a,b"}.items():
        chat.type(f"/resource {wanted}")
        assert sent(chat) == text
    chat.type("/resource pixel")
    assert chat.requests[-1].messages[-1].attachments[0].media_type == "image/png"
    assert "resources/read" not in log.values("method")


def test_an_unclear_or_unknown_resource_sends_nothing(chat, connected):
    assert "Use /resource a doc://shared or /resource b doc://shared" in chat.type("/resource doc://shared")
    assert "Did you mean doc://a/notes" in chat.type("/resource doc://a/nots")
    assert "MCP server b: Not found" in chat.type("/resource b doc://other")
    assert chat.requests == []
    chat.type("/resource b doc://shared")
    assert sent(chat) == "from b"


def test_prompts_are_directives_that_displace_nothing(chat, connected):
    assert "/code_review LANGUAGE [FOCUS]\n  Review some code [a]" in chat.type("/help code_review")
    assert "Prompts (2): /code_review, /a_help" in chat.type("/mcp")
    chat.type("/b_code_review go")
    assert sent(chat) == 'b.Code Review {"language": "go"}'


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("go it's x=1,  really", '{"focus": "it\'s x=1,  really", "language": "go"}'),
        ('focus="the tests" go', '{"focus": "the tests", "language": "go"}'),
        ("'objective c' speed", '{"focus": "speed", "language": "objective c"}'),
    ],
)
def test_a_prompts_arguments_go_by_name_or_in_order(chat, connected, typed, arguments):
    chat.type(f"/code_review {typed}")
    assert sent(chat) == f"a.Code Review {arguments}"


def test_a_missing_argument_is_asked_for(chat, connected):
    assert "needs language" in chat.type("/code_review")
    assert "Too many arguments" in chat.type("/a_help me")
    assert chat.requests == []
    chat.answer("rust")
    chat.type("/code_review")
    assert sent(chat) == 'a.Code Review {"language": "rust"}'
