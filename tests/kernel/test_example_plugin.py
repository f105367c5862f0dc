from support.examples import EXAMPLE, blocks


def test_the_directive_runs_by_name_and_alias_and_sends_nothing(chat):
    chat.drop_in("example", EXAMPLE)
    assert chat.type("/count a b c", "/wc a") == "3 words\n1 words\n"
    assert chat.requests == []


def test_the_mode_takes_one_message_and_keeps_its_drafts_private(chat):
    chat.drop_in("example", EXAMPLE)
    chat.model.reply("draft one", "draft two", "final")
    shown = chat.type("/rethink", "a question", "a follow-up")
    assert shown == "Rethink mode enabled for next prompt.\nChoosing...\nfinal\nOK\n"
    assert chat.requests[2].messages[-1].text.endswith("draft one\n\ndraft two")
    assert [message.text for message in chat.requests[3].messages] == ["a question", "final", "a follow-up"]


def test_the_plugin_in_the_readme(chat):
    chat.drop_in("critic", *blocks("../README.md", "python"))
    chat.model.reply("a draft", "better")
    assert chat.type("/critic", "a question").endswith("\nbetter\n")
    assert chat.requests[1].messages[-1].text.endswith("then do better:\na draft")
