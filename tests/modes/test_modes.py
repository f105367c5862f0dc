"""Each mode's requests, and what each robot in it is shown."""

import asyncio
import json
import re

import pytest

from aia import Finish, ProviderError
from aia_plugins.modes.debate import agrees, very_similar
from support.crews import seen, speakers, steps

DOWN = ProviderError("The server is down.")


def together(count, reply):
    """A reply that comes only once `count` requests are waiting for it."""
    barrier = asyncio.Barrier(count)

    async def wait(request):
        await asyncio.wait_for(barrier.wait(), 20)
        return reply(request)

    return [wait] * count


@pytest.mark.parametrize(
    ("directive", "line"),
    [
        ("/verify", "Verification mode enabled for next prompt."),
        ("/decompose", "Decomposition mode enabled for next prompt."),
        ("/debate", "Debate mode enabled for next prompt."),
        ("/spawn", "Spawn mode enabled (auto-detect) for next prompt."),
        ("/delegate", "Delegation mode enabled for next prompt."),
        ("/del", "Delegation mode enabled for next prompt."),
        ("/orchestrate", "Orchestration mode enabled. Your next prompt is the application requirements."),
        ("/orch", "Orchestration mode enabled. Your next prompt is the application requirements."),
    ],
)
def test_arming_prints_one_line_and_sends_nothing(crew, directive, line):
    assert crew.type(directive) == line + "\n"
    assert not crew.requests


def test_a_mode_replaces_the_one_before_and_lasts_one_message(crew):
    crew.type("/debate", "/verify", "first", "second")
    assert speakers(crew.requests) == ["Verifier 1", "Verifier 2", "Reconciler", "Tobor", "Zen"]


def test_verify_keeps_the_answerers_apart_and_shows_only_the_reconciled_answer(chat):
    chat.model.reply("Hi.", *together(2, lambda r: f"Draft of {r.robot}"), "Settled.")
    screen = chat.type("My name is Ada.", "/verify", "Is fork safe?")
    _, first, second, reconciler = chat.requests
    assert "Running verification (2 independent + reconciliation)...\n" in screen
    for request in (first, second):
        assert "My name is Ada." in seen(request) and "Is fork safe?" in seen(request)
        assert "Draft of" not in seen(request) and not request.sampling
    assert all(text in seen(reconciler) for text in ("Is fork safe?", "of Verifier 1", "of Verifier 2"))
    assert "Draft of" not in screen and chat.session.last_turn.text == "Settled."
    assert len(chat.session.last_turn.requests) == 3


@pytest.mark.parametrize(
    ("set_to", "gap", "expected"),
    [
        (None, 0.4, [0.3, 0.7]),
        (0.1, 0.6, [0, 0.6]),
        (0.9, 0.6, [0.4, 1]),
        (1.5, 0.4, [1.3, 1.7]),
        (0, 2, [0, 2]),
    ],
)
def test_verify_sets_temperatures_apart_within_what_providers_take(chat, set_to, gap, expected):
    chat.start(temperature=set_to)
    chat.type(f"/verify {gap}", "Why?")
    assert [request.sampling.get("temperature") for request in chat.requests] == [*expected, set_to]


@pytest.mark.parametrize("args", ["3", "-1", "0,4", "0.4 is fork safe?"])
def test_a_bad_gap_is_refused_typed_or_as_an_option(chat, args):
    assert "Usage: /verify [N]" in chat.type(f"/verify {args}")
    assert chat.session.armed is None
    chat.start(mode=f"verify {args}")
    assert "Usage: /verify [N]" in chat.type("Why?")
    assert not chat.requests


def test_a_debates_entries_are_not_drafts_as_well(chat):
    chat.type("/add_recruit critic", "/debate tabs or spaces?")
    assert len(chat.session.last_turn.answers) == 5 and not chat.session.last_turn.drafts


def test_a_question_after_verify_is_its_message(chat):
    chat.type("/verify is fork safe?")
    assert len(chat.requests) == 3 and chat.session.transcript[0].text == "is fork safe?"


