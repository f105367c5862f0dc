"""Whatever was done to a conversation, each request holds just what it should, in a form that is valid.

Every text is a numbered mark: Q a question, A an answer, T a tool's result, S a summary, and D a
mode's draft. The test keeps its own list of marks, and reads the marks back from the requests that
reach a strict server through the real providers.
"""

import asyncio
import itertools
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from aia import Screen, Session
from support.standin import Reply

GPT, CLAUDE = "gpt-4o-mini", "claude-haiku-4-5"
CREWS = st.sampled_from([[GPT], [CLAUDE], [GPT, CLAUDE], [CLAUDE, GPT]])
ENDINGS = st.sampled_from(
    ["whole", "cut", "refused", "tool", "declined tool", "cancel in tool", "cancel", "cancel early"]
)
PLUGIN = '''
import asyncio
from aia import Guard, Mode, Refused, ToolSource, hookimpl, read_only

@read_only
async def act(how: str, mark: str) -> str:
    """Acts."""
    if how == "cancel in tool":
        await asyncio.Event().wait()
    return mark[::-1]

def decline(session, use):
    if use.arguments["how"] == "declined tool":
        raise Refused("Declined.")

async def rethink(turn):
    draft = await turn.new_robot("Drafter").ask("Draft: " + turn.prompt)
    await turn.answer(turn.chief, turn.prompt + " Improve on " + draft.lower())

@hookimpl
def aia_tool_sources():
    return [ToolSource("actor", [act])]

@hookimpl
def aia_guards():
    return [Guard(before_tool=decline)]

@hookimpl
def aia_modes():
    return [Mode("rethink", "Drafts first", rethink)]
'''


class Watcher(Screen):
    """Says when every robot has got to where the test presses Ctrl+C."""

    def __init__(self):
        self.robots = []

    def _track(self, activity):
        if not activity.label.startswith("Drafter"):
            self.robots.append(activity)

    def all_are(self, state, count):
        return sum(robot.state.startswith(state) and not robot.ended for robot in self.robots) == count


def marks_in(request):
    """The questions that a summary of unfinished work quotes count as part of it."""
    turns = [(role, re.sub(r"<user>\nQ\d+\n</user>", "", text)) for role, text in request.turns]
    return [(role == "user", mark) for role, text in turns for mark in re.findall(r"\b[QATSD]\d+\b", text)]


