"""Asking the user whether a tool call may run."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from aia.spec.tools import ToolUse

_CHOICES: dict[str, Literal["yes", "no", "always"]] = {
    **dict.fromkeys(("y", "yes"), "yes"),
    **dict.fromkeys(("", "n", "no"), "no"),
    **dict.fromkeys(("a", "always"), "always"),
}
_AGREEING = ("y", "yes", "always", "ok", "okay", "sure")


class FileEdit(NamedTuple):
    """One file's text before and after a call, for a front end that draws its own diffs."""

    path: Path
    before: str | None
    """`None` for a new file."""
    after: str


class Preview(NamedTuple):
    """What a call would do, and whether to ask about it."""

    needs_approval: bool = False
    action: str = ""
    """It follows "Tobor wants to"."""
    details: str = ""
    """A diff or a command. It is shown even if nobody is asked."""
    always: str = ""
    """The rule that "always" would make. With none, that answer is not offered."""
    passed_by: tuple[str, ...] = ()
    """The rules that let the call through."""
    edit: FileEdit | None = None
    remember: Callable[[], None] | None = None
    """Called at "always", by a plugin that keeps its own rules and so needs no `passed_by`."""


class Previewer(Protocol):
    """Describes the calls of a plugin's own tools. The first that knows a call speaks for it."""

    async def __call__(self, use: ToolUse) -> Preview | None: ...


class Verdict(NamedTuple):
    """The user's answer to an `Approval`."""

    choice: Literal["yes", "no", "always"]
    reason: str = ""
    """With a no: the user's words for the model."""


class Approval(NamedTuple):
    """A question about one call."""

    use: ToolUse
    action: str
    """It follows "Tobor wants to"."""
    details: str = ""
    """A diff, a command or the arguments, whole."""
    always: str = ""
    """What "always" would cover, as in `for pytest`. With none, that answer is not offered."""
    question: str = "Allow it?"

    @property
    def options(self) -> tuple[Literal["yes", "no", "always"], ...]:
        return ("yes", "no", "always") if self.always else ("yes", "no")

    @property
    def text(self) -> str:
        """The whole question, for a screen that takes a typed line."""
        choices = f"yes, no, or always {self.always} [y/N/a]" if self.always else "yes or no [y/N]"
        lines = [f"{self.use.robot} wants to {self.action}", self.details, f"{self.question} {choices} "]
        return "\n".join(filter(None, lines))

    def verdict(self, typed: str) -> Verdict | None:
        """What a typed line means. `None` stands for a slip, or for a yes with conditions."""
        typed = typed.strip()
        if choice := _CHOICES.get(typed.lower().rstrip(".!")):
            return Verdict(choice) if choice in self.options else None
        words = re.findall(r"\w+", typed.lower())
        if len(words) < 2 or words[0] in _AGREEING:
            return None
        return Verdict("no", typed)
