"""The part of a session that speaks to the user."""

from __future__ import annotations

from collections.abc import Awaitable, Sequence

from aia.base.errors import describe
from aia.base.secrets import Secrets
from aia.settings.layers import Settings
from aia.spec.screen import Screen, Style


class Reporter:
    """Shows text, warnings and errors with no key in them, and asks questions."""

    __public__ = "screen secrets settings failed show notice warn warn_once report reporting choose"

    def __init__(self, screen: Screen, secrets: Secrets, settings: Settings) -> None:
        self.screen = screen
        self.secrets = secrets
        self.settings = settings
        self.failed = False
        """Whether any error was reported."""
        self._warned: set[str] = set()
        screen.redact = secrets.redact

    def show(self, text: str) -> None:
        """Shows text to the user. The model does not see it."""
        self._say(text, "plain")

    def notice(self, text: str) -> None:
        """Shows an aside."""
        self._say(text, "notice")

    def warn(self, text: str, cause: BaseException | None = None) -> None:
        """Shows trouble that stops nothing. Under `--debug`, the cause's traceback comes first."""
        self._trace(cause)
        self._say(text, "warning")

    def warn_once(self, text: str, cause: BaseException | None = None) -> None:
        """As `warn`, for trouble that would come up at every turn."""
        if text not in self._warned:
            self._warned.add(text)
            self.warn(text, cause)

    def report(self, error: BaseException, prefix: str = "Error: ") -> str:
        """Shows a failure, which makes a script or a one-shot run exit non-zero. Returns its description."""
        self.failed = True
        self._trace(error)
        self._say(prefix + describe(error), "error")
        return self.secrets.redact(describe(error))

    async def reporting(self, work: Awaitable[object]) -> None:
        """Does the work, and reports its failure instead of raising it."""
        try:
            await work
        except (Exception, SystemExit) as error:
            self.report(error)

    async def choose(self, question: str, choices: Sequence[str], default: str) -> str | None:
        """Asks until one of `choices`, letters or numbers, is typed. `None` means that nobody is there."""
        return await self.screen.choose(self.secrets.redact(question), choices, default)

    def _say(self, text: str, style: Style) -> None:
        self.screen.say(self.secrets.redact(str(text)), style)

    def _trace(self, error: BaseException | None) -> None:
        if error and self.settings["flags.debug"]:
            import traceback

            self._say("".join(traceback.format_exception(error)).rstrip(), "notice")
