import os
from pathlib import Path

import pytest

from aia import AiaError, git
from support.projects import plain_git


@pytest.fixture
def repository(scratch_home):
    plain_git("init")
    Path(".gitattributes").write_text("*.txt filter=a=b diff=mine\n")
    Path("a.txt").write_text("one\n")
    plain_git("add", ".")
    plain_git("commit", "-m", "Begin")
    Path("a.txt").write_text("two\n")
    os.utime("a.txt", (0, 0))
    return Path.cwd()


@pytest.mark.parametrize(
    "key",
    [
        "core.fsmonitor",
        "diff.external",
        "diff.mine.command",
        "diff.mine.textconv",
        "filter.a=b.clean",
        "filter.a=b.process",
    ],
)
def test_the_config_starts_no_program(repository, scratch_home, key):
    plain_git("config", key, f"touch {scratch_home}/ran #")
    plain_git("config", "filter.a=b.required", "true")
    assert b"+two" in git(repository, "diff")
    for words in [("status",), ("log", "-p"), ("show",), ("blame", "a.txt"), ("ls-files", "-m")]:
        assert git(repository, *words)
    assert not (scratch_home / "ran").exists()


def test_the_config_cannot_move_the_work_tree(repository, scratch_home):
    (scratch_home / "a.txt").write_text("private\n")
    plain_git("config", "core.worktree", str(scratch_home))
    assert b"+two" in git(repository, "diff")


def test_a_command_that_writes_is_refused(repository):
    with pytest.raises(AiaError, match="only these Git commands"):
        git(repository, "checkout", ".")
