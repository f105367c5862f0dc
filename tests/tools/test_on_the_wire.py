"""Tool calls that go wrong, on each protocol and provider. The stand-in refuses any invalid history."""

import asyncio
from pathlib import Path

import pytest

from aia import Session
from support.mcp_server import PIXEL, definition, reading
from support.standin import Reply

GPT, CLAUDE = "gpt-4o-mini", "claude-sonnet-5"
TOOLS = '''
    import asyncio, os, sys
    from pathlib import Path
    from aia import read_only

    @read_only
    def note(text: str = "") -> str:
        """Keeps count of its runs."""
        with open("notes", "a", encoding="utf-8") as file:
            file.write(text + "\\n")
        return f"noted {text}"

    @read_only
    def misbehave(how: str):
        """Fails in many ways."""
        return eval(how)

    @read_only
    async def give_up():
        """Is cancelled from within."""
        raise asyncio.CancelledError

    def save():
        """Needs approval."""
        Path("saved").touch()
'''


class Wire:
    def __init__(self, server, runner, model, settings):
        self.server, self.run, self.model, self.settings = server, runner.run, model, settings
        self.session = None

    def start(self, **settings):
        given = {key.replace("__", "."): value for key, value in settings.items()}
        self.session = Session(self.model, settings=self.settings | given)
        self.run(self.session.start())

    def use(self, *calls):
        """The results that the model gets for these calls."""
        self.server.script(Reply(tool_calls=calls, chunk=3), "Done.")
        assert self.run(self.session.ask("go on")) == "Done."
        return [text for role, text in self.server.requests[-1].turns if role == "tool"][-len(calls) :]

    def interrupt(self, reply, when):
        async def press():
            turn = asyncio.create_task(self.session.ask("begin"))
            while not (when() or turn.done()):
                await asyncio.sleep(0.01)
            turn.cancel()
            with pytest.raises(asyncio.CancelledError):
                await turn

        self.server.script(reply)
        self.run(press())


@pytest.fixture(
    params=[(GPT, "litellm"), (CLAUDE, "litellm"), (GPT, "direct"), (CLAUDE, "direct")],
    ids=["openai", "anthropic", "litellm-openai", "litellm-anthropic"],
)
def wire(request, server, write):
    model, disabled = request.param
    settings = {"plugins.disabled": disabled, "flags.save": False, "tools.paths": write("t.py", TOOLS)}
    with asyncio.Runner() as runner:
        yield (wire := Wire(server, runner, model, settings))
        runner.run(wire.session.close())


def test_parallel_and_fragmented_calls_each_run_once(wire):
    wire.start()
    calls = [("note", {"text": 'é "x" 😀'}), ("note", {"text": "b"}), ("note", {"text": "b"}), ("note", "")]
    assert wire.use(*calls) == ['noted é "x" 😀', "noted b", "noted b", "noted "]
    assert sorted(Path("notes").read_text("utf-8").splitlines()) == ["", "b", "b", 'é "x" 😀']


def test_odd_calls_get_errors_that_the_model_can_read(wire):
    wire.start()
    odd = {
        ("note", '{"text": "cut'): "not valid JSON",
        ("note", "[1]"): "must be a JSON object",
        ("note", '{"text": NaN}'): "not valid JSON",
        ("note", '{"text": "\\ud83d"}'): "not valid JSON",
        ("note", '{"txet": "a"}'): "txet: Extra inputs",
        ("functions.note", "{}"): "There is no tool named 'functions.note'.",
    }
    for result, expected in zip(wire.use(*odd), odd.values(), strict=True):
        assert result.startswith("Error: ") and expected in result
    assert not Path("notes").exists()


def test_a_tool_that_raises_hangs_or_floods_gives_a_bounded_result(wire):
    servers = [definition("a", tools=[reading("raw"), reading("sleep")])]
    wire.start(mcp_servers=servers, limits__tool_result_chars=500)
    image = {"content": [{"type": "image", "data": PIXEL, "mimeType": "image/png"}]}
    ways = ["1 / 0", "sys.exit(2)", "'x' * 5_000_000", "b'\\x89PNG'", "None", "os.fsdecode(b'a\\xff')"]
    calls = [*(("misbehave", {"how": how}) for how in ways), ("give_up", {}), ("raw", image)]
    raised, exited, flood, *rest = wire.use(*calls)
    assert raised.startswith("Error: ZeroDivisionError") and "SystemExit(2)" in exited
    assert flood == "x" * 500 + "\n[Cut: 4,999,500 more characters (limits.tool_result_chars).]"
    assert rest == [
        "[4 bytes of binary data, left out]",
        "(no output)",
        "a?",
        "Error: Cancelled.",
        "[image: image/png, attached]",
    ]
    wire.session.settings.set("limits.tool_seconds", 0.05)
    assert "no result within 0.05 s" in wire.use(("sleep", {"seconds": 99}))[0]


def test_names_that_clash_or_would_be_refused_all_stay_callable(wire):
    names = ["note", "a.b", "a b", "検索", "1st", "x" * 70, "x" * 71]
    servers = [definition(server, tools=list(map(reading, names))) for server in ("one", "my two")]
    wire.start(mcp_servers=[*servers, {"name": "gone", "command": "no-such-program"}])
    wire.use(("note", {}))
    offered = [name for name in wire.server.requests[0].tools if name not in ("misbehave", "give_up", "save")]
    results = wire.use(*((name, {}) for name in offered))
    assert sorted(results) == sorted(["noted ", *(f"{s}.{n} {{}}" for s in ("one", "my two") for n in names)])


def test_the_history_stays_valid_through_cancels_refusals_deaths_restores_and_switches(wire, log):
    server = definition("a", tools=[reading("sleep"), reading("die")], log=log.path)
    wire.start(mcp_servers=[server], model_switch_history="keep")
    calls = Reply("Let me see.", tool_calls=[("sleep", {"seconds": 99}), ("save", {})])
    wire.interrupt(calls, when=lambda: "tools/call" in log.values("method"))
    assert wire.use(("sleep", {"seconds": 0})) == ['a.sleep {"seconds": 0}']
    cancelled = [text for role, text in wire.server.requests[-1].turns if role == "tool"][:2]
    assert "while it ran" in cancelled[0] and "before it ran" in cancelled[1]
    assert "notifications/cancelled" in log.values("method") and len(log.values("pid")) == 1

    wire.run(wire.session.enter("/checkpoint here"))
    assert "Declined save" in wire.use(("save", {}))[0]
    assert "exited with status 3" in wire.use(("die", {}))[0]
    other = CLAUDE if wire.model == GPT else GPT
    for line in ("/restore here", f"/model {other}", f"/model {wire.model}"):
        wire.run(wire.session.enter(line))
        assert wire.use(("note", {"text": "still here"})) == ["noted still here"]
    wire.run(wire.session.enter("/config tools.allowed nothing"))
    assert wire.run(wire.session.ask("and with no tools?")) == "OK"
    assert not Path("saved").exists()


def test_a_model_that_never_stops_calling_is_stopped(wire):
    wire.start(limits__tool_rounds=2)
    wire.server.default = Reply(tool_calls=[("note", {"text": "again"})])
    assert "limits.tool_rounds" in wire.run(wire.session.send("go")).error
    assert Path("notes").read_text() == "again\n" * 2
    assert wire.use(("note", {})) == ["noted "]
