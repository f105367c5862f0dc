"""The work that the kernel asks of plugins. `session.service(protocol)` finds who does it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from aia.base.documents import Document
    from aia.engine.robot import Robot
    from aia.engine.session import Session
    from aia.engine.turn import Turn
    from aia.spec.extensions import Directive
    from aia.spec.members import Member
    from aia.spec.messages import Line, Material
    from aia.spec.provider import Chunk, Model
    from aia.spec.tools import Tool


class Router(Protocol):
    """The part of `Catalogue` that the kernel asks for."""

    def route(self, session: Session, name: str) -> Model:
        """The model that a name or an alias means. With an alias, `Model.name` is the name behind it."""

    def default_model(self, session: Session) -> str | None:
        """A current model of a vendor whose key is set."""

    def suggest(self, session: Session, name: str) -> str:
        """' Did you mean ...?' for a name that nothing takes, or ''."""

    def names(self, session: Session) -> Sequence[str]:
        """The aliases and then the current models, for completion."""


class Library(Protocol):
    """Roles and skills."""

    async def skill(self, session: Session, name: str) -> str:
        """A skill's text. Raises if there is no such skill."""

    async def instructions(self, session: Session, member: Member) -> str:
        """What the session's role and skills, and the member's own role, add to its system prompt."""


class Instructor(Protocol):
    """Adds to the system prompt. Every one that is loaded has its say."""

    async def instructions(self, robot: Robot) -> str:
        """A paragraph for this robot, or ''."""


class LineHandler(Protocol):
    """Sees each line that is no directive, before it is expanded."""

    async def handle(self, session: Session, line: Line) -> bool:
        """Whether it has dealt with the line, so that nothing is sent."""


class Completions(Protocol):
    """Adds to what Tab offers at the input line. Every one that is loaded has its say."""

    def words(self, session: Session, before: str) -> Iterable[str]:
        """Words for the text `before` the cursor. Those that start as its last word does are offered."""


class Loader(Protocol):
    """Fetches what is named in place of a file, such as a folder or a URL."""

    def claims(self, session: Session, name: str) -> bool: ...

    async def load(self, session: Session, name: str) -> Material: ...


class Printer(Protocol):
    """Prints a turn's result in place of its answers. `Session.ask` and `stream` use none."""

    priority: int
    """Of those that are active, the highest prints."""

    def active(self, session: Session) -> bool: ...

    def print(self, turn: Turn) -> None: ...


class Expander(Protocol):
    """Comments, shell and ERB, in what the user wrote as a prompt."""

    async def parameters(self, session: Session, documents: Sequence[Document]) -> dict[str, Any]:
        """The values from the command line, and from asking for those that the documents require."""

    async def expand_line(self, session: Session, line: Line) -> str: ...

    async def expand_document(
        self, session: Session, document: Document, parameters: Mapping[str, Any]
    ) -> str: ...


class Directives(Protocol):
    """Directives that come and go while the session runs. Those from the hook keep their names."""

    def directives(self, session: Session) -> Iterable[Directive]: ...


class ToolFilter(Protocol):
    """Narrows the tools. Every filter that is loaded has its say."""

    def allows(self, session: Session, tool: Tool) -> bool:
        """Whether the session has this tool at all."""

    def select(self, session: Session, tools: Sequence[Tool], message: str) -> Sequence[Tool]:
        """Those to offer with this message."""


class ToolMaker(Protocol):
    """Makes a tool of a function."""

    async def tool(self, function: Callable[..., Any]) -> Tool: ...


class CommandRunner(Protocol):
    """Does the work of `Inputs.command`, and takes its arguments."""

    async def output(self, session: Session, command: str | Sequence[str], **options: Any) -> str: ...


class JsonChecker(Protocol):
    """Reads a model's JSON. It raises `ValueError` with what the model must know to mend it."""

    def parsed(self, text: str) -> Any: ...

    def prepare(self) -> None:
        """Loads what `checked` needs. It runs in a thread while the model writes."""

    def checked(self, reply: str, schema: Mapping[str, Any]) -> str:
        """The reply's JSON, tidied, if it fits the schema."""


class ReplyFilter(Protocol):
    """Reworks what a provider yields in one try, as to tell reasoning from the answer."""

    def filter(self, chunks: AsyncIterator[Chunk]) -> AsyncIterator[Chunk]: ...
