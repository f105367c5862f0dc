"""The user's own words, which a summary repeats and never retells."""

from __future__ import annotations

from collections.abc import Sequence

from aia import Message, Transcript, tagged, unabridged

from .fullness import guessed_tokens

_SHARE_FOR_EARLIER_WORDS = 1 / 16
_INTRODUCTION = "This is what the user said, word for word and oldest first. Go on with what is not yet done."


def users_words(transcript: Transcript, window: int) -> list[Message]:
    """The message that set the last job, and all that the user has said to it since.

    That message may be a mere "go ahead", so earlier ones join it, latest first, while there is room.
    """
    everything = (each for each in unabridged(transcript) if _sets_a_job(each) or each.aside == "steering")
    # Each robot of a crew has its own copy of what was said meanwhile.
    said = list({(each.time, each.text): each for each in everything}.values())
    start = max((at for at, each in enumerate(said) if _sets_a_job(each)), default=0)
    words = said[start:]
    room = _SHARE_FOR_EARLIER_WORDS * window
    for earlier in reversed(said[:start]):
        text_alone = earlier._replace(attachments=())
        if (tokens := guessed_tokens([text_alone])) < room:
            room -= tokens
            words.insert(0, text_alone)
    return words


def _sets_a_job(message: Message) -> bool:
    return message.is_question and not message.resumes


def repeated(words: Sequence[Message]) -> str:
    """The end of a summary."""
    if not words:
        return ""
    quotes = (tagged("user", message.text) for message in words)
    return "\n\n".join([_INTRODUCTION, *quotes])
