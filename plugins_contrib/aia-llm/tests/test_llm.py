import json
import threading
from pathlib import Path

import pytest

llm = pytest.importorskip("llm")

pytest_plugins = ["aia.testing"]

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\0"


class Parrot(llm.Model):
    """Written as older plugins are: it reads the conversation's responses."""

    model_id = "parrot"
    can_stream = True
    attachment_types = frozenset(["image/png"])

    class Options(llm.Options):
        num_predict: int | None = None
        colour: str | None = None

    def execute(self, prompt, stream, response, conversation):
        earlier = [[each.prompt.prompt, each.text()[:9]] for each in conversation.responses]
        files = [len(file.content_bytes()) for file in prompt.attachments]
        yield json.dumps(
            {"prompt": prompt.prompt, "system": prompt.system, "earlier": earlier, "files": files}
            | prompt.options.model_dump(exclude_none=True)
        )
        response.set_usage(input=7, output=3)


class Adder(llm.Model):
    """Written as newer plugins are: it reads the prompt's messages, and signs its reasoning."""

    model_id = "adder"
    supports_tools = True
    supports_schema = True

    def execute(self, prompt, stream, response, conversation):
        *earlier, last = prompt.messages
        if prompt.schema:
            yield json.dumps({"fields": list(prompt.schema["properties"])})
        elif last.role == "tool":
            yield f"It is {last.parts[0].output}, {earlier[-1].parts[0].provider_metadata['signed']}."
        else:
            yield llm.parts.StreamEvent("reasoning", "Hmm.", provider_metadata={"signed": "says Adder"})
            response.add_tool_call(llm.ToolCall(prompt.tools[0].name, {"a": 2, "b": 3}))


class Locked(llm.KeyModel):
    model_id = "locked"
    needs_key = "locked"

    def execute(self, prompt, stream, response, conversation, key):
        raise llm.ModelError(f"The key {key} is refused.")


class Endless(llm.Model):
    model_id = "endless"
    stopped = threading.Event()

    def execute(self, prompt, stream, response, conversation):
        try:
            while not self.stopped.wait(0.01):
                yield "more "
        finally:
            self.stopped.set()


class Models:
    __name__ = "models"

    @llm.hookimpl
    def register_models(self, register):
        register(Parrot(), aliases=["polly"])
        for model in (Adder(), Locked(), Endless()):
            register(model)


@pytest.fixture(autouse=True)
def plugin(chat, monkeypatch):
    monkeypatch.setenv("LLM_USER_PATH", str(Path("llm").absolute()))
    llm.pm.register(Models(), "models")
    chat.plug_in(Path(__file__).parents[1] / "aia_llm.py")
    yield
    llm.pm.unregister(name="models")


def heard(chat, *words):
    return json.loads(chat.command("-m", "llm/parrot", "say hello", *words).stdout)


def test_a_model_answers_under_its_alias_with_its_usage(chat):
    turn = json.loads(chat.command("-m", "llm/polly", "--json", "say hello").stdout)
    assert (json.loads(turn["answer"])["prompt"], turn["usage"]["total_tokens"]) == ("say hello", 10)


def test_the_models_are_listed(chat):
    [line] = [
        line for line in chat.command("--list-models", "llm/").stdout.splitlines() if "llm/adder" in line
    ]
    assert "tools" in line


def test_an_older_plugin_gets_the_conversation(chat):
    chat.start("llm/parrot", system_prompt="Be brief.")
    chat.type("one")
    second = json.loads(chat.type("two"))
    assert (second["system"], second["earlier"]) == ("Be brief.", [["one", '{"prompt"']])


def test_an_image_is_passed_on(chat):
    Path("cat.png").write_bytes(PNG)
    assert heard(chat, "cat.png")["files"] == [len(PNG)]


def test_options_go_under_the_models_own_names(chat):
    said = heard(chat, "--max-tokens", "9", "--option", "colour=green")
    assert (said["num_predict"], said["colour"]) == (9, "green")


def test_sampling_that_a_model_lacks_is_named(chat):
    assert "takes no temperature" in chat.command("-m", "llm/parrot", "-t", "1", "say hello").stderr


def test_a_tools_result_goes_back_with_the_signed_reasoning(chat):
    Path("sums.py").write_text('def add(a: int, b: int) -> int:\n    """Adds."""\n    return a + b\n')
    result = chat.command(
        "-m", "llm/adder", "--tools", "sums.py", "--tool-approval", "approve", "add 2 and 3"
    )
    assert result.stdout == "It is 5, says Adder.\n"


def test_a_schema_is_passed_on(chat):
    Path("s.json").write_text('{"type": "object", "properties": {"fields": {}}}')
    result = chat.command("-m", "llm/adder", "--schema", "s.json", "list them")
    assert json.loads(result.stdout) == {"fields": ["fields"]}


@pytest.mark.parametrize(("model", "cause"), [("parot", "Did you mean parrot"), ("locked", "llm keys set")])
def test_a_mistake_is_named(chat, model, cause):
    assert cause in chat.command("-m", f"llm/{model}", "say hello").stderr


def test_a_failure_shows_no_key(chat):
    (llm.user_dir() / "keys.json").write_text('{"locked": "sk-locked-0123456789"}')
    assert "The key [secret] is refused." in chat.command("-m", "llm/locked", "say hello").stderr


def test_a_cancel_stops_the_model(chat):
    async def first_word():
        words = chat.session.stream("go on")
        await anext(words)
        await words.aclose()

    chat.start("llm/endless")
    chat.run(first_word())
    assert Endless.stopped.wait(30)
