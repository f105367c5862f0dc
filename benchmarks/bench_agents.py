"""What AIA adds to a coding agent's answer. The agent is scripted, and answers at once."""

import json
import sys
from functools import partial

from support import scripted_agent
from support.agents import AgentsModel

from . import PROMPT, Bench, Terminal

TYPING_SECONDS = 1.5


def bench_later_answer(bench: Bench) -> None:
    """The agent takes a second to open a session, so any that is not opened ahead shows."""
    model = bench.enter_context(AgentsModel(default="Scattering"))  # type: ignore[no-untyped-call]
    aia = bench.aia()
    command = [sys.executable, "-S", scripted_agent.__file__, model.url]
    entry = {"command": command, "env": {"LOG": "/dev/null", "QUIRKS": "slow"}}
    aia.write(".config/aia/aia.yml", json.dumps({"agents": {"bot": entry}}))
    project = bench.folder()

    def answer(chat: Terminal) -> float:
        chat.idle(TYPING_SECONDS)
        seconds = chat.ask("why is the sky blue?", "Scattering")
        chat.expect(PROMPT)
        return seconds

    for kind, flags in {"no tools": [], "-w": ["-w"]}.items():
        with Terminal([aia.command, "--chat", "-m", "agent/bot", *flags], project, aia.env) as chat:
            chat.expect(PROMPT)
            chat.idle(3 * TYPING_SECONDS)
            bench.limit(f"Enter to an agent's first answer, after typing, {kind}", answer(chat), goal=None)
            (later,) = bench.medians(partial(answer, chat), warm_up=False)
            bench.limit(f"Enter to an agent's later answer, {kind}", later, goal=0.1)
