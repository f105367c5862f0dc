"""A crew and a mode through a real LiteLLM proxy that balances two servers, one of which is lost."""

import os
import re
from pathlib import Path

from support.servers import Server, free_port

KEY = "sk-team-0123456789abcdef0123456789abcdef"
TROUBLE = "Error|failed|Falling back"
MANUAL = Path(__file__).parents[2] / "docs/models.md"


def manuals_config(first, second):
    """The set-up that the manual shows, on this test's servers."""
    config = re.search(r"```yaml\n(# gateway.yml\n.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    config = config.replace("http://gpu1:11434", first.url).replace("http://gpu2:11434", second.url)
    # One sentence at a time, or a model this small runs on to its token limit.
    first.create("brief", f'FROM {first.model}\nPARAMETER stop "."\nPARAMETER stop "<|im_end|>"')
    return config.replace("qwen3", "brief")


def start_proxy(program, folder, config):
    (folder / "gateway.yml").write_text(config)
    port = free_port()
    command = [program, "--config", "gateway.yml", "--host", "127.0.0.1", "--port", str(port)]
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true"}
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LITELLM_MASTER_KEY": KEY, **offline}
    return Server(command, port, folder / "proxy.log", env, health="/health/liveliness")


def test_a_crew_and_a_mode_outlast_one_of_two_servers(
    litellm_proxy_program, start_ollama, terminal, tmp_path
):
    with (
        start_ollama() as first,
        start_ollama() as second,
        start_proxy(litellm_proxy_program, tmp_path, manuals_config(first, second)) as proxy,
    ):
        env = {"LITELLM_PROXY_API_BASE": proxy.url, "LITELLM_PROXY_API_KEY": KEY}
        chat = terminal("--chat", "-t", "0", "-m", ",".join(["litellm_proxy/team"] * 3), env=env)
        for _ in range(6):
            assert "Paris" in chat.enter("What is the capital of France?")
            if first.answered() and second.answered():
                break
            chat.enter("/clear")
        assert first.answered() and second.answered()
        assert not re.search(TROUBLE, chat.text), chat.text

        # Lost in the middle of a turn: an answer may be cut short, and the chat goes on.
        chat.send("Tell me a story about Paris.\r")
        chat.until(lambda text: re.search("waiting|writing", text))
        first.stop()
        chat.ready()

        chat.enter("/clear")
        before, served = len(chat.text), second.answered()
        assert "Rome" in chat.enter("What is the capital of Italy?")[before:]
        chat.enter("/clear")
        chat.enter("/verify")
        assert "Running verification" in chat.enter("What is the capital of Spain?")
        assert not re.search(TROUBLE, chat.text[before:]), chat.text
        assert second.answered() >= served + 6
