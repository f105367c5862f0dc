"""Real models and servers. What is missing is installed under the virtual environment, once."""

import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants, snapshot_download

from support.servers import CHAT_TEMPLATE, Ollama, installed_ollama, pip_installed

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(900))


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A small chat model, for `-m local/FOLDER`. It is too small to answer well."""
    files = ["*.json", "*.safetensors", "merges.txt"]
    snapshot = snapshot_download(TEST_MODEL, allow_patterns=files, ignore_patterns=["*/*"])
    # Ollama refuses the links of which a snapshot is made.
    return Path(shutil.copytree(snapshot, tmp_path_factory.mktemp("model") / "smol"))


@pytest.fixture(scope="session")
def hub_env():
    """Keeps the real download cache for a command that runs with a scratch HOME."""
    return {"HF_HUB_CACHE": constants.HF_HUB_CACHE}


@pytest.fixture(scope="session")
def ollama_program():
    if not (program := installed_ollama()):
        pytest.skip("needs ollama on PATH, or micromamba, mamba or conda to install it with")
    return program


@pytest.fixture(scope="session")
def start_ollama(ollama_program, model_folder, tmp_path_factory):
    """Starts one more server that has the model. Use it in a `with`."""
    store = tmp_path_factory.mktemp("ollama-models")

    def start():
        return Ollama(ollama_program, tmp_path_factory.mktemp("ollama"), store)

    with start() as server:
        # Several threads would spin while they wait for each other on a busy machine.
        settings = ['stop "<|im_end|>"', "temperature 0", "num_predict 200", "num_ctx 4096", "num_thread 1"]
        lines = [f"FROM {model_folder}", f'TEMPLATE """{CHAT_TEMPLATE}"""']
        server.create(server.model, "\n".join(lines + [f"PARAMETER {setting}" for setting in settings]))
    return start


@pytest.fixture(scope="session")
def ollama(start_ollama):
    """A running server. Add `ollama.env` to the environment, and ask for `ollama/smol`."""
    with start_ollama() as server:
        yield server


@pytest.fixture(scope="session")
def litellm_proxy_program():
    """The proxy pins its own dependencies, so it gets an environment of its own."""
    return pip_installed("litellm-proxy", "litellm[proxy]") / "litellm"
