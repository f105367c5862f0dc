"""One conversation, and everything that belongs to it. Two sessions share nothing."""

from __future__ import annotations

import asyncio
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast, overload

from aia import tools
from aia.concurrency import resolve, stop
from aia.config import Settings
from aia.crew import Member, seated_members
from aia.errors import AiaError, describe
from aia.events import InputHandled, RequestEnded, SessionClosing, SessionStarted
from aia.extensions import Directive, Listener, Mode, Service
from aia.host.host import Host
from aia.host.registry import Registry
from aia.inputs import Inputs
from aia.lines import handle_line
from aia.messages import Attachment, Checkpoint, Line, Transcript
from aia.modes import Armed, named_mode, take_turn
from aia.programs import Files, LoggingScreen, QueuedAnswers, answered_turn, data_of
from aia.robot import Robot, Schema
from aia.screen import Screen, Style
from aia.secrets import Secrets
from aia.services import Directives
from aia.turn import Turn

T = TypeVar("T")


class Session:
    """Use it as `async with Session("MODEL") as session`. `settings` stand where flags would."""

    def __init__(
        self,
        model: str | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        config_file: Path | None = None,
        screen: Screen | None = None,
    ) -> None:
        self.screen = screen or LoggingScreen()
        self.secrets = Secrets()
        self.screen.redact = self.secrets.redact
        self.settings = Settings(config_file)
        self.inputs = Inputs(self)
        self.transcript: Transcript = ()
        self.checkpoints: tuple[Checkpoint, ...] = ()
        self.recruits: tuple[Member, ...] = ()
        self.ledger: list[RequestEnded] = []
        """Every request that may have been billed."""
        self.attachments: tuple[Attachment, ...] = ()
        """They wait for the next message that gets an answer."""
        self.armed: Armed | None = None
        self.last_turn: Turn | None = None
        self.interactive = False
        """Whether a person is typing at the input line."""
        self.changes_made = 0
        """How many calls of tools that are not read-only have begun."""
        self.failed = False
        """Whether any error was reported."""
        self._states: dict[str, Any] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._streams: set[asyncio.Task[Any]] = set()
        self._started = False
        self._warned: set[str] = set()
        self._busy = asyncio.Lock()
        self._pinned: Registry | None = None

        given = {**(settings or {}), **({"models": model} if model else {})}
        # The kernel's settings come first, since they say which plugins there are to declare the rest.
        for key in [key for key in given if key in self.settings.declared]:
            self.settings.set(key, given.pop(key), "command line")
        self.host = Host(self)
        for key, value in given.items():
            self.settings.set(key, value, "command line")

    # Starting and ending

    async def __aenter__(self) -> Session:
        try:
            await self.start()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Checks the settings, and tells the plugins. `ask` and `stream` do it if nobody has."""
        if self._started:
            return
        for warning in self.settings.check():
            self.warn(warning)
        if words := self.settings["mode"]:
            named_mode(self, words)
        await self.emit(SessionStarted(), stoppable=True)
        self._started = True

    async def close(self) -> None:
        """Stops background work, and closes the plugins' state."""
        async with AsyncExitStack() as steps:  # a cancel cuts one step short, and skips none
            steps.push_async_callback(stop, self._tasks)
            steps.push_async_callback(self._close_states)
            steps.push_async_callback(self.emit, SessionClosing())
            await stop(self._streams)

    async def _close_states(self) -> None:
        if self._states:
            _, state = self._states.popitem()
            try:
                if close := getattr(state, "aclose", None) or getattr(state, "close", None):
                    await self._guarded(close)
            finally:
                await self._close_states()

    # Talking

    async def enter(self, line: Line | str) -> None:
        """Handles a line as a chat does: a directive, or a message to expand and send."""
        async with self.working():
            await handle_line(self, Line(line) if isinstance(line, str) else line)

    async def send(
        self,
        prompt: str,
        attachments: tuple[Attachment, ...] = (),
        *,
        written: str = "",
        mode: Mode | str | None = None,
    ) -> Turn:
        """Takes one turn with the text as it stands. A failure is reported, and noted in `turn.error`.

        `written` is the part in the user's own words, where mentions count. `mode` stands in for
        the armed one, which is otherwise used up.
        """
        turn = Turn(self, prompt, self.attachments + attachments, written)
        await take_turn(turn, mode)
        return turn

    @overload
    async def ask(self, text: str, *, files: Files = (), mode: str | None = None) -> str: ...
    @overload
    async def ask(self, text: str, *, files: Files = (), mode: str | None = None, schema: Schema) -> Any: ...
    async def ask(
        self, text: str, *, files: Files = (), mode: str | None = None, schema: Schema | None = None
    ) -> Any:
        """For programs: the answer to a message, or with a schema its checked data. Raises if it fails.

        Nothing in the text is expanded or run. `last_turn` then has each robot's answer, and the usage.
        """
        turn = await answered_turn(self, text, files, mode, schema, self.screen.answer)
        return turn.text if schema is None else data_of(turn, schema)

    def stream(self, text: str, *, files: Files = (), mode: str | None = None) -> AsyncIterator[str]:
        """As `ask`, but gives the answer in pieces as it is written."""
        answers = QueuedAnswers(self._streams)
        return answers.during(lambda: answered_turn(self, text, files, mode, None, answers.open))

    @property
    def conversing(self) -> bool:
        """Whether more messages may follow, typed or from a script."""
        return bool(self.interactive or self.settings["script"])

    @property
    def directives(self) -> Mapping[str, Directive]:
        """Every directive, by name and by alias."""
        passing = (each for source in self.services(Directives) for each in source.directives(self))
        return {**{each.name.lower(): each for each in passing}, **self.registry.directives}

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """One input at a time, on the newest plugins, which then stay as they are until it is done."""
        async with self._busy:
            self.host.sync()
            self._pinned = self.host.registry
            try:
                yield
            finally:
                self._pinned = None
                await self.emit(InputHandled())

    # The crew

    @property
    def crew(self) -> tuple[Member, ...]:
        """A member for each of the `models`, and then the recruits. The first is the chief."""
        return (*seated_members(self), *self.recruits)

    def robot(self, member: Member | None = None) -> Robot:
        """A robot for work outside a turn, by default the chief. It sees the conversation so far."""
        return Robot(self, member or self.crew[0])

    async def check_crew(self) -> None:
        """Raises, before any request, if a member lacks its role, key or provider."""
        for member in self.crew:
            await self.robot(member).check()

    async def tools(self) -> tuple[tools.Tool, ...]:
        """Every tool that robots may use, under the names that models see."""
        return await tools.gather(self)

    @cached_property
    def request_slots(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(self.settings["limits.requests_in_flight"])

    # The user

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
        """For trouble that would come up at every turn."""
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

    async def choose(self, question: str, choices: str, default: str) -> str | None:
        """Asks until one of the letters in `choices` is typed. `None` means that nobody is there."""
        letters = "/".join(letter.upper() if letter == default else letter for letter in choices)
        while (typed := await self.screen.ask(f"{self.secrets.redact(question)} [{letters}] ")) is not None:
            word = typed.strip().lower()
            letter = {"": default, "yes": "y", "no": "n", "always": "a"}.get(word, word)
            if letter in tuple(choices):
                return letter
        return None

    def _say(self, text: str, style: Style) -> None:
        self.screen.say(self.secrets.redact(str(text)), style)

    def _trace(self, error: BaseException | None) -> None:
        if error and self.settings["flags.debug"]:
            self._say("".join(traceback.format_exception(error)).rstrip(), "notice")

    # Plugins

    @property
    def registry(self) -> Registry:
        """What the plugins add. A reload does not change it for a turn that is running."""
        return self._pinned or self.host.registry

    def service(self, protocol: Callable[..., T]) -> T | None:
        """The plugin that does this work, if one is loaded."""
        return next(iter(self.services(protocol)), None)

    def services(self, protocol: Callable[..., T]) -> list[T]:
        """All the plugins that do this work."""
        return [cast(T, each.provider) for each in self.registry.all(Service) if each.protocol is protocol]

    def state(self, key: str, create: Callable[[], T]) -> T:
        """A plugin's own state, kept across reloads. Its `aclose` or `close` is called at the end."""
        if key not in self._states:
            self._states[key] = create()
        return cast(T, self._states[key])

    def background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Work that outlives the turn, until the session closes. Its failure is a warning."""

        def finished(task: asyncio.Task[T]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self.warn_once(describe(error), error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    async def emit(self, event: object, *, stoppable: bool = False) -> None:
        """Tells the listeners. One that fails stops nothing, unless `stoppable` and it raises `AiaError`.

        Likewise a cancel ends only the listener that it lands in, and is raised once the rest have heard.
        """
        cancel = None
        listeners = [listener for listener in self.registry.all(Listener) if listener.event is type(event)]
        for listener in sorted(listeners, key=lambda listener: not listener.first):
            try:
                await self._guarded(listener.run, self, event, stoppable=stoppable)
            except (asyncio.CancelledError, KeyboardInterrupt) as error:
                if stoppable:
                    raise
                cancel = error
        if cancel:
            raise cancel

    async def _guarded(
        self, function: Callable[..., Awaitable[None] | None], *args: object, stoppable: bool = False
    ) -> None:
        try:
            await resolve(function(*args))
        except AiaError as error:
            if stoppable:
                raise
            self.warn_once(str(error), error)
        except (Exception, SystemExit) as error:
            self.warn_once(f"A plugin failed: {describe(error)}", error)
