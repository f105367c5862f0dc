"""A message that is typed without quotes, as in `aia why is the sky blue`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aia.base.errors import AiaError
from aia.base.text import shorten
from aia.kit.services import Prompts

if TYPE_CHECKING:
    from aia.engine.session import Session

FILE_NAME = r"(~|\.\.?)?/.*[^.?!]|.*\S\.[A-Za-z][A-Za-z0-9]{0,4}"
"""The pattern of a path from the root, the home or here, or of a name with a suffix."""
_FEWEST_WORDS = 3
_NEAR = 0.75  # one wrong letter in four


class Words(tuple[str, ...]):
    """The command line's words that are neither flags nor their values."""

    flags_after_first: Sequence[str] = ()
    """The flags that stood among the words, or after them."""


def unquoted_message(session: Session, words: Sequence[str]) -> str | None:
    """The words as one message, if they are plain. Raises if they might mean something else as well."""
    if len(words) < _FEWEST_WORDS or not all(_is_plain(session, word) for word in words):
        return None
    prompts = session.service(Prompts)
    ids = list(prompts.ids(session)) if prompts else []
    if set(words).intersection(ids) or (prompts and prompts.claims(session, words[0])):
        return None
    if near := _near_id(words[0], ids):
        raise AiaError(
            f"There is no prompt or file named '{shorten(words[0])}'. Did you mean {near}? "
            "If this is a message, put quotes around it."
        )
    for flag in words.flags_after_first if isinstance(words, Words) else ():
        raise AiaError(
            f"{shorten(flag)} could be a flag or a part of the message. "
            "Put flags before the message, or quotes around it."
        )
    return " ".join(words)


def _is_plain(session: Session, word: str) -> bool:
    """Whether it is a single word that neither names a file nor looks as if it did."""
    if word.split() != [word] or word == "-" or os.path.lexists(word) or session.inputs.loader(word):
        return False
    name = word.rstrip(".,;:?!")
    in_a_folder = "/" in name.lstrip("/") and os.path.isdir(name.partition("/")[0])
    return not (in_a_folder or re.fullmatch(rf"{FILE_NAME}|\.[A-Za-z][\w.-]*", name))


def _near_id(word: str, ids: Sequence[str]) -> str | None:
    """The id that the word misspells, or whose folder it names."""
    from difflib import SequenceMatcher

    word = word.lower()
    likeness = {each: SequenceMatcher(None, word, each.lower()).ratio() for each in ids}
    for each in sorted(ids, key=lambda each: -likeness[each]):
        swaps_letters = sorted(word) == sorted(each.lower())
        if likeness[each] >= _NEAR or swaps_letters or each.lower().startswith(f"{word}/"):
            return each
    return None
