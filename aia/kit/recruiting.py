"""Robots that the user describes in words, for the crew or for one message."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from aia.base.errors import AiaError
from aia.base.text import shorten
from aia.engine.crew import free_name
from aia.engine.requests import route
from aia.spec.members import Member
from aia.spec.services import Library

if TYPE_CHECKING:
    from aia.engine.session import Session

_INHERIT = ("-", "inherit")
_SKILL = "skill:"


class Recruit(NamedTuple):
    """A robot as it was asked for. `member` checks it, and gives the crew's member."""

    name: str
    model: str = ""
    """The model's name as given. Nothing, `-` and `inherit` all mean the chief's."""
    skills: tuple[str, ...] = ()
    prompt: str = ""

    @classmethod
    def parse(cls, session: Session, words: str) -> Recruit:
        """Reads `NAME [MODEL] [skill:ID[,ID]...] [PROMPT]`."""
        name, rest = _first_word(words)
        model, after = _first_word(rest)
        model, rest = (model, after) if _is_model(session, model, after) else ("", rest)
        skills: list[str] = []
        while rest.lower().startswith(_SKILL):
            word, rest = _first_word(rest[len(_SKILL) :])
            while word.endswith(",") and rest and not rest.lower().startswith(_SKILL):
                more, rest = _first_word(rest)
                word += more
            skills += word.strip(",").split(",")
        return cls(name.removeprefix("@"), model, tuple(skills), rest)

    @property
    def inherits(self) -> bool:
        """Whether it is on the chief's model."""
        return self.model.lower() in ("", *_INHERIT)

    async def member(self, session: Session) -> Member:
        """The crew's new member. Raises for a bad name, a missing skill or a model that cannot be used."""
        if not re.fullmatch(r"\w++(?:-\w++)*+", self.name):
            raise AiaError(
                f"'{shorten(self.name)}' cannot be a name. Use letters and digits, with - or _ inside."
            )
        library = session.service(Library)
        if self.skills and not library:
            raise AiaError("Skills cannot be used: no plugin provides them.")
        skills = [await library.skill(session, skill) for skill in self.skills] if library else []
        model = session.crew[0].model if self.inherits else route(session, self.model).name
        instructions = "\n\n".join([*dict.fromkeys(skills), self.prompt or f"You are {self.name}."])
        member = Member(self.name, model, instructions=instructions)
        await session.robot(member).check()
        return member


def guests(session: Session, models: str) -> list[Member]:
    """A member for each of `MODEL[=ROLE],...`, outside the crew and with a name that nobody in it has."""
    taken = {member.name.lower() for member in session.crew}
    members = []
    for position, entry in enumerate(session.settings.find("models").convert(models), len(taken)):
        model = route(session, entry["name"]).name
        members.append(Member(free_name(session, model, position, taken), model, entry.get("role", "")))
    return members


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return word, rest.rstrip()


def _is_model(session: Session, word: str, after: str) -> bool:
    """Whether the word after the name is a model, or else the first word of the prompt."""
    if not word or word.lower().startswith(_SKILL):
        return False
    if word.lower() in _INHERIT or "/" in word or word in (member.model for member in session.crew):
        return True
    if word[0].islower() and any(map(str.isdigit, word)):
        return True
    # An alias such as `fast` is also a word, so it counts only where no sentence runs on from it.
    ends = not after[:1].islower() or after.startswith(_SKILL)
    return word.islower() and ends and route(session, word).id != word
