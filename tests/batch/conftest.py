import pytest


@pytest.fixture
def echo(chat):
    """A chat whose model repeats each message."""
    chat.model.default = lambda request: request.messages[-1].text
    return chat


@pytest.fixture
def classify(prompt):
    return prompt("classify", "---\nparameters:\n  text: null\n  tone: calm\n---\n<%= tone %>: <%= text %>\n")
