import ast
import asyncio
import inspect
import logging
import subprocess
import sys
from pathlib import Path

import pytest

from aia import AiaError, Incomplete, Screen, Session, config_dir, schema_of
from support.examples import blocks
from support.standin import Reply

SCRIPT, *CELLS = blocks("python-api.md", "python")
SLOW = Reply("a start " * 50, chunk=8, end="stall")


def in_session(work, model=None, **options):
    async def main():
        async with Session(model, **options) as session:
            return await work(session)

    return asyncio.run(main())


def drop_in(source):
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/mine.py").write_text("from aia import *\n" + inspect.cleandoc(source))


def test_the_manuals_script_prints_the_answers_and_nothing_else(server):
    server.script("Scattering.", "The long way through the air.")
    result = subprocess.run([sys.executable, "-W", "error", "-c", SCRIPT], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("Scattering.\nThe long way through the air.", "")
    assert [role for role, _ in server.requests[1].turns] == ["user", "assistant", "user"]


def test_the_manuals_cells_run_as_a_notebook_runs_them(server):
    def answer(request):
        if request.prompt.endswith("tell a long story"):
            return Reply("Once upon", finish="length")
        return '{"topics": ["tea"]}' if "response_format" in request.body else f"From {request.model}"

    server.default, names = answer, {}
    Path("notes.txt").write_text("All about tea.")
    with asyncio.Runner() as runner:  # one loop, and a task for each cell
        for cell in CELLS:
            runner.run(eval(compile(cell, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert (server.requests[0].system, names["summary"]) == ("Be brief.", "From gpt-4o-mini")
    assert server.requests[1].prompt == "summarize this\n\nFile: notes.txt\nAll about tea."
    assert names["data"] == {"topics": ["tea"]}
    assert names["opinions"] == {model: f"From {model}" for model in ("gpt-4o-mini", "claude-sonnet-5")}
    assert names["merged"] == names["checked"] == "From gpt-4o-mini"
    assert names["tokens"] == 3 * 5
    assert names["colours"] == ["From gpt-4o-mini"] * 2
    assert [len(request.turns) for request in server.requests if "colour" in request.prompt] == [1, 1]
    assert names["story"] == "Once upon"


def test_text_is_sent_as_it_stands(server):
    texts = ["/clear", "$(touch ran) <%= 1 + 1 %> $HOME"]

    async def work(session):
        return [await session.ask(text) for text in texts]

    assert in_session(work) == ["OK", "OK"]
    assert [request.prompt for request in server.requests] == texts


def test_a_mention_chooses_a_robot(server):
    async def work(session):
        await session.ask(f"@{session.crew[1].name} hello")

    in_session(work, "gpt-4o-mini,claude-sonnet-5")
    assert [request.model for request in server.requests] == ["claude-sonnet-5"]


def test_a_stream_gives_text_before_the_answer_ends_and_closing_it_stops_the_request(server):
    server.script(SLOW)

    async def work(session):
        async for text in session.stream("first"):  # noqa: B007
            break
        return text, await session.ask("second"), session.transcript

    text, answer, transcript = in_session(work)
    assert SLOW.text.startswith(text)
    assert (answer, [message.error for message in transcript]) == ("OK", ["", "Cancelled.", "", ""])


def test_closing_the_session_stops_a_stream_that_is_left_open(server):
    server.script(SLOW)

    async def main():
        async with Session() as session:
            stream = session.stream("first")
            await anext(stream)
        return session.last_turn.cancelled

    assert asyncio.run(main())


def test_a_time_out_leaves_the_conversation_valid(server):
    server.script(SLOW)

    async def work(session):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(session.ask("first"), 0.3)
        server.replies.clear()
        return await session.ask("second")

    assert in_session(work) == "OK"


def test_a_stream_that_breaks_raises_after_its_text(server):
    server.script(Reply("Half an", end="drop"))
    pieces = []

    async def work(session):
        async for text in session.stream("a question"):
            pieces.append(text)

    with pytest.raises(Incomplete) as raised:
        in_session(work)
    assert "".join(pieces) == raised.value.text == "Half an"


@pytest.mark.parametrize(
    ("session", "ask", "message"),
    [
        ({}, {"text": " "}, "nothing to send"),
        ({}, {"text": "hi", "mode": "verfy"}, "Did you mean verify"),
        ({}, {"text": "hi", "files": ["absent.txt"]}, "Cannot read absent.txt"),
        ({"settings": {"temprature": 1}}, {"text": "hi"}, "Did you mean temperature"),
        ({"settings": {"role": "absent"}}, {"text": "hi"}, "absent"),
    ],
)
def test_a_mistake_is_named_before_any_request(server, session, ask, message):
    with pytest.raises(AiaError, match=message):
        in_session(lambda each: each.ask(**ask), **session)
    assert server.requests == []


def test_data_comes_from_a_robot_that_answered(server):
    server.default = lambda request: Reply(status=400) if "claude" in request.model else '{"name": "Ada"}'
    schema = schema_of({"name": "a name"})
    data = in_session(lambda session: session.ask("who?", schema=schema), "gpt-4o-mini,claude-sonnet-5")
    assert data == {"name": "Ada"}


def test_a_modes_fallback_is_logged(server, caplog):
    drop_in("""
        async def fail(turn): raise AiaError("no luck")

        @hookimpl
        def aia_modes(): return [Mode("unlucky", "Fails", fail)]
    """)

    async def work(session):
        return await session.ask("hi", mode="unlucky"), session.last_turn.mode

    assert in_session(work) == ("OK", "")
    warning = "Unlucky failed: no luck. Falling back to normal mode."
    assert caplog.record_tuples == [("aia", logging.WARNING, warning)]


def test_a_session_starts_once_and_by_itself(server, capsys):
    drop_in("""
        @hookimpl
        def aia_listeners(): return [Listener(SessionStarted, lambda *_: print("started"))]
    """)

    async def main():
        session = Session()
        await asyncio.gather(session.ask("one"), session.ask("two"))
        await session.close()

    asyncio.run(main())
    assert capsys.readouterr().out == "started\n"


def test_two_sessions_run_side_by_side_and_share_nothing(server):
    server.default = lambda request: Reply(f"{request.system}: {len(request.turns)}", delay=0.2)

    async def talk(name):
        async with Session(settings={"system_prompt": name}) as session:
            return [await session.ask("hi") for _ in range(2)]

    async def main():
        return await asyncio.gather(talk("a"), talk("b"))

    assert asyncio.run(main()) == [["a: 1", "a: 3"], ["b: 1", "b: 3"]]
    assert server.most_at_once == 2


def test_a_screen_of_ones_own_hears_the_directives(server):
    said = []

    class Mine(Screen):
        def say(self, text, style="plain"):
            said.append(text)

    in_session(lambda session: session.enter("/temperature 0.5"), screen=Mine())
    assert "0.5" in said[0]
