{% import cookiecutter.kind ~ ".jinja" as kind with context -%}
from pathlib import Path

import pytest

pytest_plugins = ["aia.testing"]


@pytest.fixture(autouse=True)
def plugin(chat):
    chat.plug_in(Path(__file__).parents[1] / "aia_{{ cookiecutter.__identifier }}.py")


{{ kind.test() }}
