import asyncio

import pytest

from aia import Session

RACING = """
import sys, threading
from aia import Action, hookimpl

def race(session, folder):
    sys.path.append(folder)
    sys.begun = threading.Event()
    threading.Thread(target=__import__, args=["racing"]).start()
    sys.begun.wait()
    from racing.part import READY
    return READY

@hookimpl
def aia_options(): return [Action(("--race",), "Races", race, "FOLDER")]
"""


def test_a_submodule_waits_for_the_thread_that_is_importing_its_package(aia, chat, write):
    write("here/racing/__init__.py", "import sys, time\nsys.begun.set()\ntime.sleep(0.1)\nREADY = 'ready'")
    write("here/racing/part.py", "from sys import modules\nREADY = modules['racing'].READY")
    chat.drop_in("race", RACING)
    assert aia("--race", "here").stdout == "ready\n"


POOLED = """
import asyncio, time
from concurrent.futures import ThreadPoolExecutor
from aia import Action, hookimpl, in_thread

async def leave(session, _):
    pool = ThreadPoolExecutor()
    session.background(in_thread(pool.submit(time.sleep, 600).result))
    await asyncio.sleep(0)
    return 7

@hookimpl
def aia_options(): return [Action(("--leave",), "Leaves work behind", leave)]
"""


def test_abandoned_work_with_a_pool_of_threads_does_not_hold_up_the_exit(aia, chat):
    chat.drop_in("pooled", POOLED)
    assert aia("--leave").returncode == 7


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


@pytest.mark.parametrize(
    "wait",
    ["await task", "(await asyncio.gather(task))[0]", "await through_another(session, task)", "'later'"],
)
def test_a_directive_may_wait_for_a_question_in_the_background(chat, wait):
    chat.drop_in(
        "aside",
        f"""
        import asyncio
        from aia import Directive, hookimpl

        def through_another(session, task):
            return session.background(asyncio.wait_for(task, 60))

        async def aside(session, args):
            task = session.background(session.ask("meanwhile?"))
            await asyncio.sleep(0.01)
            session.show("Got " + ({wait}))

        @hookimpl
        def aia_directives():
            return [Directive("aside", "Asks", aside, bare=True)]
        """,
    )
    shown = chat.type("/aside", "next")
    assert shown.endswith("Got later\nOK\nOK\n" if "later" in wait else "OK\nGot OK\nOK\n")
    assert {message.text for message in chat.session.transcript} == {"meanwhile?", "next", "OK"}
