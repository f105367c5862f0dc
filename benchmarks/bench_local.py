"""The embedded model beside Ollama on the same weights, for a short question and a 150-token answer."""

import json
import os
import shutil
import time
from functools import partial
from pathlib import Path

from huggingface_hub import constants, snapshot_download

from aia_plugins.models.local import DEFAULT
from support.servers import CHAT_TEMPLATE, LOOPBACK, Ollama, installed_ollama

from . import Bench, Skip
from .harness.program import Program
from .harness.terminal import Terminal

QUESTION = "Write a very long story about a lighthouse keeper, in ten chapters."
TOKENS = 150
FLAGS = ("--max-tokens", str(TOKENS))
CUT_SHORT = "reached its token limit"  # so both have written as much


def bench_answer(bench: Bench) -> None:
    """AIA is the client of both, so the engines alone differ. Ollama's server is up in either case."""
    ollama = _ollama(bench)
    variables = {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    program = bench.aia(HF_HUB_CACHE=constants.HF_HUB_CACHE, **variables | ollama.env)
    models = DEFAULT, f"ollama/{ollama.model}"

    with program.chat("-m", models[0], *FLAGS) as local, program.chat("-m", models[1], *FLAGS) as served:
        ours, theirs = bench.medians(partial(_warm, local), partial(_warm, served), rounds=3)
    bench.ratio("The embedded model, loaded, in a chat", ours, theirs, of="Ollama", goal=None)

    runs = (partial(_cold, program, model, ollama) for model in models)
    ours, theirs = bench.medians(*runs, rounds=3, warm_up=False)
    bench.ratio("The embedded model, not loaded, one-shot", ours, theirs, of="Ollama", goal=None)


def _warm(chat: Terminal) -> float:
    chat.enter("/clear")
    chat.idle(0.1)
    return chat.ask(QUESTION, until=CUT_SHORT)


def _cold(program: Program, model: str, ollama: Ollama) -> float:
    unload = json.dumps({"model": ollama.model, "keep_alive": 0}).encode()
    LOOPBACK.open(f"{ollama.url}/api/generate", unload).close()
    while json.load(LOOPBACK.open(f"{ollama.url}/api/ps"))["models"]:
        time.sleep(0.05)
    with program.terminal("-m", model, *FLAGS, QUESTION) as terminal:
        return terminal.expect(CUT_SHORT)


def _ollama(bench: Bench) -> Ollama:
    """A server that has the default model's weights, as it imports them, and samples as AIA does."""
    if not (command := installed_ollama()):
        raise Skip("needs ollama on PATH, or micromamba, mamba or conda to install it with")
    files = ["*.json", "*.safetensors", "merges.txt"]
    snapshot = snapshot_download(
        DEFAULT.removeprefix("local/"), allow_patterns=files, ignore_patterns=["*/*"]
    )
    # Ollama refuses the links of which a snapshot is made.
    weights = Path(shutil.copytree(snapshot, bench.folder() / "weights"))
    ollama = bench.enter_context(Ollama(command, bench.folder(), bench.folder()))
    settings = ['stop "<|im_end|>"', "temperature 0.2", "top_p 0.9", "top_k 40", "repeat_penalty 1"]
    lines = [f"FROM {weights}", f'TEMPLATE """{CHAT_TEMPLATE}"""']
    ollama.create(ollama.model, "\n".join(lines + [f"PARAMETER {setting}" for setting in settings]))
    return ollama
