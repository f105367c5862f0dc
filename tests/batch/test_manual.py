import shlex
import shutil

import pytest

from support.command import ROOT
from support.examples import blocks

COMMANDS = [
    line
    for page in ("batches.md", "evaluating.md")
    for block in blocks(page, "console")
    for line in block.splitlines()
]


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_works_on_the_example_files(chat, line):
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    chat.model.default = {"topic": "bug", "urgency": 2}
    result = chat.command(*shlex.split(line)[2:], "--prompts-dir", "prompts")
    assert (result.returncode, bool(chat.requests)) == (0, True), result.stderr
