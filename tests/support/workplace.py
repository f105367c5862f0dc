"""The prompts, roles, skills and files that examples take for granted."""

import json
from pathlib import Path

from .crews import play
from .examples import blocks
from .mcp_server import definition

PROMPTS = "code_review draft explain_recursion forecast outline research review_design summary"
ROLES = "architect optimist pessimist security_reviewer tutor"
FILES = "design.md lib/order.rb notes.md notes.txt todo.md"


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def furnish(home):
    for name in PROMPTS.split():
        write(home / f".prompts/{name}.md", f"Do {name}.")
    for name in ROLES.split():
        write(home / f".prompts/roles/{name}.md", f"Be {name}.")
    for name in FILES.split():
        write(name, f"Text of {name}")
    write(home / ".prompts/skills/sql/SKILL.md", "---\nname: sql\ndescription: Tunes queries\n---\nSQL STEPS")
    write(home / ".prompts/explain.md", blocks("prompts.md", "markdown")[0])
    write("notes.py", blocks("tools.md", "python")[0])
    write("person.json", '{"type": "object", "required": ["name"]}')
    write("servers.json", json.dumps(definition("files", tools=["list_directory"])))


def answer(prompt):
    """A reply that suits the examples' modes, `--schema` and `--extract`."""
    return play(prompt) or ('{"name": "Matz"}' if "designed Ruby" in prompt else "OK\n\n```\ncode\n```")
