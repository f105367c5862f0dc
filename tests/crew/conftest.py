import pytest

from support.crews import play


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
