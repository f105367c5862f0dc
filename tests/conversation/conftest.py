import pytest

EXTRAS = '''
from aia import Mode, ToolSource, hookimpl, read_only

@read_only
def echo(text: str = "seen") -> str:
    """Echoes."""
    return text

async def twice(turn):
    await turn.answer(turn.chief, await turn.chief.ask(turn.args + turn.prompt))

@hookimpl
def aia_tool_sources():
    return [ToolSource("echo", [echo])]

@hookimpl
def aia_modes():
    return [Mode("twice", "Asks twice", twice, usage="[PREFIX]")]
'''


@pytest.fixture
def chat(chat):
    """With a tool, `echo`, and a mode, `twice`, that makes a private request before it answers."""
    chat.drop_in("extras", EXTRAS)
    return chat