def test_decompose_runs_its_parts_at_once_and_prints_their_times(chat):
    chat.model.reply(
        {"subtasks": ["Cover A", "Cover B"]}, *together(2, lambda r: f"{r.robot} done"), "Whole."
    )
    screen = chat.type("/decompose", "Compare these: LONG MATERIAL")
    planner, first, second, synthesis = chat.requests
    assert planner.schema and not planner.tools
    assert "LONG MATERIAL" in seen(first) and "Cover A" in seen(first) and "Cover B" not in seen(first)
    assert "LONG MATERIAL" in seen(second) and "Cover B" in seen(second)
    assert "Sub-task 1 done" in seen(synthesis) and "Sub-task 2 done" in seen(synthesis)
    assert re.sub(r"\d+\.\d+", "N", screen).splitlines()[1:] == [
        "Decomposing prompt into sub-tasks...",
        "Decomposed into 2 sub-tasks:",
        "  1. Cover A",
        "  2. Cover B",
        "Synthesizing results...",
        "Whole.",
        "",
        "Benchmark:",
        "  Decompose probe : Ns",
        "  Sub-task 1      : Ns",
        "  Sub-task 2      : Ns",
        "  Synthesis       : Ns",
        "  ─────────────────────────────────────────",
        "  Sub-tasks serial est. : Ns  (sum of sub-task times)",
        "  Sub-tasks concurrent  : Ns  (Nx parallel speedup)",
        "  Total flow wall time  : Ns  (compare against --tokens Time for a normal run)",
    ]
    assert chat.stdout == "Whole.\n"


@pytest.mark.parametrize("subtasks", [[], ["Only one"], ["Same", "Same", " "]])
def test_decompose_answers_normally_without_a_useful_split(chat, subtasks):
    chat.model.reply({"subtasks": subtasks}, "Plain.")
    assert "Prompt cannot be meaningfully decomposed. Running normally.\nPlain." in chat.type(
        "/decompose", "Hi"
    )
    assert [message.text for message in chat.requests[1].messages] == ["Hi"]


def test_decompose_caps_its_parts_and_says_so(chat):
    chat.model.reply({"subtasks": [f"Part {n}" for n in range(9)]})
    screen = chat.type("/decompose", "Much")
    assert "The plan has 9 sub-tasks. Only the first 5 are used." in screen
    assert len(chat.requests) == 7


def test_what_came_of_a_failed_part_is_not_thrown_away(crew):
    cut = ["Half a thought", Finish("Out of tokens.")]
    crew.model.reply({"subtasks": ["A", "B"]}, cut)
    assert "Sub-task 1 failed: The answer is incomplete" in crew.type("/decompose", "Much")
    assert 'sub_task="A" state="FAILED">\nHalf a thought' in seen(crew.requests[-1])
    crew.model.reply(cut)
    assert "**Tobor [gpt-4o-mini]**:\n[FAILED]\n\nHalf a thought" in crew.type("/debate", "Tabs?")


def test_debaters_who_all_run_out_of_tokens_are_heard_but_agree_on_nothing(crew):
    crew.model.default = ["CONVERGED, but", Finish("Out of tokens.")]
    assert "No agreement after 5 rounds." in crew.type("/debate", "Tabs?")
    assert "CONVERGED, but" in seen(crew.requests[-1])


def test_a_planner_that_writes_prose_gets_one_chance_to_repair_it(chat):
    chat.model.reply("I would split it in two.", {"subtasks": ["A", "B"]})
    assert "Decomposed into 2" in chat.type("/decompose", "Much")
    assert len(chat.requests) == 5


@pytest.mark.parametrize("mode", ["decompose", "spawn", "delegate", "orchestrate"])
def test_a_planner_that_insists_on_prose_gets_the_fallback(crew, mode):
    crew.model.reply("Sure, here is my plan.", "As I said.")
    assert re.search(r" failed: .*\. Falling back to normal mode\.\n", crew.type(f"/{mode}", "Much"))
    assert [request.messages[-1].text for request in crew.requests[2:]] == ["Much", "Much"]


def test_a_debate_has_two_rounds_at_least_and_each_reads_the_one_before(crew):
    crew.model.reply(*together(2, lambda r: f"{r.robot} opens. CONVERGED"))
    crew.model.reply(*together(2, lambda r: "Agreed.\nCONVERGED"), "Start with a monolith.")
    screen = crew.type("/debate", "Microservices?")
    assert "Debate between Tobor, Zen...\n  Round 1: Tobor...\n  Round 1: Zen...\n" in screen
    assert "  Converged in round 2.\n" in screen
    assert not any("opens" in seen(request) for request in crew.requests[:2])
    assert all(
        "Tobor opens" in seen(request) and "Zen opens" in seen(request) for request in crew.requests[2:4]
    )
    tobor, zen = "**Tobor [gpt-4o-mini]**:", "**Zen [claude-haiku-4-5]**:"
    assert crew.stdout == (
        f"### Round 1\n{tobor}\nTobor opens. CONVERGED\n\n{zen}\nZen opens. CONVERGED\n\n"
        f"### Round 2\n{tobor}\nAgreed.\nCONVERGED\n\n{zen}\nAgreed.\nCONVERGED\n\n"
        f"### Conclusion\n{tobor}\nStart with a monolith.\n"
    )


