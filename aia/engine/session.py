"""One conversation, and everything that belongs to it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar, overload

from aia.base.concurrency import stop, streamed
from aia.base.secrets import Secrets
from aia.engine import crew, lines, modes, resuming, toolbox
from aia.engine.inputs import Inputs
from aia.engine.locking import NestingLock
from aia.engine.plugin_context import PluginContext
from aia.engine.presenter import Presenter
from aia.engine.programmatic import Files, LoggingScreen, answered, data_of
from aia.engine.requests import Exchange, route
from aia.engine.robot import Robot, Schema
from aia.engine.steps import unfinished_seats
from aia.engine.transcript import view
from aia.engine.turn import Turn, new_turn, running_turn
from aia.host.host import Host
from aia.settings.layers import Settings
from aia.spec.approval import Approval, Verdict
from aia.spec.events import InputHandled, RequestEnded, Rewound, SessionClosing, SessionStarted
from aia.spec.extensions import Directive, Mode
from aia.spec.members import Member
from aia.spec.messages import Attachment, Checkpoint, Line, Material, Message, Piece, Transcript
from aia.spec.provider import Chunk, Model, Request
from aia.spec.screen import Screen
from aia.spec.services import Directives
from aia.spec.tools import Tool
from aia.spec.turn_events import ApprovalAsked

T = TypeVar("T")
Text = str | Material
AnyMode = Mode | str | None
OnPiece = Callable[[Piece], None] | None


class Session(PluginContext):
    """One conversation. Use it as `async with Session("MODEL") as session`.

    `settings` stand where flags would. `plugins` are modules or objects with hooks, and are the strongest.
    """

    __public__ = """
        root inputs transcript checkpoints recruits ledger attachments waiting_text armed last_turn turn
        interactive changes_made start close child shared enter send ask stream pieces request attach arm
        rewind conversing directives working crew robot route check_crew tools request_slots
        refuse_placeholder outlives_reader has_tools follow_plugins parent folder inbox steer
        saved_steps approve unfinished go_on
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        config_file: Path | None = None,
        screen: Screen | None = None,
        plugins: Sequence[object] = (),
        parent: Session | None = None,
        folder: Path | None = None,
    ) -> None:
        secrets = parent.secrets if parent else Secrets()
        layers = parent.settings.for_child() if parent else Settings(config_file)
        super().__init__(screen or LoggingScreen(), secrets, layers)
        self.screen.wants_markdown = self._wants_markdown
        self.parent = parent
        """The session whose `child` this is."""
        self.root: Session = parent.root if parent else self
        """The session that owns the plugins and all that is shared: itself, unless it is a child."""
        self.inputs = Inputs(self)
        self.transcript: Transcript = ()
        self.checkpoints: tuple[Checkpoint, ...] = ()
        self.recruits: tuple[Member, ...] = ()
        self.ledger: list[RequestEnded] = []
        """Every request that may have been billed, its children's too."""
        self.attachments: tuple[Attachment, ...] = ()
        """Files that go with the next message that gets an answer."""
        self.waiting_text: tuple[str, ...] = ()
        """Text that is appended to the next message that gets an answer."""
        self.armed: modes.Armed | None = None
        self.last_turn: Turn | None = None
        self.interactive = False
        """Whether a person is typing at the input line."""
        self.outlives_reader = False
        """Set it if results also go elsewhere: the run then goes on when standard output is closed."""
        self.changes_made = 0
        """How many calls of tools that are not read-only have begun."""
        self.has_tools = True
        """Turn it off, and no source of tools is even asked."""
        self.inbox: list[Line | Material] = []
        """What `steer` was given, and no robot has taken yet."""
        self.saved_steps: Mapping[str, Sequence[Message]] = {}
        """Messages from the `MessageAdded` events of an earlier run, by `Origin.key`.

        A robot that gets the same question goes on after them, so no request is paid for twice.
        """
        self.open_turns: dict[str, Turn] = {}
        self.presenter = Presenter(self)
        self.subscribe(self.presenter)
        self.own_folder: Path | None = folder.absolute() if folder else parent.own_folder if parent else None
        if folder:
            self.settings.start_paths_at(self.folder, (parent or self).folder)
        self._started = False
        self._busy = NestingLock()
        self._streams: set[asyncio.Task[Any]] = set()

        given = dict(settings or {})
        if model:
            given["models"] = model
        # The kernel's settings come first, since they say which plugins there are to declare the rest.
        for key in [key for key in given if key in self.settings.declared]:
            self.settings.override(key, given.pop(key))
        self.host = parent.host if parent else Host(self, plugins)
        for key, value in given.items():
            self.settings.override(key, value)

    # Starting and ending

    def child(
        self,
        model: str | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        screen: Screen | None = None,
        folder: Path | None = None,
    ) -> Session:
        """A new conversation with these settings, which costs next to nothing. Close it before this one.

        It shares this session's plugins, connections, MCP servers and limit on requests.
        """
        return type(self)(model, settings=settings, screen=screen, parent=self, folder=folder)

    @property
    def folder(self) -> Path:
        """Where it works: the folder that it was given, or else the current directory."""
        return self.own_folder or Path.cwd()

    def shared(self, key: str, create: Callable[[], T]) -> T:
        """As `state`, but one for a session and all its children, such as a pool of connections."""
        return self.root.state(key, create)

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
        self._started = True  # a listener may ask a question of its own
        try:
            if self.root is self:
                for warning in self.settings.check():
                    self.warn(warning)
            self.host.check_required()
            if words := self.settings["mode"]:
                modes.named_mode(self, words)
            await self.emit(SessionStarted(), stoppable=True)
        except BaseException:
            self._started = False
            self._start_events.clear()
            raise

    async def close(self) -> None:
        """Stops background work, and closes the plugins' state."""
        async with AsyncExitStack() as steps:  # a cancel cuts one step short, and skips none
            steps.push_async_callback(stop, self._tasks)
            steps.push_async_callback(self._close_states)
            steps.push_async_callback(self.emit, SessionClosing())
            await stop(self._streams)

    # Talking

    async def enter(self, line: Line | str) -> None:
        """Handles a line as a chat does: a directive, or a message to expand and send."""
        async with self.working():
            if message := await lines.message_from(self, Line(line) if isinstance(line, str) else line):
                await self.send(message.prompt, written=message.written, mode=message.mode)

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
        return await modes.take_printed_turn(new_turn(self, Material(prompt, attachments), written), mode)

    def steer(self, message: Text | Line) -> None:
        """Gives the robots that are at work with tools a message, with their next request.

        Only a `Line` is expanded. What comes too late for the turn stays in `inbox`.
        """
        self.inbox.append(Material(message) if isinstance(message, str) else message)

    @property
    def unfinished(self) -> bool:
        """Whether the conversation ends with an answer that was stopped before its end."""
        return bool(unfinished_seats(self.transcript))

    async def go_on(self) -> Turn:
        """As `send`, but the robots that were stopped go on with their answers. No call is run again."""
        return await resuming.go_on(self)

    async def approve(self, approval: Approval) -> Verdict | None:
        """Asks the user about a call. `None` means that nobody is there."""
        self.publish(ApprovalAsked(approval.use.origin, approval))
        return await self.screen.approve(approval)

    @overload
    async def ask(
        self, text: Text, *, files: Files = (), mode: AnyMode = None, on_piece: OnPiece = None
    ) -> str: ...
    @overload
    async def ask(
        self, text: Text, *, files: Files = (), mode: AnyMode = None, on_piece: OnPiece = None, schema: Schema
    ) -> Any: ...
    async def ask(
        self,
        text: Text,
        *,
        files: Files = (),
        mode: AnyMode = None,
        on_piece: OnPiece = None,
        schema: Schema | None = None,
    ) -> Any:
        """For programs: the answer to a message, or with a schema its checked data. Raises if it fails.

        Nothing in the text is expanded or run, and in `Material` not even a mention counts.
        `last_turn` then has each robot's answer, and the usage.
        """
        turn = await answered(self, text, files, mode, schema, on_piece=on_piece)
        return turn.text if schema is None else data_of(turn, schema)

    def stream(self, text: Text, *, files: Files = (), mode: AnyMode = None) -> AsyncGenerator[str, None]:
        """As `ask`, but gives the text as it is written, one answer after another."""
        return streamed(lambda put: answered(self, text, files, mode, on_text=put), self._streams)

    def pieces(self, text: Text, *, files: Files = (), mode: AnyMode = None) -> AsyncGenerator[Piece, None]:
        """As `stream`, but gives every robot's words as they come, with drafts and a mode's progress."""
        return streamed(lambda put: answered(self, text, files, mode, on_piece=put), self._streams)

    def request(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """One request of your own making, with the middleware, guards and retries. No tool is run."""
        model = request.model.name
        own = tuple(message._replace(seat="", model=model) for message in request.messages)
        request = request._replace(messages=view(own, "", model, tools=bool(request.tools)))
        return streamed(lambda put: Exchange(self, self.turn).send(request, put), self._streams)

    def attach(self, material: Material) -> None:
        """Keeps text and attachments for the next message that gets an answer."""
        self.attachments = tuple(dict.fromkeys([*self.attachments, *material.attachments]))
        self.waiting_text = tuple(filter(None, dict.fromkeys([*self.waiting_text, material.text])))

    async def arm(self, mode: Mode, args: str = "") -> None:
        """Has a mode take the next message, and tells the user."""
        announcement = await modes.checked_for_arming(self, mode, args)
        self.armed = modes.Armed(mode.name, args)
        self.show(announcement)

    async def rewind(
        self, transcript: Transcript, reason: str, checkpoints: tuple[Checkpoint, ...] | None = None
    ) -> None:
        """Puts another transcript in place of the conversation, and tells the listeners why."""
        before = self.transcript
        self.transcript = transcript
        self.last_turn = None
        if checkpoints is not None:
            self.checkpoints = checkpoints
        await self.emit(Rewound(before, reason))

    def refuse_placeholder(self, text: str, name: str) -> None:
        """Raises if a model's text holds the `[secret]` that AIA gave it in place of a key.

        Call it before the text is written to a file or taken as data. `name` says what the text is.
        """
        self.secrets.refuse_placeholder(text, name, ((each.time, each.text) for each in self.transcript))

    @property
    def turn(self) -> Turn | None:
        """The turn that the calling code works for, if any."""
        turn = running_turn.get()
        return turn if turn and turn.session is self and not turn.ended else None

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
    async def working(self, *, reload: bool = True) -> AsyncIterator[None]:
        """One input at a time, on the newest plugins, which then stay as they are until it is done."""
        async with self._busy.held() as outermost:
            if not outermost:
                yield
                return
            if reload:
                await self.follow_plugins()
            self._pinned = self.host.registry
            try:
                yield
            finally:
                self._pinned = None
                await self.emit(InputHandled())

    async def follow_plugins(self) -> None:
        """Reloads the plugins that have changed, and brings the session in step with them."""
        await self.host.refresh(thorough=self.root is self)
        if self.armed and self.armed.name not in self.host.registry.modes:
            self.warn(f"The mode {self.armed.name} is gone, so it is no longer armed.")
            self.armed = None
        await self._repeat_start_events()

    def _wants_markdown(self) -> bool:
        is_data = self.turn is not None and self.turn.schema is not None
        return self.settings["output.markdown"] and not is_data

    # The crew

    @property
    def crew(self) -> tuple[Member, ...]:
        """A member for each of the `models`, and then the recruits. The first is the chief."""
        return (*crew.seated_members(self), *self.recruits)

    def robot(self, member: Member | None = None) -> Robot:
        """A robot that sees the conversation so far, by default the chief."""
        return Robot(self, member or self.crew[0], turn=self.turn)

    def route(self, name: str) -> Model:
        """The model that a name or an alias means."""
        return route(self, name)

    async def check_crew(self) -> None:
        """Raises, before any request, if a member lacks its role, key or provider."""
        crew.settle_default_model(self)
        for member in self.crew:
            await self.robot(member).check()

    async def tools(self) -> tuple[Tool, ...]:
        """Every tool that robots may use, under the names that models see."""
        return await toolbox.gather(self)

    @property
    def request_slots(self) -> asyncio.Semaphore:
        """Holds the requests of this session and its children to `limits.requests_in_flight`."""
        limit = self.root.settings["limits.requests_in_flight"]
        return self.shared(f"aia.request_slots.{limit}", lambda: asyncio.Semaphore(limit))
