"""Conversations with a real model: embedded, and on Ollama by each way that there is to reach it."""

import base64
import json
import os
import re
import shutil

import pytest

from aia import config_dir

CITY = {"type": "object", "properties": {"city": {"type": "string", "maxLength": 20}}, "required": ["city"]}
WAYS = {
    "local": ("", "litellm"),
    "ollama": ("ollama/smol", "litellm"),
    "direct-openai": ("openai/smol", "litellm"),
    "direct-anthropic": ("anthropic/smol", "litellm"),
    "direct-responses": ("lab/smol", "litellm"),
    "litellm-ollama": ("ollama/smol", "direct"),
    "litellm-responses": ("openai/responses/smol", "direct"),
    "litellm-anthropic": ("anthropic/smol", "direct"),
}


@pytest.fixture(params=WAYS)
def ask(request, aia, model_folder):
    model, disabled = WAYS[request.param]
    env = {"AIA_PLUGINS__DISABLED": disabled} | (request.getfixturevalue("ollama").env if model else {})

    if model.startswith("lab/"):
        env["AIA_PROVIDERS"] = json.dumps({"lab": {"url": env["OPENAI_BASE_URL"], "protocol": "responses"}})

    def run(*arguments, model=model or f"local/{model_folder}", **options):
        return aia("-m", model, "-t", "0", *arguments, env=env, **options)

    return run


def test_a_conversation_carries_on(ask):
    lines = "What is the capital of France?\nAnd what is the capital of Italy?\n"
    result = ask("--json", "--script", "-", input=lines)
    assert result.returncode == 0, result.stderr
    first, second = map(json.loads, result.stdout.splitlines())
    assert "Paris" in first["answer"]
    assert "Rome" in second["answer"]
    assert 0 < first["usage"]["input_tokens"] < second["usage"]["input_tokens"]


# Ollama's Responses API calls such an answer complete.
@pytest.mark.parametrize("ask", [way for way in WAYS if "responses" not in way], indirect=True)
def test_the_token_limit_is_reported(ask):
    result = ask("--max-tokens", "5", "Tell me a long story about a robot.")
    assert result.returncode == 1 and result.stdout.strip()
    assert "reached its token limit" in result.stderr


@pytest.mark.parametrize("ask", ["local", "ollama"], indirect=True)
def test_a_schema_is_enforced(ask, tmp_path):
    (schema := tmp_path / "city.json").write_text(json.dumps(CITY | {"additionalProperties": False}))
    result = ask("--schema", schema, "What is the capital of France?")
    assert result.returncode == 0, result.stderr
    assert list(json.loads(result.stdout)) == ["city"]


@pytest.mark.parametrize("ask", ["local", "ollama"], indirect=True)
def test_a_conversation_past_the_context_is_refused_and_not_cut(ask):
    result = ask("Sum this up.", input="hello " * 9000)
    assert (result.returncode, result.stdout) == (1, "")
    assert "/compact" in result.stderr


@pytest.mark.parametrize("ask", ["ollama"], indirect=True)
def test_a_long_message_that_fits_is_answered(ask):
    result = ask(
        "--max-tokens", "1", "Which city is named?", input="Paris is wonderful, everybody agrees. " * 120
    )
    assert result.stdout.strip() and "/compact" not in result.stderr


# A model this small calls no tools unprompted, so its template shows it examples to follow.
EXAMPLES = "".join(
    f"<|im_start|>user\nWeather in {city}?<|im_end|>\n<|im_start|>assistant\n"
    f'CALL {{"name": "weather", "arguments": {{"city": "{city}"}}}}<|im_end|>\n'
    f"<|im_start|>user\nReport: It is {sky}.<|im_end|>\n<|im_start|>assistant\nIt is {sky}.<|im_end|>\n"
    for city, sky in [("Rome", "sunny"), ("Oslo", "snowing")]
)
OLLAMA_TEMPLATE = """{{ if .Tools }}{{ end }}{{ range .Messages }}{{ if eq .Role "tool" }}<|im_start|>user
Report: {{ .Content }}{{ else }}<|im_start|>{{ .Role }}
{{ if .ToolCalls }}CALL {{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}{{ else }}{{ .Content }}{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
JINJA_TEMPLATE = """{% if tools %}{% endif %}{% for m in messages %}{% if m.role == "tool" %}<|im_start|>user
Report: {{ m.content }}{% else %}<|im_start|>{{ m.role }}
{% if m.tool_calls %}{{ m.tool_calls[0].function | tojson }}{% else %}{{ m.content }}{% endif %}
{%- endif %}<|im_end|>
{% endfor %}<|im_start|>assistant
{{ "" }}"""
WEATHER_PLUGIN = """
from aia import ToolSource, hookimpl, read_only

@read_only
def weather(city: str) -> str:
    "The weather in a city."
    return f"It is foggy in {city}."

@hookimpl
def aia_tool_sources():
    return [ToolSource("weather", [weather])]
"""


def test_a_tool_is_called_and_its_result_is_read(ask, request, model_folder, tmp_path):
    model = WAYS[request.node.callspec.id][0]
    if model:
        modelfile = f'FROM smol\nTEMPLATE """{EXAMPLES}{OLLAMA_TEMPLATE}"""'
        request.getfixturevalue("ollama").create("smol-tools", modelfile)
    else:
        folder = shutil.copytree(model_folder, tmp_path / "smol-tools", copy_function=os.symlink)
        (folder / "chat_template.jinja").write_text(EXAMPLES.replace("CALL ", "") + JINJA_TEMPLATE)
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/weather.py").write_text(WEATHER_PLUGIN)
    result = ask("Weather in Paris?", model=f"{model}-tools" if model else f"local/{folder}")
    assert "foggy" in result.stdout, result.stderr


@pytest.mark.parametrize("ask", ["ollama"], indirect=True)
def test_an_image_for_a_model_without_eyes_is_refused(ask, tmp_path):
    dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
    (tmp_path / "dot.png").write_bytes(base64.b64decode(dot))
    result = ask("--max-tokens", "5", "What is this?", tmp_path / "dot.png")
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not take images" in result.stderr


def test_with_no_key_a_model_that_ollama_holds_answers(aia, ollama):
    result = aia("--max-tokens", "20", "What is the capital of France?", env={"OLLAMA_HOST": ollama.url})
    assert "so ollama/smol" in result.stderr and result.stdout.strip()


def test_with_no_key_a_chat_downloads_and_starts_the_embedded_model(terminal):
    chat = terminal("--chat", env={"HF_HOME": "hub"})
    chat.until("█", timeout=600)
    screen = chat.until("Entering interactive chat mode", timeout=800)
    assert "For a stronger one" in screen
    promised, fetched = re.findall(r"\((?:a )?(\d+) MB", screen)
    assert promised == fetched
    assert "Paris" in chat.enter("What is the capital of France?")
    chat.send("Write a very long story.\r")
    chat.until(lambda text: text.count("AI:") == 2)
    chat.send("\x03")
    chat.ready()
    assert "Rome" in chat.enter("Never mind. What is the capital of Italy?")
    chat.send("\x04")
    assert chat.finish() == 0
