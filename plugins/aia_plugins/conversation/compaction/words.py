"""The user's own words, which a summary repeats and never retells."""

from __future__ import annotations

from collections.abc import Sequence

from aia import Message, Transcript, tagged, unabridged


def users_words(transcript: Transcript) -> list[Message]:
    """The message that set the last job, and all that the user has said to it since."""
    said = [each for each in unabridged(transcript) if _sets_a_job(each) or each.aside == "steering"]
    start = max((at for at, each in enumerate(said) if _sets_a_job(each)), default=0)
    # Each robot of a crew has its own copy of what was said meanwhile.
    return list({(each.time, each.text): each for each in said[start:]}.values())


def _sets_a_job(message: Message) -> bool:
    return message.is_question and not message.resumes


def repeated(words: Sequence[Message]) -> str:
    """The end of a summary."""
    if not words:
        return ""
    quotes = (tagged("user", message.text) for message in words)
    return "\n\n".join(["This is what the user asked, word for word. Go on with it.", *quotes])
