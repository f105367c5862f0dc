"""What `--schema` and `--extract` print for a turn."""

from __future__ import annotations

from aia import AiaError, Answer, Turn, code_blocks


class NoCodeBlock(AiaError):
    def __init__(self, answer: str) -> None:
        super().__init__("The answer above has no code block to extract.")
        self.answer = answer


def result(turn: Turn) -> str:
    """Each robot's JSON, which the kernel has checked, or one code block. Raises if it cannot be used."""
    answers = [answer for answer in turn.outcome if not answer.error]
    if turn.error or not answers:
        return ""
    if turn.schema is not None:
        text = "\n".join(answer.text for answer in answers)
    else:
        text = _code(final_answer(turn))
    turn.session.refuse_placeholder(text, "The result")
    if names := turn.session.secrets.names_in(text):
        raise AiaError(f"The result holds {' and '.join(names)}, which is never printed.")
    return text


def final_answer(turn: Turn) -> Answer:
    """A mode's last word or, of a crew's answers side by side, the first robot's."""
    answers = [answer for answer in turn.outcome if not answer.error]
    in_sequence = answers[-1].heading or len({answer.robot for answer in answers}) < len(answers)
    return answers[-1] if in_sequence else answers[0]


def _code(answer: Answer) -> str:
    """Code from before a tool call may have been abandoned, so the latest reply that has any counts."""
    replies = [message.text for message in answer.messages if message.role == "assistant"]
    first_blocks = (next(code_blocks(reply), None) for reply in reversed(replies))
    block = next(filter(None, first_blocks), None)
    if not (block and block.closed and block.code.strip()):
        raise NoCodeBlock(answer.text)
    return block.code.removesuffix("\n")
