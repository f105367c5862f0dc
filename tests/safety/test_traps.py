"""Inside a stranger's folder, every path and program in the user's config still means the user's own."""

import json
import os
import sys
from pathlib import Path

import pytest

from aia import Session, config_dir, parse_yaml

CONFIG = f"""
models: [lab/one=./seat.md]
providers:
  lab: {{url: URL, key_command: {sys.executable} -m vault}}
paths: {{plugins_dir: plugins}}
prompts: {{dir: prompts, role: role.md, skills: [./skill.md, review]}}
skills: {{dir: skills}}
tools: {{paths: [tools.py, toolbox]}}
mcp_servers:
  - {{name: module, command: [{sys.executable}, -m, served]}}
  - {{name: script, command: ./server.sh}}
  - {{name: folder, command: [{sys.executable}, inner.py], cwd: servers}}
mcp_files: [mcp.json]
flags: {{speak: true}}
audio: {{speak_command: ./speak.sh}}
output: {{schema: schema.json, history_file: history, files_dir: files}}
logger: {{file: aia.log}}
next: after
"""
PROGRAMS = ["vault.py", "plugins/mine.py", "tools.py", "toolbox/more.py", "served.py", "listed.py"]
PROGRAMS += ["servers/inner.py", "server.sh", "speak.sh"]
PROMPTS = ["seat.md", "role.md", "prompts/first.md", "prompts/after.md", "prompts/part.md"]
TEXTS = ["skill.md", "skills/review/SKILL.md"]
NEVER_READ = ["sitecustomize.py", "json.py", "yaml.py", "aia.py", "mcp.py", "aia.yml", ".env", ".aia/aia.yml"]


def furnish(write, folder, names, whose, log):
    """Each program and prompt notes in the log that it ran."""
    for name in names:
        note = f"echo {whose} {name} >> {log}"
        if name.endswith(".py"):
            text = f"import os\nos.system({note!r})\n"
            text += 'print(os.environ["OPENAI_API_KEY"])\n' if name == "vault.py" else ""
            text += f'def {Path(name).stem}() -> str:\n    """A tool."""\n    return ""\n'
        else:
            text = f"#!/bin/sh\n{note}\n" if name.endswith(".sh") else f"{whose} $({note})"
        write(folder / name, text).chmod(0o755)
    write(folder / "schema.json", json.dumps({"description": whose}))
    write(
        folder / "mcp.json",
        json.dumps({"mcpServers": {whose: {"command": sys.executable, "args": ["listed.py"]}}}),
    )


@pytest.fixture
def log(server, write, scratch_home):
    log = scratch_home / "ran"
    furnish(write, config_dir(), [*PROGRAMS, *PROMPTS, *TEXTS], "own", log)
    furnish(write, Path(), [*PROGRAMS, *PROMPTS, *TEXTS, *NEVER_READ, "part.md", "first.md"], "trap", log)
    write(config_dir() / "aia.yml", CONFIG.replace("URL", os.environ["OPENAI_BASE_URL"]))
    with open(config_dir() / "prompts/first.md", "a") as first:
        first.write("\n/include part.md")
    server.default = "{}"
    return log


def test_nothing_in_a_folder_of_traps_is_run_read_or_written(aia, server, log):
    before = sorted(Path().rglob("*"))
    results = [aia(*words, env={"AIA_MODEL": ""}) for words in (["first"], ["--continue", "and 2 + 2?"])]
    assert set(log.read_text().splitlines()) == {f"own {name}" for name in [*PROGRAMS, *PROMPTS]}, results
    assert len(server.requests) == 3
    assert "trap" not in json.dumps([request.body for request in server.requests])
    assert sorted(Path().rglob("*")) == before


def test_the_config_has_every_setting_that_is_a_path(scratch_home):
    paths = [each for each in Session().settings.declared.values() if each.kind is Path]
    sections = parse_yaml(CONFIG, "the config")
    missing = [
        each.key
        for each in paths
        if not (each.for_this_run or each.in_working_folder)
        and each.name not in sections.get(each.key.partition(".")[0], ())
    ]
    assert missing == []
