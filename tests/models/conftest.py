import asyncio
from pathlib import Path

import pytest

from aia import AnswerStream, Screen, Session


class Recorder(Screen, AnswerStream):
    def __init__(self):
        self.said, self.pieces, self.thoughts = [], [], []

    def say(self, text, style="plain"):
        self.said.append(text)

    def answer(self, label=""):
        return self

    def write(self, text):
        self.pieces.append(text)

    def think(self, text):
        self.thoughts.append(text)


class Talk:
    """A session on the real providers. The `chat` fixture would answer in their place."""

    def __init__(self, runner, model, settings):
        self.run, self.screen = runner.run, Recorder()
        self.session = Session(model, settings={"flags.save": False, **settings}, screen=self.screen)
        self.run(self.session.start())

    @property
    def said(self):
        return "\n".join(self.screen.said)

    def send(self, text="hi", *attachments):
        """The answer as it was shown. What went wrong is in `said`."""
        self.screen.pieces.clear()
        self.run(self.session.send(text, attachments))
        return "".join(self.screen.pieces)


@pytest.fixture
def talk(server):
    """`talk(model, section__key=value)` opens a session."""
    opened = []

    def start(model, **settings):
        opened.append(Talk(runner, model, {key.replace("__", "."): value for key, value in settings.items()}))
        return opened[-1]

    with asyncio.Runner() as runner:
        yield start
        for each in opened:
            runner.run(each.session.close())


@pytest.fixture
def local_model(server, tmp_path, monkeypatch):
    """The name of an embedded model whose answers come from the stand-in."""
    double = Path(__file__).with_name("engine_double")
    monkeypatch.syspath_prepend(double)
    monkeypatch.setenv("PYTHONPATH", str(double))
    (folder := tmp_path / "tiny").mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "chat_template.jinja").write_text("{{ tools }}")
    return f"local/{folder}"