class Conversation(RuleBasedStateMachine):
    server = None

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        os.environ["XDG_DATA_HOME"] = self.folder.name
        self.loop, self.screen, self.numbers = asyncio.Runner(), Watcher(), itertools.count()
        self.session, self.saved = None, False
        self.turns = []
        """Each is a first mark, and the marks that each seat added. A summary has none."""
        self.checkpoints, self.summarised, self.failed = [], {}, None

    def teardown(self):
        if self.session:
            self.loop.run(self.session.close())
        self.loop.close()
        self.folder.cleanup()

    def mark(self, kind):
        return f"{kind}{next(self.numbers)}"

    def expected(self, seat, turns=None):
        """A robot's own marks are the assistant's or a tool's. Of the others it hears only answers."""
        marks = []
        for first, said in self.turns if turns is None else turns:
            marks += [(True, first), *((False, mark) for mark in said.get(seat, ()))]
            marks += [
                (True, m) for other, theirs in said.items() if other != seat for m in theirs if m[0] == "A"
            ]
        return marks

    def open(self, model, **given):
        self.session = Session(model, settings=given, screen=self.screen)
        self.session.interactive = True  # elsewhere a cancel ends the run, and its question stays saved
        self.loop.run(self.session.start())

    def enter(self, line, cancel_when=None):
        async def work():
            task = asyncio.create_task(self.session.reporting(self.session.enter(line)))
            while cancel_when and not task.done() and not cancel_when():
                await asyncio.sleep(0.001)
            if cancel_when:
                task.cancel()
            with suppress(asyncio.CancelledError):
                await task

        self.server.requests.clear()
        self.loop.run(work())

    def ask(self, line, question, ending, earlier, in_mode=False):
        """Enters a line that puts the question after the earlier turns. Returns what each seat said."""
        crew = self.crew[:1] if in_mode else self.crew
        answers, result, draft = [self.mark("A") for _ in crew], self.mark("T"), self.mark("D")

        def reply(request):
            answer = answers[crew.index(request.model)]
            if "Draft:" in request.prompt:
                return draft
            if "tool" in ending and request.turns[-1][0] != "tool":
                return Reply(tool_calls=[("act", {"how": ending, "mark": result[::-1]})])
            if ending == "cancel early":
                return Reply(delay=60)
            if ending == "refused":
                return Reply(status=400)
            return Reply(
                answer, finish="length" * (ending == "cut"), end="stall" if ending == "cancel" else "done"
            )

        self.server.default = reply
        self.enter(
            line,
            {
                "cancel": lambda: self.screen.all_are("writing", len(crew)),
                "cancel in tool": lambda: self.screen.all_are("running", len(crew)),
                "cancel early": lambda: len(self.server.requests) == len(crew) + in_mode,
            }.get(ending),
        )
        for seat, model in enumerate(crew):
            request = next(r for r in self.server.requests if r.model == model and "Draft:" not in r.prompt)
            assert marks_in(request) == self.expected(seat, [*earlier, (question, {})])
        if ending in ("refused", "cancel early"):
            return {}
        self.saved = True
        own = [result] * (ending == "tool")
        return {seat: own + [answer] * (ending != "cancel in tool") for seat, answer in enumerate(answers)}

    def summary(self, line):
        mark = self.server.default = self.mark("S")
        self.enter(line)
        [request] = self.server.requests
        assert marks_in(request) == self.expected(0) and not request.tools
        self.summarised[mark], self.turns = self.turns, [(mark, {})]

    @property
    def has_turn(self):
        return bool(self.turns and self.turns[-1][1])

    @property
    def has_any_turn(self):
        return any(said for _, said in self.turns)

    @initialize(crew=CREWS)
    def start(self, crew):
        self.crew = crew
        self.open(",".join(crew))

    @rule(ending=ENDINGS, in_mode=st.booleans())
    def message(self, ending, in_mode):
        if in_mode:
            self.enter("/rethink")
            # A mode that fails with nothing said falls back, which is a plain message's case.
            ending = "whole" if ending == "refused" else ending
        question = self.mark("Q")
        said = self.ask(question, question, ending, self.turns, in_mode)
        self.turns = [*self.turns, (question, said)] if said else self.turns
        self.failed = None if said else question

    @rule(first=ENDINGS, second=ENDINGS)
    def message_and_retry(self, first, second):
        self.message(first, in_mode=False)
        earlier, question = (self.turns, self.failed) if self.failed else (self.turns[:-1], self.turns[-1][0])
        if said := self.ask("/retry", question, second, earlier):
            self.turns, self.failed = [*earlier, (question, said)], None

    @rule()
    def undo(self):
        self.enter("/undo")
        if self.failed:
            self.failed = None
        elif self.has_turn:
            self.turns = self.turns[:-1]
        elif self.turns:
            self.turns = self.summarised.get(self.turns[-1][0], self.turns)

    @rule()
    def checkpoint(self):
        self.enter("/checkpoint")
        self.checkpoints.append(self.turns)

    @precondition(lambda self: self.checkpoints)
    @rule(data=st.data())
    def restore(self, data):
        number = data.draw(st.integers(1, len(self.checkpoints)))
        self.enter(f"/restore {number}")
        self.checkpoints = self.checkpoints[:number]
        self.turns, self.failed = self.checkpoints[-1], None

    @precondition(lambda self: len(self.turns) > 2)
    @rule()
    def clear(self):
        self.enter("/clear")
        self.turns, self.checkpoints, self.failed = [], [], None

    @precondition(lambda self: self.has_any_turn)
    @rule()
    def compact(self):
        self.summary("/compact")

    @rule(crew=CREWS, way=st.sampled_from(["keep", "summarize", "replay", "clean"]))
    def switch(self, crew, way):
        line, replayed = f"/model {','.join(crew)}", {}

        def replay(request):
            return replayed.setdefault((marks_in(request)[-1][1], crew.index(request.model)), self.mark("A"))

        self.enter(f"/config model_switch_history {way}")
        if crew != self.crew and way == "summarize" and self.has_any_turn:
            self.summary(line)
        else:
            self.server.default = replay
            self.enter(line)
        if crew != self.crew and way == "clean":
            self.turns = []
        if crew != self.crew and way == "replay":
            seats = range(len(crew))
            self.turns = [
                (q, {seat: [replayed[q, seat]] for seat in seats if said}) for q, said in self.turns
            ]
        self.crew = crew

    @precondition(lambda self: self.saved)
    @rule()
    def resume(self):
        self.loop.run(self.session.close())
        self.open(None, **{"continue": True})
        self.failed = None

    @invariant()
    def the_next_request_is_right_in_both_protocols(self):
        assert [member.model for member in self.session.crew] == self.crew
        self.server.default = "OK"
        for (seat, member), model in itertools.product(enumerate(self.session.crew), (GPT, CLAUDE)):
            self.loop.run(self.session.robot(member._replace(model=model)).ask("And now?"))
            assert marks_in(self.server.requests[-1]) == self.expected(seat)
        assert not self.server.rejected


def test_any_mix_of_steps_leaves_the_next_request_exact_and_valid(server, monkeypatch):
    plugins = Path.home() / ".config" / "aia" / "plugins"
    plugins.mkdir(parents=True)
    (plugins / "actor.py").write_text(PLUGIN)
    monkeypatch.setenv("XDG_DATA_HOME", "each example sets its own")
    monkeypatch.setattr(Conversation, "server", server)
    run_state_machine_as_test(Conversation, settings=settings(max_examples=20, stateful_step_count=20))
