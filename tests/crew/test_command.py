"""The installed command, against a server that speaks both protocols strictly."""

import json
import re
from pathlib import Path

from support.crews import play
from support.standin import Reply

CREW = ("-m", "gpt-4o-mini,claude-haiku-4-5")


def test_every_mode_in_one_conversation(aia, server):
    server.default = lambda request: play(request.prompt) or "Agreed. CONVERGED"
    modes = {"verify": 3, "decompose": 5, "debate": 5, "spawn": 2, "delegate": 3, "orchestrate": 14}
    script = "".join(f"/{mode}\nQuestion for {mode}\n" for mode in modes) + "@crew sum up\n"
    result = aia(*CREW, "--json", "--script", "-", input=script)
    turns = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and "failed" not in result.stderr, result.stderr
    assert [turn["usage"]["input_tokens"] for turn in turns] == [10 * n for n in (*modes.values(), 2)]
    assert [answer["robot"] for answer in turns[2]["answers"]] == ["Tobor", "Zen", "Tobor", "Zen", "Tobor"]
    assert (
        "### Step 1: Job 1 (Tobor)" in turns[4]["answer"] and "### Step 2: Job 2 (Zen)" in turns[4]["answer"]
    )
    assert len(list(Path().glob("orchestrated_build_*/*/*.py"))) == 6


def test_a_one_shot_mode_prints_only_its_answer_and_counts_every_request(aia, server):
    server.script("One", "Two", "Settled.")
    result = aia("--mode", "verify", "--tokens", "-o", "out.md", "Is fork safe?")
    assert (result.returncode, result.stdout, Path("out.md").read_text()) == (0, "Settled.\n", "Settled.\n")
    assert "Running verification" in result.stderr and re.search(r"\b30\b.*\b15\b", result.stderr, re.S)


def test_models_roles_and_consensus_from_the_config_file(aia, server, library):
    Path("aia.yml").write_text(
        "models:\n  - {name: gpt-4o, role: optimist}\n  - {name: gpt-4o, role: pessimist}\n"
        "flags: {consensus: true}\nplugins: {disabled: [introductions]}\n"
    )
    assert "**Weaver [gpt-4o]** (consensus):\nOK\n" in aia("-c", "aia.yml", "Will it rain?").stdout
    assert sorted(request.system for request in server.requests) == [
        "",
        "Expect the worst.",
        "Look on the bright side.",
    ]
    assert "Weaver" not in aia("-c", "aia.yml", "--no-consensus", "Will it rain?").stdout
    assert len(server.requests) == 5


def test_a_missing_role_stops_the_run_before_any_request(aia, server, library):
    result = aia("-m", "gpt-4o=optimist,gpt-4o=architect", "--script", "-", input="Hi\n")
    assert result.returncode == 1 and "Role 'architect' not found" in result.stderr and not server.requests


def test_the_listings(aia, library):
    assert aia("--list-roles").stdout == "optimist   Sees the upside\npessimist  Expect the worst.\n"
    assert aia("--list-skills", "queries").stdout == "sql  Tunes queries\n"


def test_only_the_users_words_hold_a_mention(aia, server):
    assert aia(*CREW, "@zen review this", input="@tobor @dataclass").stdout == "OK\n"
    assert [(r.model, r.prompt) for r in server.requests] == [
        ("claude-haiku-4-5", "review this\n\n@tobor @dataclass")
    ]
    assert aia(*CREW, input="@nobody was here").returncode == 0 and len(server.requests) == 3


def test_the_live_display_and_ctrl_c(terminal, server):
    server.default = lambda request: Reply("Quick", delay=0 if "first principles" in request.system else 600)
    chat = terminal("--chat")
    chat.enter("/verify")
    chat.send("Is fork safe?\r")
    rows = r"Verifier 1 \[gpt-4o-mini\] waiting .* ✓ Verifier 2 \[gpt-4o-mini\] done .*\n.*Quick"
    chat.until(lambda text: re.search(rows, text))
    chat.send("\x03")
    screen = chat.ready()
    assert "Cancelled." in screen and "Verifier" not in screen and len(server.requests) == 2
    server.default = "Still here."
    assert "Still here." in chat.enter("Hello again")


def test_a_changed_crew_comes_back_with_a_saved_chat(aia, server):
    server.default = lambda request: f"From {request.model}"
    script = "Hi\n/drop zen\n/reskill flash Be brief.\n/add critic Be harsh.\n"
    assert aia("-m", "gpt-4o-mini,claude-haiku-4-5,gpt-4o", "--script", "-", input=script).returncode == 0
    aia("--continue", "@crew once more")
    later = {request.system: request for request in server.requests[3:]}
    assert sorted(later) == ["", "Be brief.", "Be harsh."]
    assert later["Be brief."].turns[1] == ("assistant", "From gpt-4o")
