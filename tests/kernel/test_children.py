"""Sessions that share one host, and what a program can hand to a session."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from aia import Attachment, Directive, Session, hookimpl, parallel


def test_a_child_has_its_own_conversation_and_settings(chat):
    parent = chat.start(temperature=0.1, top_p=0.5)
    child = parent.child("other", settings={"temperature": 0.9})
    chat.type("to the parent")
    chat.run(child.ask("to the child"))
    assert [(each.model.name, each.sampling, len(each.messages)) for each in chat.requests] == [
        ("test-model", {"temperature": 0.1, "top_p": 0.5}, 1),
        ("other", {"temperature": 0.9, "top_p": 0.5}, 1),
    ]


def test_a_child_does_not_take_over_the_output_file(chat):
    assert chat.start(output__file="out.md").child().settings["output.file"] is None


def test_children_share_the_limit_on_requests(chat):
    running, most = [], []

    async def reply(request):
        running.append(request)
        await asyncio.sleep(0.005)
        most.append(len(running))
        running.pop()
        return "OK"

    chat.model.default = reply
    parent = chat.start(requests_in_flight=2, save=False)
    chat.run(parallel(parent.child().ask("hello") for _ in range(6)))
    assert max(most) == 2


def test_a_child_gets_a_new_plugin_with_its_settings(chat):
    child = chat.session.child()
    setting = "Setting('mine.size', int, 7, '')"
    chat.drop_in("mine", f"from aia import *\n@hookimpl\ndef aia_options(): return [{setting}]")
    chat.run(child.ask("hello"))
    assert child.settings["mine.size"] == 7


def test_a_program_passes_its_own_plugin(server):
    @hookimpl
    def aia_directives():
        return [Directive("ping", "", lambda session, args: "pong")]

    async def talk():
        async with Session(plugins=[SimpleNamespace(aia_directives=aia_directives)]) as session:
            await session.enter("/ping")

    asyncio.run(talk())
    assert server.requests[0].prompt.endswith("pong")


def test_a_program_attaches_from_memory(chat):
    image = Attachment("a.png", "image/png", b"\x89PNG")
    chat.run(chat.session.ask("what is it?", files=[image]))
    assert chat.requests[0].messages[0].attachments == (image,)


def test_a_model_returns_an_image(chat):
    image = Attachment("cat.png", "image/png", b"\x89PNG")
    chat.model.reply(image)
    chat.type("draw a cat")
    assert chat.session.last_turn.answers[0].attachments == [image]


async def collected(stream):
    return [each async for each in stream]


def test_json_output_leaves_a_programs_stream_alone(chat):
    assert chat.run(collected(chat.start(json=True).stream("hello"))) == ["OK"]


def test_pieces_of_a_crew_come_as_they_are_written(chat):
    chat.model.default = lambda request: [f"{request.robot} one", " two"]
    pieces = chat.run(collected(chat.start("gpt-4o,claude-haiku-4-5").pieces("hello")))
    assert [(piece.robot, piece.text) for piece in pieces] == [
        ("Tobor", "Tobor one"),
        ("Zen", "Zen one"),
        ("Tobor", " two"),
        ("Zen", " two"),
    ]


def test_pieces_tell_drafts_from_the_answer(chat):
    pieces = chat.run(collected(chat.session.pieces("hello", mode="verify")))
    assert [piece.kind for piece in pieces] == ["progress", "draft", "draft", "answer"]


def test_a_background_request_is_no_part_of_a_turn(chat):
    async def reply(request):
        await chat.session.background(in_background())
        return "OK"

    async def in_background():
        await chat.session.robot().ask("aside")

    chat.model.reply(reply)
    chat.type("hello")
    assert [bool(request.turn) for request in chat.session.ledger] == [False, True]
    assert len(chat.session.last_turn.requests) == 1


def test_a_path_in_a_setting_starts_where_it_was_given(chat, tmp_path):
    Path("flag.json").write_text("{}")
    parent = chat.start(output__schema="flag.json")
    child = parent.child(folder=tmp_path)
    assert child.settings["output.schema"] == parent.folder / "flag.json"
    child.settings.set("output.schema", "typed.json")
    assert child.settings["output.schema"] == tmp_path / "typed.json"
