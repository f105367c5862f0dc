import gc
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from aia.host import discovery
from aia.host.loading import Loader
from aia.kit import isolation
from support.command import AIA, ROOT
from support.crews import play
from support.standin import StandIn
from support.terminal import Terminal

pytest_plugins = ["aia.testing"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Searching the collected tests and the libraries for garbage, again and again, took a fifth of a run.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def libraries_set_aside():
    """Each reload collects garbage, and would search all that earlier tests imported, such as litellm."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def own_root_for_inner_runs(tmp_path_factory):
    """A pytest that a test starts would otherwise prune older runs' folders, and race others to do so."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DEBUG_TEMPROOT", str(tmp_path_factory.mktemp("inner")))
        yield


@pytest.fixture(scope="session", autouse=True)
def built_ins_as_installed():
    """In a checkout, each session and each line would read all their source, to see if it was edited."""
    is_editable = discovery._editable
    built_ins = str(ROOT / "plugins" / "aia_plugins")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            discovery, "_editable", lambda path: not path.startswith(built_ins) and is_editable(path)
        )
        yield


@pytest.fixture(scope="session", autouse=True)
def built_ins_loaded_once():
    """Sessions share them, as a server's do. To find and load them for each took a sixth of a run."""
    real_locator, real_load = discovery._locator, Loader.load
    locate_once = cache(real_locator())
    loaded = {}

    def locator():
        locate = real_locator()
        return lambda module: (locate_once if module.startswith("aia_plugins.") else locate)(module)

    def load(loader, source, *, again):
        if again:  # that may replace modules that the others use
            loaded.clear()
        if again or source.files or source.origin != "built-in":
            return real_load(loader, source, again=again)
        if source.entry not in loaded or loaded[source.entry].source != source:
            loaded[source.entry] = real_load(loader, source, again=False)
        return loaded[source.entry]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(discovery, "_locator", locator)
        patch.setattr(Loader, "load", load)
        yield


@pytest.fixture(scope="session")
def reading_processes():
    workers = isolation._Workers()
    yield SimpleNamespace(run=workers.run)
    workers.close()


@pytest.fixture
def warm_readers(reading_processes, monkeypatch):
    """Documents are read in processes that earlier tests have started, which takes longer than reading."""
    monkeypatch.setattr(isolation, "_Workers", lambda: reading_processes)


@pytest.fixture(scope="session")
def used_cache(tmp_path_factory):
    """The cache of a user who has asked the common models before. A first price takes a third of a run."""
    home = tmp_path_factory.mktemp("used")
    with StandIn() as standin:
        arguments = [AIA, "-m", "gpt-4o-mini,gpt-4o,claude-haiku-4-5", "say hi"]
        environment = {"HOME": str(home), **standin.env}
        subprocess.run(arguments, env=environment, cwd=home, input=b"", capture_output=True, check=True)
    return home / ".cache"


@pytest.fixture
def server(scratch_home, monkeypatch, used_cache):
    """A stand-in for OpenAI and Anthropic, with the environment pointed at it and `gpt-4o-mini` set."""
    shutil.copytree(used_cache, scratch_home / ".cache", dirs_exist_ok=True)
    with StandIn() as standin:
        for name, value in {**standin.env, "AIA_MODEL": "gpt-4o-mini"}.items():
            monkeypatch.setenv(name, value)
        yield standin
    assert not standin.rejected


@pytest.fixture
def aia(scratch_home):
    """Runs the installed command in the scratch home, with no terminal: `aia("a message", input="piped")`."""

    def run(*arguments, input="", env=None, timeout=90, **options):
        result = subprocess.run(
            [AIA, *map(os.fspath, arguments)],
            input=input.encode() if isinstance(input, str) else input,
            env=os.environ | (env or {}),
            capture_output=True,
            start_new_session=True,
            timeout=timeout,
            **options,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        return result

    return run


@pytest.fixture
def terminal(scratch_home):
    """Starts the installed command on a real terminal: `terminal("--chat")`, or `terminal(shell="...")`."""
    opened = []

    def start(*arguments, shell=None, **options):
        opened.append(Terminal(["/bin/sh", "-c", shell] if shell else [AIA, *arguments], **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def crew(chat):
    """A chat with Tobor and Zen, whose model plans when asked to, and otherwise says who is speaking."""
    chat.model.default = lambda r: play(r.messages[-1].text) or f"{r.robot} says #{len(chat.requests)}."
    chat.start("gpt-4o-mini,claude-haiku-4-5")
    return chat


@pytest.fixture
def library(scratch_home):
    """Saves a file under ~/.prompts."""

    def save(name, text):
        path = scratch_home / ".prompts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    save("roles/optimist.md", "---\ndescription: Sees the upside\n---\nLook on the bright side.\n")
    save("roles/pessimist.md", "Expect the worst.\n")
    save(
        "skills/review/SKILL.md",
        "---\nname: Code review\ndescription: Finds bugs in Python\n---\nREVIEW STEPS\n",
    )
    save("skills/refactor/SKILL.md", "---\nname: refactor\ndescription: Tidies Python\n---\nREFACTOR STEPS\n")
    save("skills/sql/SKILL.md", "---\nname: sql\ndescription: Tunes queries\n---\nSQL STEPS\n")
    return save


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture
def write(scratch_home):
    """Saves a file in the working directory."""
    return lambda name, content: _write(Path(name), content)


@pytest.fixture
def prompt(scratch_home):
    """Saves a prompt in the library."""
    return lambda name, content: _write(scratch_home / ".prompts" / f"{name}.md", content)
