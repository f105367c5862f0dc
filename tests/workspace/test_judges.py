"""In a workspace, whoever has the last word can check what the others claim."""

import pytest

from aia.testing import call
from support.crews import play, seen


@pytest.fixture
def readers(chat, repository):
    """Two models that read a file if they have not yet, and never agree before the second round."""

    def reply(request):
        if planned := play(request.messages[-1].text):
            return planned
        if not any(message.role == "tool" for message in request.messages):
            return call("read", path="calc.py")
        return "It subtracts.\nCONVERGED"

    chat.model.default = reply
    chat.start("a,b", workspace=True)


@pytest.mark.parametrize("mode", ["consensus", "verify", "debate", "decompose"])
def test_the_judge_can_read_and_cannot_edit(chat, readers, mode):
    chat.type(f"/{mode} is add right?")
    tools = chat.requests[-1].tools
    assert "read" in [tool.name for tool in tools] and all(tool.read_only for tool in tools)


@pytest.mark.parametrize("mode", ["consensus", "verify", "debate"])
def test_the_judge_is_told_what_each_answer_rests_on(chat, readers, mode):
    chat.type(f"/{mode} is add right?")
    assert seen(chat.requests[-1]).count('<tool_calls>\nread {"path": "calc.py"}') == 2


def test_a_debates_second_round_still_has_what_the_first_read(chat, readers):
    chat.type("/debate is add right?")
    second = [each for each in chat.requests if "This is round 2" in each.messages[-1].text]
    assert len(second) == 2
    for request in second:
        assert seen(request).count("return a - b") == seen(request).count("is add right?") == 1