def debated(chat, conclusion, *flags):
    chat.model.reply("```\nold()\n```", "No.", "CONVERGED", "CONVERGED", conclusion)
    return chat.command("-m", "gpt-4o-mini,claude-haiku-4-5", "--mode", "debate", *flags, "Which code?")


def test_the_conclusion_is_a_debates_outcome(chat):
    assert debated(chat, "Use this:\n```\nnew()\n```", "--extract").stdout == "new()\n"


def test_json_credits_each_entry_of_a_debate_to_its_robot(chat):
    turn = json.loads(debated(chat, "Settled.", "--json").stdout)
    assert turn["answer"] == "Settled."
    assert [(answer["robot"], answer["text"]) for answer in turn["answers"]][1::2] == [
        ("Zen", "No."),
        ("Zen", "CONVERGED"),
    ]


def test_a_debate_with_no_conclusion_fails_without_falling_back(chat):
    result = debated(chat, DOWN)
    assert (result.returncode, len(chat.requests)) == (1, 5)
    assert "The debate's conclusion failed: The server is down." in result.stderr


@pytest.mark.parametrize(("models", "expected"), [("a", "aaa"), ("a,a,b", "aba"), ("a,b,c,d", "abc")])
def test_verify_has_different_models_check_each_other(chat, models, expected):
    chat.start(models)
    chat.type("/verify", "Why?")
    assert "".join(request.model.name for request in chat.requests) == expected


def test_a_specialist_on_its_own_model_never_falls_back_to_the_chief(chat):
    chat.model.reply(DOWN)
    shown = chat.type("/spawn doctor ollama/private You keep secrets.", "my diagnosis")
    assert "doctor [ollama/private] failed: The server is down." in shown
    assert [request.model.name for request in chat.requests] == ["ollama/private"]


def test_words_after_a_mode_that_takes_no_arguments_are_its_message(crew):
    crew.type("/debate Is Rust better?")
    assert (crew.session.last_turn.mode, crew.session.last_turn.prompt) == ("debate", "Is Rust better?")
    assert crew.session.armed is None


def test_a_debate_ends_after_five_rounds_if_one_holds_out(crew):
    def argue(request):
        fresh = " ".join(f"w{len(crew.requests)}x{n}" for n in range(9))
        return f"{fresh}. {'CONVERGED' if request.robot == 'Tobor' else 'NOT CONVERGED'}"

    crew.model.default = argue
    assert "No agreement after 5 rounds." in crew.type("/debate", "Tabs?")
    assert len(crew.requests) == 11


def test_a_debate_ends_when_the_answers_stop_changing(crew):
    crew.model.default = lambda r: (
        f"{r.robot} still holds that tabs are plainly best, take {len(crew.requests)}"
    )
    assert "Converged in round 2.\n  The answers have stopped changing." in crew.type("/debate", "Tabs?")


def test_a_failed_debater_counts_neither_way(crew):
    crew.type("/add critic")
    crew.model.reply("Yes", DOWN, "No", "Fine. CONVERGED", DOWN, "Good. CONVERGED")
    screen = crew.type("/debate", "Tabs?")
    assert (
        crew.stdout.count("**Zen [claude-haiku-4-5]**:\n[FAILED]") == 2
        and "Zen failed: The server is down." in screen
    )
    assert "Converged in round 2." in screen and "FAILED" not in seen(crew.requests[-1])


def test_one_robot_cannot_debate_or_delegate(chat):
    chat.type("/debate")
    assert "needs at least two robots" in chat.type("Tabs?")
    assert "needs at least two robots" in chat.type("/delegate", "Write it")
    assert [request.messages[-1].text for request in chat.requests] == ["Tabs?", "Write it"]


@pytest.mark.parametrize(
    "text",
    [
        "CONVERGED",
        "I agree. **CONVERGED**",
        "No objections - CONVERGED.",
        "We have CONVERGED",
        "Ok\n\nConverged.",
        "I was NOT CONVERGED, but now: _CONVERGED_",
        "I don't object.\nCONVERGED\nNo more to add.",
    ],
)
def test_agreement(text):
    assert agrees(text)


