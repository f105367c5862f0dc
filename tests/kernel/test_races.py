import asyncio
import importlib
import sys
import threading
from pathlib import Path

import pytest

from aia import Session, in_thread
from aia.command.process import wait_for_parent_packages


def test_a_submodule_waits_for_the_thread_that_is_importing_its_package(scratch_home, monkeypatch):
    Path("racing").mkdir()
    Path("racing/__init__.py").write_text("import sys, time\nsys.begun.set()\ntime.sleep(0.1)\nREADY = True")
    Path("racing/part.py").write_text("from sys import modules\nREADY = modules['racing'].READY")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "begun", threading.Event(), raising=False)

    wait_for_parent_packages()

    async def race():
        loading = asyncio.create_task(in_thread(importlib.import_module, "racing"))
        await asyncio.sleep(0)
        sys.begun.wait()
        assert importlib.import_module("racing.part").READY
        await loading

    asyncio.run(race())


CANCELLED_LISTENER = """
import asyncio
from aia import Listener, SessionClosing, TurnEnded, hookimpl

async def slow(session, event):
    asyncio.current_task().cancel()
    await asyncio.sleep(60)

def note(session, event):
    session.state("heard", list).append(type(event).__name__)

@hookimpl
def aia_listeners():
    return [Listener(event, run) for event in (TurnEnded, SessionClosing) for run in (slow, note)]
"""


def test_a_cancel_that_lands_in_a_listener_skips_no_other_and_no_closing(chat, server):
    chat.drop_in("slow", CANCELLED_LISTENER)

    async def talk():
        session = Session()
        heard, left = session.state("heard", list), session.background(asyncio.sleep(60))
        for work in (session.ask("hi"), session.close()):
            with pytest.raises(asyncio.CancelledError):
                await asyncio.create_task(work)
        assert heard == ["TurnEnded", "SessionClosing"] and len(session.transcript) == 2 and left.cancelled()

    asyncio.run(talk())
