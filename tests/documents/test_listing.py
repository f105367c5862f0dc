"""`list_files` and `is_key_file`, on real folders and a real Git."""

import glob
import os
import random
import subprocess

import pytest

from aia import AiaError, is_key_file, list_files

PRIVATE_KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + "b3Bl" * 16


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture(params=["in a repository", "outside one"])
def project(request, tmp_path):
    folder = tmp_path / "project"
    write(folder, {".gitignore": "node_modules/\n*.log\n", "src/a.py": "a", "src/.gitignore": "gen.py\n"})
    write(folder, {"src/gen.py": "g", "node_modules/x/b.py": "b", "run.log": "l", ".env": "KEY=1"})
    write(folder, {"logo.png": b"\x89PNG\r\n\0\0\0", "deploy": PRIVATE_KEY, "../outside.txt": "o"})
    (folder / "out.txt").symlink_to("../outside.txt")
    if request.param == "in a repository":
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return folder


def test_a_folder_gives_only_its_ordinary_files(project):
    assert list_files(project).files == ["src/a.py"]


def test_what_is_left_out_is_counted(project):
    hidden = 2 + (project / ".git").exists()
    assert list_files(project).notice == (
        f"Left out: 1 binary, {hidden} hidden, 3 ignored by Git, 1 linking outside, 2 with keys."
    )


def test_a_glob_leaves_out_what_git_ignores(project):
    assert list_files(project, "**/*.py").files == ["src/a.py"]


@pytest.mark.parametrize("folder", ["node_modules", "node_modules/x"])
def test_an_ignored_folder_that_is_named_is_listed(project, folder):
    assert list_files(project, f"{folder}/**").files == ["node_modules/x/b.py"]


@pytest.mark.parametrize("target", [".env", "run.log", "node_modules/x/b.py", ".gitignore"])
def test_a_link_does_not_bring_back_what_is_left_out(project, target):
    (project / "notes.txt").symlink_to(target)
    assert list_files(project, "*.txt").files == []


def test_a_repository_that_git_cannot_read_keeps_its_ignore_rules(tmp_path):
    write(tmp_path, {".git/HEAD": "broken", ".gitignore": "/src/*.log", "src/a.log": "", "src/a.py": ""})
    assert list_files(tmp_path / "src").files == ["a.py"]


def test_a_glob_counts_a_link_to_a_folder_outside(tmp_path):
    write(tmp_path, {"in/a.py": "", "out/b.py": ""})
    (tmp_path / "in/link").symlink_to("../out")
    assert list_files(tmp_path / "in", "**/*.py") == (["a.py"], {"link": "linking outside"})


def test_a_loop_of_links_ends(tmp_path):
    write(tmp_path / "d", {"a": "a"})
    (tmp_path / "d/up").symlink_to(".")
    (tmp_path / "d/self").symlink_to("self")
    os.mkfifo(tmp_path / "d/pipe")
    assert list_files(tmp_path / "d") == (["a"], dict.fromkeys(["up", "self", "pipe"], "not a plain file"))


def test_a_tree_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("aia.kit.files._MOST_ENTRIES", 2)
    write(tmp_path, dict.fromkeys("abc", ""))
    with pytest.raises(AiaError, match="more than 2 files"):
        list_files(tmp_path)


def test_globs_match_as_the_standard_library_does(tmp_path):
    dice = random.Random(1)
    folders = ["/".join(dice.choices(["a", "b", ".h"], k=dice.randrange(4))) for _ in range(40)]
    write(tmp_path, {os.path.join(each, dice.choice(["x.py", "y.md", ".z.py"])): "" for each in folders})
    for _ in range(150):
        parts = dice.choices(["*", "**", "a", "[ab]"], k=dice.randrange(4))
        pattern = "/".join([*parts, dice.choice(["*.py", "*", "**", "?.md"])])
        expected = glob.glob(pattern, root_dir=tmp_path, recursive=True)
        assert list_files(tmp_path, pattern).files == sorted(
            {name for name in expected if (tmp_path / name).is_file()}
        ), pattern


@pytest.mark.parametrize(
    "name",
    [
        *[".env", ".env.local", "prod.env", "id_ed25519", "tls.key", "secrets.yaml", "a.tfstate.backup"],
        *[".env~", "#.env#", ".env copy 2", "prod.env.bak", ".secrets.yml.swp", "credentials (1).json"],
    ],
)
def test_a_key_file_is_known_by_its_name(tmp_path, name):
    assert is_key_file(tmp_path / name)


@pytest.mark.parametrize(
    "name", [".env.example", "id_ed25519.pub", "secrets.py", "environment.md", "notes.txt~", "env.1"]
)
def test_a_similar_name_is_no_key_file(tmp_path, name):
    assert not is_key_file(tmp_path / name)