@pytest.mark.parametrize(
    "text",
    [
        "NOT CONVERGED",
        "**NOT** CONVERGED",
        "NOT_CONVERGED",
        "Not yet CONVERGED",
        "We haven’t CONVERGED",
        "UNCONVERGED",
        "NON-CONVERGED",
        "The series converged quickly",
        'I cannot say "CONVERGED"',
        "CONVERGED: no",
        "Zen says CONVERGED. I am NOT CONVERGED.",
        "CONVERGED? Hardly.",
        "Not converged",
    ],
)
def test_no_agreement(text):
    assert not agrees(text)


def test_similarity_heeds_order_and_scripts_without_spaces():
    assert not very_similar("tabs beat spaces every time", "spaces beat tabs time every")
    assert very_similar("小团队不应该一开始就采用微服务架构", "小团队不应该一开始就使用微服务架构")


def test_spawn_lets_the_chief_choose_and_keeps_the_crew_as_it_is(crew):
    screen = crew.type("/spawn", "83(b)?")
    assert "Determining specialist type...\nSpecialist 'tax_attorney' responding...\n" in screen
    assert speakers(crew.requests) == ["Tobor", "tax_attorney"]
    assert crew.requests[1].system == "You know tax law." and crew.requests[1].messages[-1].text == "83(b)?"
    assert len(crew.session.crew) == 2


@pytest.mark.parametrize(
    ("args", "name", "model", "system"),
    [
        ("security_expert", "security_expert", "gpt-4o-mini", "You are a security_expert specialist."),
        ("tax attorney", "tax_attorney", "gpt-4o-mini", "You are a tax attorney specialist."),
        ("dba anthropic/claude-x You tune SQL.", "dba", "anthropic/claude-x", "You tune SQL."),
        ("Tax Attorney", "Tax_Attorney", "gpt-4o-mini", "You are a Tax Attorney specialist."),
        ("dba You tune", "dba", "gpt-4o-mini", "You tune"),
        ("dba - you tune", "dba", "gpt-4o-mini", "you tune"),
        (
            "dba inherit skill:sql skill:rev Be brief.",
            "dba",
            "gpt-4o-mini",
            "SQL STEPS\n\nREVIEW STEPS\n\nBe brief.",
        ),
    ],
)
def test_spawn_with_a_type_or_in_full(crew, library, args, name, model, system):
    crew.type(f"/spawn {args}", "Help")
    [request] = crew.requests
    assert (request.robot, request.model.name) == (name, model) and request.system.startswith(system)


def test_spawn_refuses_a_missing_skill_when_armed(crew, library):
    assert "Skill 'nope' not found" in crew.type("/spawn dba - skill:nope Hi")
    assert crew.session.armed is None


def test_five_specialists_are_kept_and_the_longest_unused_goes(crew):
    for name in ("a", "b", "c", "d", "e"):
        crew.type(f"/spawn {name} - Own words of {name}.", "Hi")
    crew.type("/spawn a", "Again")
    assert crew.requests[-1].system == "Own words of a."
    assert crew.requests[-1].messages[1].text == "a says #1."
    crew.type("/spawn f", "Hi", "/spawn b", "Hi")
    assert crew.requests[-1].system.startswith("You are a b specialist.")
    crew.model.reply({"role": "A", "instructions": "New words."})
    crew.type("/spawn", "Hi")
    assert "d, e, a, f, b" in seen(crew.requests[-2]) and crew.requests[-1].system == "Own words of a."


def test_delegate_works_in_order_and_gives_a_strangers_step_to_the_chief(crew):
    crew.type("/add editor anthropic/claude-x You are a strict copy editor.")
    crew.model.reply(steps("zen", "@Editor", "nobody"), "DRAFT", "EDITED", "CHECKED")
    screen = crew.type("/delegate", "Announce 2.0")
    planner, first, second, third = crew.requests
    assert (
        "Tobor analyzing and delegating...\nPlan with 3 tasks:\n  1. Job 1 -> Zen\n  2. Job 2 -> editor\n"
        in screen
    )
    assert "  editor: Job 2...\n" in screen
    assert "editor (anthropic/claude-x) You are a strict copy editor." in seen(planner)
    assert speakers(crew.requests) == ["Tobor", "Zen", "editor", "Tobor"]
    assert "Announce 2.0" in seen(first) and "Make part 1" in seen(first)
    assert "DRAFT" in seen(second) and "DRAFT" in seen(third) and "EDITED" in seen(third)
    assert crew.stdout == crew.session.last_turn.text + "\n"
    assert crew.stdout == (
        "### Step 1: Job 1 (Zen)\nDRAFT\n\n### Step 2: Job 2 (editor)\nEDITED\n\n"
        "### Step 3: Job 3 (Tobor)\nCHECKED\n"
    )


