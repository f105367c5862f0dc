"""`--docs` and `/docs`: passages for each message, and their sources."""

import json
import os

import pytest

from aia.testing import HANG


@pytest.fixture(autouse=True)
def notes(write, keywords_only):
    write("notes/retry.md", "Retries\n\nThere are two strategies: linear, and jittered backoff.")
    write("notes/leave.md", "Everyone gets thirty days of holiday.")


def text_of(request):
    return "\n".join(message.text for message in request.messages)


def test_the_best_passages_go_with_the_request(chat):
    chat.command("--docs", "notes", "how does retry work?")
    assert '<passage source="notes/retry.md:1-3">\nRetries\n\nThere are two' in text_of(chat.requests[0])
    assert "holiday" not in text_of(chat.requests[0])


def test_passages_stay_out_of_the_conversation(chat):
    chat.type("/docs notes", "how does retry work?", "/docs --clear", "thanks")
    assert text_of(chat.requests[1]) == "how does retry work?\nOK\nthanks"


def test_a_passage_is_never_expanded(chat, write):
    write("notes/shell.md", "otter $(echo ran) <%= 6 * 7 %>")
    chat.type("/docs notes", "otter?")
    assert "otter $(echo ran) <%= 6 * 7 %>" in text_of(chat.requests[0])


def test_sources_follow_the_answer_but_stay_out_of_a_pipe(aia, server):
    result = aia("--docs", "notes", "how does retry work?")
    assert (result.stdout, result.stderr) == ("OK\n", "Sources:\n  notes/retry.md:1-3\n")


def test_json_has_the_sources(chat):
    result = chat.command("--docs", "notes", "--json", "how does retry work?")
    assert json.loads(result.stdout)["sources"] == [{"path": "notes/retry.md", "start": 1, "end": 3}]


@pytest.mark.parametrize("mode", [[], ["/debate"], ["/verify"], ["/decompose"]])
def test_every_request_of_a_mode_or_crew_gets_the_passages(crew, mode):
    crew.type("/docs notes", *mode, "how does retry work?")
    assert len(crew.requests) > 1
    assert all("jittered" in text_of(request) for request in crew.requests)


def test_a_debate_is_retried_with_the_same_passages_after_a_reload(crew):
    crew.type("/docs notes", "/debate", "how does retry work?")
    asked = len(crew.requests)
    shown = crew.type("/plugins reload search", "/retry")
    assert [text_of(request).count("jittered") for request in crew.requests[asked:]] == [1] * asked
    assert shown.count("notes/retry.md:1-3") == 1


@pytest.mark.parametrize(("missing", "notices"), [(["onnxruntime"], 1), (["onnxruntime", "tokenizers"], 0)])
def test_keywords_do_the_work_without_the_extra_or_its_runtime(chat, monkeypatch, missing, notices):
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "true")
    monkeypatch.setattr("aia_plugins.documents.search.searching.find_spec", lambda name: name not in missing)
    shown = chat.type("/docs notes", "how does retry work?", "why?")
    assert shown.count("keywords alone") == notices
    assert "jittered" in text_of(chat.requests[0])


def test_a_follow_up_finds_its_subject(chat):
    chat.type("/docs notes", "how does retry work?", "and the second one?", "why?")
    assert all("jittered" in text_of(request) for request in chat.requests)


def test_going_on_searches_for_the_question_again(chat):
    chat.model.reply("Thirty.", ["It", HANG])
    chat.type("/docs notes", "how much holiday?", "how does retry work?", "/continue")
    assert len(chat.requests) == 3 and chat.session.last_turn.sources[0].path == "notes/retry.md"


def test_a_new_subject_comes_first(chat):
    chat.type("/docs notes", "how does retry work?", "how much holiday?")
    assert chat.session.last_turn.sources[0].path == "notes/leave.md"


def test_a_model_can_search_again(chat):
    chat.model.call("search_documents", query="holiday")
    shown = chat.type("/docs notes", "how does retry work?")
    assert "thirty days" in chat.requests[1].messages[-1].text
    assert "notes/leave.md:1-1" in shown


def test_without_docs_there_is_no_tool(chat):
    chat.type("how does retry work?")
    assert not chat.requests[0].tools


def test_a_path_that_is_not_there_is_not_kept(chat):
    assert "no folder or file named 'nowhere'" in chat.type("/docs nowhere")
    assert "No documents are searched." in chat.type("/docs")


def test_a_resumed_chat_searches_the_same_folder_from_anywhere(chat, monkeypatch, scratch_home):
    chat.command("--docs", "notes", "how does retry work?")
    chat_id = chat.command("--list-sessions").stdout[:10]
    monkeypatch.chdir(scratch_home)
    chat.command("--resume", chat_id, "how much holiday?")
    assert "thirty days" in text_of(chat.requests[1])


def test_a_chat_can_be_continued_once_its_folder_is_gone(chat):
    chat.command("--docs", "notes", "how does retry work?")
    os.rename("notes", "elsewhere")
    assert "--no-docs" in chat.command("--continue", "and then?").stderr
    assert chat.command("--continue", "--no-docs", "and then?").stdout == "OK\n"


def test_each_child_session_has_its_own_documents(chat):
    async def sources(path):
        async with chat.session.child(settings={"search.docs": [path]}) as child:
            await child.ask("holiday or retries?")
            return [source.path for source in child.last_turn.sources]

    chat.start()
    assert [chat.run(sources(f"notes/{name}.md")) for name in ("retry", "leave")] == [
        ["notes/retry.md"],
        ["notes/leave.md"],
    ]
