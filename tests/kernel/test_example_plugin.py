EXAMPLE = """
from aia import Directive, Mode, Session, Turn, hookimpl


async def count(session: Session, args: str) -> None:
    session.show(f"{len(args.split())} words")


async def rethink(turn: Turn) -> None:
    drafters = [turn.new_robot("Bold"), turn.new_robot("Careful")]
    drafts = await turn.parallel(robot.ask(turn.prompt) for robot in drafters)
    turn.show("Choosing...")
    await turn.answer(turn.chief, "Improve on the better draft:\\n\\n" + "\\n\\n".join(drafts))


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive(name="count", help="Count words", run=count, aliases=("wc",))]


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode(name="rethink", help="Draft twice, then improve", run=rethink)]
"""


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