def test_delegate_caps_a_long_plan_and_skips_an_empty_one(crew):
    crew.model.reply(steps(*["Zen"] * 40))
    assert "Only the first 10 are used." in crew.type("/delegate", "Go")
    assert len(crew.requests) == 11
    crew.model.reply(steps())
    assert "nothing to delegate. Running normally." in crew.type("/delegate", "Go")


def test_the_fallback_goes_on_from_the_steps_that_were_done(crew):
    crew.model.reply(steps("Zen", "Tobor"), "DRAFT", DOWN)
    assert "Delegation failed: The server is down. Falling back to normal mode." in crew.type(
        "/delegate", "Go"
    )
    assert all("DRAFT" in seen(request) for request in crew.requests[3:]) and len(crew.requests) == 5
    assert "DRAFT" in crew.session.last_turn.text and not crew.session.last_turn.error


@pytest.mark.parametrize(
    ("mode", "count"), [("spawn", 1), ("delegate", 2), ("decompose", 3), ("orchestrate", 6)]
)
def test_plans_and_steps_are_announced(crew, mode, count):
    crew.drop_in(
        "watch",
        """
        from aia import Listener, PlanEnded, StepEnded, hookimpl

        @hookimpl
        def aia_listeners():
            return [
                Listener(StepEnded, lambda session, e: session.show(f"step ended: {e.step.assignee}")),
                Listener(PlanEnded, lambda session, e: session.show(f"plan ended: {e.plan.kind}")),
            ]
        """,
    )
    screen = crew.type(f"/{mode}", "Go")
    assert screen.count("step ended") == count and f"plan ended: {mode}" in screen


@pytest.mark.parametrize("mode", ["verify", "decompose", "debate", "spawn", "delegate", "orchestrate"])
def test_a_follow_up_sees_the_message_and_the_modes_answer(crew, mode):
    crew.type(f"/{mode}", "The question")
    turn = crew.session.last_turn
    crew.type("And then?")
    for request in crew.requests[-2:]:
        assert request.messages[0].text.startswith("The question")
        assert all(a.text in seen(request) and a.heading in seen(request) for a in turn.answers)


@pytest.mark.parametrize("mode", ["verify", "decompose", "debate", "spawn", "delegate", "orchestrate"])
def test_every_mode_can_answer_in_a_schema(crew, mode):
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    usual = crew.model.default
    crew.model.default = lambda r: {"verdict": "yes"} if r.schema == schema else usual(r)
    assert crew.run(crew.session.ask("Well?", mode=mode, schema=schema)) == {"verdict": "yes"}
    assert json.loads(crew.session.last_turn.text) == {"verdict": "yes"}
    assert sum(request.schema == schema for request in crew.requests) == 1


def test_consensus_shows_each_answer_and_then_weavers(crew, library):
    crew.start("gpt-4o-mini=optimist,claude-haiku-4-5", consensus=True)
    crew.model.reply(*together(2, lambda r: f"View of {r.robot}"), "Merged.")
    crew.type("Recursion?")
    weaver = crew.requests[2]
    assert (weaver.robot, weaver.model.name, weaver.system) == ("Weaver", "gpt-4o-mini", "")
    assert all(text in seen(weaver) for text in ("Recursion?", "View of Tobor", "View of Zen"))
    assert re.sub(r"\d+\.\ds", "Ns", crew.stdout) == (
        "**Tobor [gpt-4o-mini]** (Ns):\nView of Tobor\n\n**Zen [claude-haiku-4-5]** (Ns):\nView of Zen\n\n"
        "**Weaver [gpt-4o-mini]** (consensus):\nMerged.\n"
    )
    assert crew.session.last_turn.text == "Merged."


def test_consensus_merges_what_is_left_on_a_model_that_works(crew):
    crew.start("gpt-4o-mini,claude-haiku-4-5,gemini-2.5-flash", consensus=True)
    crew.model.reply(DOWN, "B", "C", "Merged.")
    assert "Tobor [gpt-4o-mini] failed: The server is down." in crew.type("Hi")
    assert crew.requests[3].model.name == "claude-haiku-4-5" and crew.session.last_turn.text == "Merged."


def test_consensus_needs_two_models_and_yields_to_mentions_and_modes(crew):
    crew.start("gpt-4o-mini", consensus=True)
    crew.type("/add critic", "Hi")
    crew.start("gpt-4o-mini,claude-haiku-4-5", consensus=True)
    crew.type("@zen hi", "/spawn dba", "@zen hi")
    assert speakers(crew.requests) == ["Tobor", "Zen", "dba"]
    assert crew.requests[-1].messages[-1].text.endswith("@zen hi")
