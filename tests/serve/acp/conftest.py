import os
import sys
import threading
from contextlib import ExitStack

import pytest

from aia import testing
from support.editor import Editor


@pytest.fixture
def editor(chat, monkeypatch):
    """Runs `aia --acp FLAGS...` in a thread, on the scripted model. A second call ends the first run."""
    running = ExitStack()

    def start(*flags, files=False):
        running.close()
        reading, writing = os.pipe()
        monkeypatch.setattr(sys, "stdin", running.enter_context(open(reading)))  # noqa: SIM115
        pipe = open(writing, "w", buffering=1)  # noqa: SIM115
        client = Editor(lambda line: print(line, file=pipe))
        monkeypatch.setattr(testing._TestConsole, "write", lambda _, line: client.lines.put(line))

        def serve():
            result = chat.command("--acp", *flags)
            print(result.stderr, file=sys.stderr)
            client.lines.put("")

        thread = threading.Thread(target=serve)
        thread.start()
        running.callback(thread.join)
        running.callback(pipe.close)
        client.initialize(files=files)
        return client

    start.end = running.close
    with running:
        yield start
