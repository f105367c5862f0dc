"""What users of the Ruby AIA know by name: its flags, settings, directives, messages and files."""

import re
import shlex

import pytest
import yaml

from aia import config_dir
from support.workplace import answer, furnish, write

SWITCHES = """
allow-python-eval allow-ruby-eval chat consensus cost debug no-mcp speak thinking tokens track-pipeline
verbose
"""
SETTINGS = [  # key, flags, text of the variable, value
    ("llm.temperature", "--temperature 0.2", "0.2", 0.2),
    ("llm.top_p", "--top-p 0.3", "0.3", 0.3),
    ("llm.max_tokens", "--max-tokens 9", "9", 9),
    ("llm.frequency_penalty", "--frequency-penalty 1", "1", 1),
    ("llm.presence_penalty", "--presence-penalty -1", "-1", -1),
    ("models", "--model a=tutor,b", "a=tutor,b", [{"name": "a", "role": "tutor"}, {"name": "b"}]),
    ("provider", "--provider ollama", "ollama", "ollama"),
    ("model_switch_history", "", "replay", "replay"),
    ("model_aliases", "", "{mine: a}", {"mine": "a"}),
    ("prompts.dir", "--prompts-dir /p", "/p", "/p"),
    ("prompts.role", "--role tutor", "tutor", "tutor"),
    ("prompts.roles_prefix", "", "cast", "cast"),
    ("prompts.skills", "--skills a --skill b", "a,b", ["a", "b"]),
    ("prompts.system_prompt", "--system-prompt Brief", "Brief", "Brief"),
    ("pipeline", "--pipeline a,b", "a,b", ["a", "b"]),
    ("next", "--next c", "c", "c"),
    ("skills.dir", "--skills-dir /s", "/s", "/s"),
    ("paths.plugins_dir", "", "/q", "/q"),
    ("output.file", "--output o.md", "o.md", "o.md"),
    ("output.append", "--append", "true", True),
    ("output.markdown", "--no-markdown", "false", False),
    ("output.history_file", "--history-file /h", "/h", "/h"),
    ("audio.voice", "--voice en", "en", "en"),
    ("audio.speak_command", "--speak-command cat", "cat", "cat"),
    ("tools.paths", "--tools crew", "crew", ["crew"]),
    ("tools.allowed", "--allowed-tools a,b", "a,b", ["a", "b"]),
    ("tools.rejected", "--rejected-tools c", "c", ["c"]),
    ("tools.approval", "--tool-approval deny", "deny", "deny"),
    ("mcp_use", "--mcp-use a", "a", ["a"]),
    ("mcp_skip", "--mcp-skip b", "b", ["b"]),
    ("concurrency.auto", "--concurrent-auto", "true", True),
    ("concurrency.threshold", "", "3", 3),
    ("concurrency.mcp_timeout", "", "5", 5),
    ("flags.auto_tool_filter", "", "false", False),
    *((f"flags.{name}", f"--no-{name}", "false", False) for name in ("shell", "erb", "save")),
    *((f"flags.{name.replace('-', '_')}", f"--{name}", "true", True) for name in SWITCHES.split()),
]

DIRECTIVES = """
add_recruit=add attach checkpoint=ckp=cp checkpoints=checkpoints_list clear compact compare=cmp
concurrent=conc config=cfg
consensus continue copy cost debate decompose delegate=del drop_recruit=drop edit export help
include insert=read mcp model models=available_models=am=llms orchestrate=orch paste=clipboard plan plugins
python=py reskill restore retry review=context robot robots ruby=rb say skill skills spawn task tasks=tf
temperature=temp tools top_p=topp undo verify webpage=web=website
"""

COMMANDS = {  # and the robots that answer
    "-m gpt-4o-mini,claude-haiku-4-5 explain_recursion": "Tobor Zen",
    "--consensus -m gpt-4o-mini,claude-haiku-4-5,gemini-2.5-flash explain_recursion": (
        "Tobor Zen Prism Weaver"
    ),
    "-m gpt-4o=architect,claude-sonnet-4-5=security_reviewer review_design design.md": "Tobor Lyric",
    "-m gpt-4o-mini=optimist,gpt-4o-mini=pessimist forecast": "Tobor Spark",
    "-m gpt-4o-mini,ollama/llama3.2,openai/gpt-4o forecast": "Tobor Sherpa Flash",
}

DIALOGUE = """\
> /verify
Verification mode enabled for next prompt.
> Is it safe to call fork() in a multithreaded program?
Running verification (2 independent + reconciliation)...
> /decompose
> Compare three databases.
Decomposing prompt into sub-tasks...
Decomposed into 3 sub-tasks:
  1. Cover licences
Synthesizing results...
Benchmark:
  Decompose probe : #s
  Sub-task 1      : #s
  Synthesis       : #s
  ─────────────────────────────────────────
  Sub-tasks serial est. : #s  (sum of sub-task times)
  Sub-tasks concurrent  : #s  (#x parallel speedup)
  Total flow wall time  : #s  (compare against --tokens Time for a normal run)
> /spawn
Spawn mode enabled (auto-detect) for next prompt.
> What are the tax implications of an 83(b) election?
Determining specialist type...
Specialist 'tax_attorney' responding...
> /checkpoint before_refactor
Checkpoint 'before_refactor' created at position 6.
> /debate
> One service or many?
Debate between Tobor, Zen...
  Round 1: Tobor...
  Round 1: Zen...
**Tobor [gpt-4o-mini]**:
  Converged in round 2.
> /restore before_refactor
Context restored to checkpoint 'before_refactor' (position 6).
> /add_recruit writer
Recruited 'writer' into the crew (gpt-4o-mini).
> /add_recruit editor anthropic/claude-sonnet-4-5 You are a strict copy editor.
> /delegate
> Announce the release, then tighten it.
Tobor analyzing and delegating...
Plan with 2 tasks:
  2. Job 2 -> Zen
  Zen: Job 2...
> /drop_recruit writer
Dropped 'writer' from the crew.
> /orchestrate
Orchestration mode enabled. Your next prompt is the application requirements.
> /insert design.md
Integration report: #/orchestrated_build_#_#/INTEGRATION_REPORT.md
Build complete: #/orchestrated_build_#_#
> /task Write release notes for 2.0
Task created: [tf-#] Write release notes for 2.0
> /tasks
Ready tasks (1):
  - [tf-#] Write release notes for 2.0 (open)
> /tasks summary
open: 1
> @zen what do you think of Tobor's answer?
**Zen [claude-haiku-4-5]**:
> /model claude-sonnet-4-5
Switching to claude-sonnet-4-5 (conversation: summarize)...
> /model gpt-4o-mini,claude-haiku-4-5
> /cost
model,input_tokens,output_tokens,total_tokens,cost,elapsed
TOTAL,#
"""

