"""--consensus: every model answers, and Weaver merges the answers into one."""

from __future__ import annotations

from aia import Mode, Setting, Turn, hookimpl, tagged
from aia_plugins.modes._shared.judging import advice_for, as_judge, quoted

WEAVE = """\
Several models answered this message independently.

{message}

{answers}

Write the one answer that the user should act on. Keep the best of each, including a good point that \
only one of them made, and drop repetition and mistakes. Judge a claim by its merits, not by how many \
made it. Where the answers conflict on something that matters, say which is right and why, or that it \
is open. Follow any language, format or length that the message asks for. Answer the user directly; \
do not review the answers one by one."""


def claims(turn: Turn) -> bool:
    return bool(turn.session.settings["flags.consensus"]) and len(turn.seated) > 1


async def consensus(turn: Turn) -> None:
    answers = [answer for answer in await turn.answer_all(turn.seated) if not answer.error]
    if len(answers) == 1:
        turn.session.notice(f"Only {answers[0].robot} answered, so there is nothing to merge.")
    elif answers:
        weaver = await as_judge(turn.new_robot("Weaver", model=answers[0].model))
        said = "\n\n".join(quoted(answer.text, answer.messages, by=answer.robot) for answer in answers)
        brief = WEAVE.format(message=tagged("message", turn.prompt), answers=said) + advice_for(weaver)
        await turn.answer(weaver, brief, label=f"{weaver.label} (consensus):", final=True)


@hookimpl
def aia_modes() -> list[Mode]:
    return [
        Mode(
            "consensus",
            "Have every model answer, then merge the answers into one",
            consensus,
            claims=claims,
            priority=-10,
        )
    ]


@hookimpl
def aia_options() -> list[Setting]:
    help = "Merge the answers of several models into one"
    return [Setting("flags.consensus", bool, False, help, ("--consensus",), "--no-consensus", saved=True)]
