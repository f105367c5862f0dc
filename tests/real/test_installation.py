"""AIA and its plugins as a stranger gets them: built, installed with pip, and run outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aia import VERSION
from support.command import ROOT
from support.standin import Reply

# Installers keep the real home, for their caches and their index.
INSTALLER_ENV = dict(os.environ)
UV = [sys.executable, "-m", "uv", "--quiet"]
IGNORED = {".git", ".ruff_cache", ".hypothesis", ".venv", ".cache", ".mypy_cache", "__pycache__"}

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def run(*command, env=INSTALLER_ENV, cwd=None):
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, input="")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Environment:
    def __init__(self, folder, *requirements):
        self.python, self.aia = folder / "bin/python", folder / "bin/aia"
        run(*UV, "venv", "--python", sys.executable, folder)
        run(*UV, "pip", "install", "--python", self.python, *requirements)

    def pip(self, command, *arguments):
        """With no index, so that a plugin which asked for any other package would fail to install."""
        options = ["--no-index", "--no-build-isolation"] if command == "install" else ["--yes"]
        run(self.python, "-m", "pip", command, *options, *arguments)

    def chat(self, terminal, *arguments):
        chat = terminal(shell=f"exec '{self.aia}' --chat {' '.join(arguments)}")
        chat.ready()
        return chat

    def new_plugin(self, name, kind):
        run(self.aia, "--new-plugin", name, "--kind", kind, env=os.environ)
        return Path(f"aia-{name}").resolve()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT, copy, ignore=lambda *_: IGNORED, dirs_exist_ok=True)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], [*identity, "commit", "--message", "Copy"]):
        run("git", *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """AIA from a wheel that was built from its source archive, beside pip, pytest and two build backends."""
    folder = tmp_path_factory.mktemp("wheel")
    run(*UV, "build", "--out-dir", folder / "dist", repository)
    (wheel,) = folder.glob("dist/*.whl")
    return Environment(folder / "venv", wheel, "pip", "pytest", "hatchling", "editables", "setuptools")


@pytest.fixture
def fresh(installed):
    """That environment, with every plugin taken out again afterwards."""
    yield installed
    site = next(installed.python.parents[1].glob("lib/*/site-packages"))
    if names := {path.name.partition("-")[0] for path in site.glob("aia_*.dist-info")} - {"aia_chat"}:
        installed.pip("uninstall", *names)


def assert_works(environment, server, terminal):
    server.script("Scattering")
    chat = environment.chat(terminal)
    assert "Scattering" in chat.enter("why is the sky blue?")
    listing = chat.enter("/plugins")
    assert "built-in" in listing
    assert "ERROR" not in listing
    chat.send("exit\r")
    assert chat.finish() == 0
    package = Path(run(environment.python, "-c", "import aia; print(aia.__path__[0])").strip())
    assert package.is_relative_to(environment.python.parents[1])
    assert (package / "py.typed").exists()
    record = next(package.parent.glob("aia_chat-*.dist-info/RECORD")).read_text().splitlines()
    tops = {line.split(",")[0].split("/")[0] for line in record if ".dist-info/" not in line}
    assert tops == {"..", "aia", "aia_plugins", "aia_launcher.py"}
    assert (environment.new_plugin("hello", "mode") / ".github/workflows/test.yml").exists()


def test_aia_works_from_a_wheel(installed, server, terminal):
    assert_works(installed, server, terminal)


def test_aia_works_from_a_git_url(repository, server, terminal, tmp_path):
    assert_works(Environment(tmp_path / "venv", f"git+{repository.as_uri()}"), server, terminal)


DAYS = Reply(tool_calls=[("hello_days_between", {"start": "2024-02-01", "end": "2024-03-01"})])


@pytest.mark.parametrize(
    ("kind", "model", "replies", "lines", "expected"),
    [
        ("directive", "gpt-4o-mini", [], ["/hello Ada"], "Hello, Ada!"),
        ("mode", "gpt-4o-mini", ["Draft", "Faults", "Polished"], ["/hello", "a question"], "Polished"),
        ("provider", "hello/small", [], ["good morning"], "Morning."),
        ("robot-naming", "gpt-4o-mini,gpt-4o", [], ["who is there?"], "Hello [gpt-4o-mini]"),
        ("tool-source", "gpt-4o-mini", [DAYS], ["how long was it?"], "Heard 29"),
    ],
)
def test_each_kind_is_made_installed_tested_and_used(
    fresh, server, terminal, monkeypatch, kind, model, replies, lines, expected
):
    package = fresh.new_plugin("hello", kind)
    fresh.pip("install", f"{package}[test]")
    assert " passed" in run(fresh.python, "-m", "pytest", cwd=package)
    monkeypatch.setenv("HELLO_API_BASE", server.url)
    monkeypatch.setenv("HELLO_API_KEY", "a-test-key")
    server.other_paths["/generate"] = 200, {"type": "text", "text": "Morning."}
    server.script(*replies)
    server.default = lambda request: f"Heard {request.prompt}"
    chat = fresh.chat(terminal, "-m", model)
    assert expected in [chat.enter(line) for line in lines][-1]


@pytest.mark.parametrize(
    ("name", "by", "expected"), [("vote", "path", "Majority"), ("council", "git", "mean")]
)
def test_a_contrib_plugin_comes_and_goes_in_a_running_chat(
    fresh, repository, server, terminal, name, by, expected
):
    def answer(request):
        if "`ranking`" in request.prompt:
            return '{"critique": "", "ranking": [1, 2]}'
        return '{"reasoning": "Clearly.", "answer": "42"}'

    server.default = answer
    chat, folder = fresh.chat(terminal), f"plugins_contrib/aia-{name}"
    unknown = f"Unknown directive: /{name}"
    assert unknown in chat.enter(f"/{name}")
    fresh.pip(
        "install", repository / folder if by == "path" else f"git+{repository.as_uri()}#subdirectory={folder}"
    )
    assert f"Plugin loaded: {name}" in chat.enter(f"/{name}")
    assert expected in chat.enter("six times seven?")
    fresh.pip("uninstall", f"aia-{name}")
    screen = chat.enter(f"/{name}")
    assert f"Plugin unloaded: {name}" in screen
    assert screen.count(unknown) == 2


def test_the_git_plugin_installs_and_sends_a_diff(fresh, repository, server, terminal):
    run("git", "init")
    Path("notes.txt").write_text("a new line\n")
    run("git", "add", ".")
    chat = fresh.chat(terminal)
    fresh.pip("install", repository / "plugins_contrib/aia-git")
    chat.enter("/diff")
    assert "+a new line" in server.requests[0].prompt
    assert "git_log" in server.requests[0].tools


def use_setuptools(package, folder):
    """It leaves an egg-info folder among the source, and with no `src` it adds an import hook."""
    project = package / "pyproject.toml"
    text = project.read_text().replace('["hatchling"]', '["setuptools"]')
    project.write_text(text.replace("hatchling.build", "setuptools.build_meta"))
    (package / folder).mkdir(parents=True)
    return (package / "aia_hello.py").rename(package / folder / "__init__.py")


@pytest.mark.parametrize("setuptools_folder", [None, "src/aia_hello", "aia_hello"])
def test_an_editable_install_replaces_a_plain_one_and_is_watched(fresh, server, terminal, setuptools_folder):
    package = fresh.new_plugin("hello", "directive")
    source = use_setuptools(package, setuptools_folder) if setuptools_folder else package / "aia_hello.py"
    chat = fresh.chat(terminal)
    fresh.pip("install", package)
    assert "Hello, Ada!" in chat.enter("/hello Ada")
    fresh.pip("install", "--editable", package)
    assert "Hello, Bo!" in chat.enter("/hello Bo")
    source.write_text(source.read_text().replace("Hello,", "Howdy,"))
    chat.until(lambda screen: screen.count("Plugin reloaded: hello") == 2, timeout=20)  # with no key pressed
    assert "Howdy, Cy!" in chat.enter("/hello Cy")
    fresh.pip("uninstall", "aia-hello")
    assert "Unknown directive: /hello" in chat.enter("/hello")


def pipx(folder, source):
    """Its commands to install and to upgrade, and its variables."""
    Environment(folder / "pipx", "pipx")
    program = folder / "pipx/bin/pipx"
    places = {"PIPX_HOME": "home", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "man"}
    env = {name: str(folder / place) for name, place in places.items()}
    return [program, "install", source], [program, "upgrade", "aia-chat"], env


def uv_tool(folder, source):
    env = {"UV_TOOL_DIR": str(folder / "home"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    install = [*UV, "tool", "install", "--python", sys.executable, source]
    return install, [*UV, "tool", "upgrade", "--reinstall-package", "aia-chat", "aia-chat"], env


@pytest.mark.parametrize("tool", [pipx, uv_tool])
def test_an_installed_plugin_outlasts_an_upgrade(tool, repository, tmp_path):
    source = shutil.copytree(repository, tmp_path / "source")
    install, upgrade, places = tool(tmp_path, source)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # uv is there
    env = INSTALLER_ENV | places | {"XDG_DATA_HOME": str(tmp_path / "data"), "PATH": path}
    aia = tmp_path / "bin/aia"
    run(*install, env=env)
    assert "Every chat has it now: vote." in run(
        aia, "--install", source / "plugins_contrib/aia-vote", env=env
    )

    version = source / "aia/base/version.py"
    version.write_text(version.read_text().replace(f'"{VERSION}"', '"99.0"'))
    run(*upgrade, env=env)

    assert run(aia, "--version", env=env) == "AIA v99.0\n"
    assert "mode vote" in run(aia, "--list-plugins", env=env)
    run(aia, "--uninstall", "vote", env=env)
    assert "mode vote" not in run(aia, "--list-plugins", env=env)


def test_an_editable_package_follows_its_folder(installed, scratch_home):
    env = INSTALLER_ENV | {"XDG_DATA_HOME": str(scratch_home / "data")}
    package = installed.new_plugin("hello", "directive")
    run(installed.aia, "--install", package, "--editable", env=env)
    source = package / "aia_hello.py"
    source.write_text(source.read_text().replace('"hello"', '"howdy"'))
    assert "/howdy" in run(installed.aia, "--list-plugins", env=env)
