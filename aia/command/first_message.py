"""The first message, from the command line's words, its files and piped input."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from aia.base.errors import AiaError, did_you_mean
from aia.base.text import decode, shorten
from aia.command.unquoted_message import FILE_NAME, unquoted_message
from aia.engine.inputs import joined
from aia.engine.session import Session
from aia.kit.services import Prompts
from aia.spec.messages import Material


class FirstMessage(NamedTuple):
    """What the command line gives to send: a prompt file, the user's own words, and files."""

    prompts: Prompts | None
    """Set if a prompt file leads the message."""
    prompt_id: str | None
    written: str
    files: list[Material]

    @property
    def material(self) -> Material:
        return joined([Material(self.written), *self.files])

    @property
    def empty(self) -> bool:
        return not self.prompts and self.material == Material()

    def with_piped(self, piped: Material) -> FirstMessage:
        return self._replace(files=[piped, *self.files])

    async def send(self, session: Session) -> None:
        material = self.material
        async with session.working(reload=False):
            if self.prompts:
                await self.prompts.run(session, self.prompt_id, material)
            else:
                await session.check_crew()
                await session.send(material.text, material.attachments, written=self.written)


async def read_opening(session: Session, arguments: Sequence[str]) -> FirstMessage:
    """Sorts the arguments into a prompt's id, one message, and files."""
    if message := unquoted_message(session, arguments):
        arguments = [message]
    prompts = session.service(Prompts)
    prompt_id = None
    if prompts and arguments and prompts.claims(session, arguments[0]):
        prompt_id, *arguments = arguments
    messages = []
    names = []
    for position, argument in enumerate(arguments):
        if os.path.exists(argument) or session.inputs.loader(argument):
            names.append(argument)
        elif _is_message(argument):
            messages += [argument] if argument.strip() else []
        elif position == 0 and prompt_id is None:
            near = did_you_mean(argument, prompts.ids(session)) if prompts else ""
            hint = near or _hint_for_message(arguments)
            raise AiaError(f"There is no prompt or file named '{shorten(argument)}'.{hint}")
        elif argument != "-":
            hint = "" if messages or len(arguments) == 1 else _hint_for_message(arguments)
            raise AiaError(f"There is no file named '{shorten(argument)}'.{hint}")
    _refuse_missing_files(messages, after_prompt=prompt_id is not None)
    written = decode(os.fsencode(messages[0]), "The message") if messages else ""
    files = [await session.inputs.load(name) for name in names]
    uses_prompt = prompts is not None and (prompt_id is not None or prompts.claims(session, None))
    return FirstMessage(prompts if uses_prompt else None, prompt_id, written, files)


def _hint_for_message(arguments: Sequence[str]) -> str:
    if all(map(os.path.exists, arguments[1:])):  # one word, with or without files
        return " A message needs a space in it, and quotes around it."
    return " If this is a message, put quotes around it."


def _refuse_missing_files(messages: list[str], *, after_prompt: bool) -> None:
    """Raises if one of the messages is more likely a misspelt file name with a space in it."""
    like_files = [each for each in messages if len(each) < 256 and re.fullmatch(FILE_NAME, each)]
    if len(messages) > 1:
        missing = (like_files or messages)[-1]
        raise AiaError(f"There is no file named '{shorten(missing)}'. The message must be one argument.")
    if like_files and after_prompt:
        missing = shorten(like_files[0])
        raise AiaError(f"There is no file named '{missing}'. If it is a message, end it with a full stop.")
    for name in like_files:
        if meant := _near_file(name):
            raise AiaError(f"There is no file named '{shorten(name)}'. Did you mean '{meant}'?")


def _near_file(name: str) -> str | None:
    """A file whose name is nearly this one, and would also pass for a message."""
    from difflib import get_close_matches

    folder = os.path.dirname(name)
    if not os.path.isdir(folder or ".") or not os.access(folder or ".", os.R_OK):
        return None
    files = (os.path.join(folder, each) for each in os.listdir(folder or "."))
    # A sentence that ends in a file's name is about that file.
    alike = [each for each in files if _is_message(each) and not name.endswith(each)]
    return next(iter(get_close_matches(name, alike, n=1, cutoff=0.8)), None)


def _is_message(argument: str) -> bool:
    """Whether the argument has a space, is in a script without spaces, or is too long to name a file."""
    unspaced_script = any("\u0e00" <= c <= "\u0eff" or "\u3000" <= c <= "\u9fff" for c in argument[:50])
    return any(map(str.isspace, argument)) or unspaced_script or len(os.fsencode(argument)) > 255
