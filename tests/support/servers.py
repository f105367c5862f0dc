"""Real model servers on loopback, for tests/real and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
INSTALLED = Path(sys.prefix) / "real"
CHAT_TEMPLATE = """{{- if not .System }}<|im_start|>system
You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """A program that serves HTTP on `port`. It is ready once `health` answers."""

    def __init__(self, command, port, log, env, health="/"):
        self.url, self.log = f"http://127.0.0.1:{port}", log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, env=env, cwd=log.parent, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + 150
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                LOOPBACK.open(self.url + health, timeout=5).close()
                return
            except OSError:
                time.sleep(0.2)
        self.stop()
        raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")

    def stop(self):
        """End it and its children at once, as a crash would."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.stop()


def conda_installed(folder, package, command, env=None):
    """A program from conda-forge, installed on first use. None if there is nothing to install it with."""
    program = INSTALLED / folder / "bin" / command
    if not program.exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if conda is None:
            return None
        source = ["--override-channels", "-c", "conda-forge", package]
        subprocess.run([conda, "create", "-qy", "-p", INSTALLED / folder, *source], env=env, check=True)
    return program


def pip_installed(folder, requirement):
    """The `bin` of an environment that has this package alone, made on first use."""
    home = INSTALLED / folder
    if not (home / "ready").exists():
        uv = [sys.executable, "-m", "uv", "-q"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", home / "bin/python", requirement]
        subprocess.run([*uv, *install], check=True)
        (home / "ready").touch()
    return home / "bin"


def installed_ollama():
    """Its command, or None."""
    found = shutil.which("ollama")
    return Path(found) if found else conda_installed("ollama", "ollama=*=cpu*", "ollama")


class Ollama(Server):
    model = "smol"

    def __init__(self, program, home, store):
        self.program, self.home, port = program, home, free_port()
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": str(store),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",
        }
        super().__init__([program, "serve"], port, home / "ollama.log", self.variables)

    @property
    def env(self):
        """Variables with which `ollama/smol`, `openai/smol` and `anthropic/smol` all reach this server."""
        return {
            "OLLAMA_API_BASE": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "ignored-by-ollama",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "ignored-by-ollama",
        }

    def create(self, name, modelfile):
        (self.home / "Modelfile").write_text(modelfile)
        command = [self.program, "create", name, "-f", self.home / "Modelfile"]
        subprocess.run(command, env=self.variables, check=True, capture_output=True)

    def answered(self):
        """How many chat requests its log shows."""
        return self.log.read_text().count('"/v1/chat/completions"')