RUBY_CONFIG = """\
:service: {":name": aia}
:llm: {":temperature": 0.7, ":top_p": 1.0, ":frequency_penalty": 0.0, ":presence_penalty": 0.0}
:models:
  - {":name": claude-haiku-4-5, ":role": tutor, ":instance": 1}
:prompts: {":dir": ~/.prompts, ":extname": .md, ":role": null, ":skills": []}
:output: {":history_file": ~/.prompts/_prompts.log}
:image: {":size": 1024x1024}
:flags: {":chat": true, ":fuzzy": false}
"""


@pytest.fixture(autouse=True)
def furnished(scratch_home):
    furnish(scratch_home)


@pytest.mark.parametrize("source", ["flags", "variables", "file"])
def test_each_setting_from_each_source(aia, source):
    rows = [row for row in SETTINGS if row[1] or source != "flags"]
    write("mine.yml", yaml.safe_dump({key: value for key, _, _, value in rows}))
    flags = {"flags": " ".join(row[1] for row in rows), "file": "--config-file mine.yml"}.get(source, "")
    variables = {"AIA_" + key.upper().replace(".", "__"): text for key, _, text, _ in rows}
    result = aia(*shlex.split(flags), "--dump", "-", env=variables if source == "variables" else {})
    assert result.stderr == ""
    dumped = yaml.safe_load(result.stdout)
    for key, _, _, value in rows:
        section, _, name = key.rpartition(".")
        assert (key, dumped.get(section, dumped)[name]) == (key, value)


def test_each_directive_and_alias(chat):
    directives, listed = chat.session.directives, re.findall(r"/(\w+)", chat.type("/help"))
    for name, *aliases in (each.split("=") for each in DIRECTIVES.split()):
        for word in (name, *aliases):
            assert directives[word].name == name and word in listed


@pytest.mark.parametrize(("command", "names"), COMMANDS.items())
def test_several_models(aia, server, command, names):
    env = {"GEMINI_API_KEY": "gemini-key", "GEMINI_API_BASE": server.url, "OLLAMA_API_BASE": server.url}
    result = aia(*command.split(), env=env)
    labels = re.findall(r"(?m)^\*\*(\w+) \[\S+\]\*\* \((?:\d+\.\ds|consensus)\):\nOK$", result.stdout)
    assert (result.returncode, result.stderr, labels) == (0, "", names.split())
    roles = sorted(role for request in server.requests for role in re.findall(r"^Be .*", request.system))
    assert roles == [f"Be {role}." for role in re.findall(r"=(\w+)", command)]


def test_the_messages_to_the_letter(terminal, server):
    server.default = lambda request: answer(request.prompt)
    lines = DIALOGUE.splitlines()
    write("lines", "\n".join(line[2:] for line in lines if line.startswith("> ")))
    options = ("-m", "gpt-4o-mini,claude-haiku-4-5", "--no-markdown", "--tool-approval", "approve")
    screen = terminal(*options, "--script", "lines", columns=250)
    assert screen.finish() == 0, screen.text
    shown = iter(screen.text.splitlines())
    for line in lines:
        pattern = re.escape(line).replace(r"\#", r"\S+")
        assert line.startswith("> ") or any(re.fullmatch(pattern, each) for each in shown), line


def test_a_chat_that_opens_with_a_prompt(terminal, server):
    screen = terminal(
        "--chat", "--role", "tutor", "--model", "claude-sonnet-4-5", "code_review", "lib/order.rb"
    )
    shown = screen.enter("and then?")
    for line in ("is Online", "Models: claude-sonnet-4-5", "Tools: none loaded", "MCP: (none configured)"):
        assert line in shown
    first = ("user", "Do code_review.\n\nFile: lib/order.rb\nText of lib/order.rb")
    assert server.requests[-1].turns == [first, ("assistant", "OK"), ("user", "and then?")]
    assert server.requests[-1].system == "Be tutor."


def test_a_config_file_that_ruby_wrote(terminal, server, scratch_home):
    write(config_dir() / "aia.yml", RUBY_CONFIG)
    old = b"An old answer \xff\r\n\n" * 60
    (log := scratch_home / ".prompts/_prompts.log").write_bytes(old)
    screen = terminal(env={"AIA_MODEL": ""}, columns=250)
    shown = screen.enter("hello")
    assert shown.count("Unknown") == 1 and "service, prompts.extname, image, flags.fuzzy." in shown
    (request,) = server.requests
    assert (request.model, request.system, request.body["temperature"]) == (
        "claude-haiku-4-5",
        "Be tutor.",
        0.7,
    )
    assert "top_p" not in request.body and "penalty" not in shown
    assert log.read_bytes() == old + b"hello\n"
