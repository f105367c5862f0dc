"""The protocols of the services that plugins offer to each other and to the command."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from aia.spec.services import Router

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from pathlib import Path

    from aia.base.documents import Document
    from aia.engine.robot import Robot
    from aia.engine.session import Session
    from aia.engine.turn import Turn
    from aia.spec.members import Member
    from aia.spec.messages import Material, Transcript
    from aia.spec.provider import Model, Request, Usage
    from aia.spec.tools import Tool


class ModelInfo(NamedTuple):
    """What the catalogue knows of a model."""

    context: int | None
    max_output: int | None
    images: bool
    pdfs: bool
    schemas: bool
    chat_api: bool
    """Off for a model that only another of its vendor's APIs serves."""
    successor: str = ""
    efforts: tuple[str, ...] | None = None
    """Its levels of reasoning in its vendor's words, lowest first. It has none if this is empty."""
    default_effort: str = ""
    sampling: bool = True
    """Off for a model that refuses a temperature."""
    web_search: bool = False
    search_fee: float = 0.0
    listed: bool = True
    """Off if only the user has described it, so that just its sizes are known."""


class Catalogue(Router, Protocol):
    """Which models exist, and what they cost."""

    def info(self, session: Session, model: Model) -> ModelInfo | None: ...

    def usable_aliases(self, session: Session) -> Mapping[str, str]:
        """The model behind each short name: the user's own, and those of the vendors whose key is set."""

    def cost(self, session: Session, model: Model, usage: Usage) -> float | None:
        """Dollars for one request, or `None` if unknown. An optional `cost_at` also takes its time."""


class ModelLister(Protocol):
    """Adds models to `/models` that take work to find. A fixed set goes in `Provider.models`."""

    def __call__(self, session: Session, /) -> Mapping[str, str] | Iterable[tuple[str, str]]:
        """Each model's name, with a note."""


class TokenCounter(Protocol):
    """Asks a vendor how many tokens a request holds, before it is sent."""

    async def __call__(self, session: Session, request: Request, /) -> int | None:
        """`None` if the vendor does not say."""


class BudgetLeft(Protocol):
    """Tells what the whole run may still spend."""

    def __call__(self, session: Session, /) -> float | None:
        """Dollars, or `None` if there is no budget. What it has counted may then leave the ledger."""


class Endpoint(NamedTuple):
    """Where a vendor's requests go."""

    url: str
    key: str
    headers: Mapping[str, str] = {}


class Endpoints(Protocol):
    """Where each vendor is, and the key for it."""

    def protocol(self, session: Session, model: Model) -> str | None:
        """The wire protocol that the model's vendor speaks, if it is a known one."""

    def is_custom(self, session: Session, model: Model) -> bool:
        """Whether the server is one of the user's choosing, and not the vendor's own."""

    def vendors(self, session: Session) -> list[str]:
        """The vendors for which a key is set."""

    def key_sources(self, session: Session) -> Mapping[str, str]:
        """Where each known vendor's key comes from, or ''."""

    def address(self, session: Session, vendor: str) -> str:
        """Where the vendor's requests go."""

    async def endpoint(self, session: Session, model: Model) -> Endpoint:
        """Raises, naming the variable, if a key is needed and missing."""


class Arguments(Protocol):
    """Sees the command line's words before they are sorted into a prompt's id, a message and files."""

    async def rewrite(self, session: Session, arguments: Sequence[str]) -> Sequence[str]: ...


class Prompt(Protocol):
    """A prompt file and the steps that follow it, read once to be used many times, in any session.

    The `values` are its parameters. They are data: nothing in one is expanded or run.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]
    """The default of each that its steps declare. `None` marks a required one."""
    documents: Sequence[Document]
    """The file of each step."""

    def applied(self, session: Session) -> AbstractContextManager[None]:
        """Applies the first step's front matter, such as its model, for the block."""

    async def check(self, session: Session) -> None:
        """Raises for a step's bad setting, or for a model of its own that cannot be used."""

    async def render(self, session: Session, values: Mapping[str, Any]) -> str:
        """The first step's text. Nothing is sent."""

    async def run(self, session: Session, values: Mapping[str, Any], material: Material) -> Turn | None:
        """Sends each step, the first with the material. Returns the last turn, which may have an `error`."""


class Prompts(Protocol):
    """The prompt files that the command line can name."""

    def ids(self, session: Session) -> Iterable[str]:
        """Every prompt's id, for completion and for suggestions after a misspelt one."""

    def claims(self, session: Session, argument: str | None) -> bool:
        """Whether the first argument names a prompt. With `None`, whether settings alone name one."""

    async def run(self, session: Session, argument: str | None, material: Material) -> None:
        """Sends the prompt with the material, and then whatever follows it."""

    def load(self, session: Session, name: str) -> Prompt:
        """The prompt with this id. Raises if there is none, or if one of its files is broken."""

    def chosen(self, session: Session, argument: str | None) -> Prompt:
        """The prompt that `run` would send: as `load`, with the steps that `--next` and `--pipeline` add."""


class Summarizer(Protocol):
    """Shortens a conversation."""

    async def summarize(self, robot: Robot, focus: str = "") -> Transcript:
        """A transcript to stand in for the robot's history. No tool runs meanwhile."""


class Roles(Protocol):
    """Tells which roles a robot has, and where the user's skills are."""

    def roles(self, session: Session, member: Member) -> list[str]:
        """The ids or paths of a member's roles: the one that every robot has, and then its own."""

    def skills_folder(self, session: Session) -> Path:
        """The folder that holds each skill as `ID/SKILL.md`."""


class FileSaver(Protocol):
    """Saves the files that models and tools make, such as images."""

    def save(self, turn: Turn) -> list[Path]:
        """The path of each of the turn's files. One that is saved already is not written again."""


class TextFiles(Protocol):
    """Where the workspace's `read`, `edit` and `write` find a file's text, such as an editor's buffers.

    The path is absolute, and the guards have allowed it. /diff and /undo start from the text as it was read.
    """

    async def read(self, session: Session, path: Path) -> str | None:
        """The file's whole text, or `None` to have it read from the disk."""

    async def write(self, session: Session, path: Path, text: str) -> bool:
        """Replaces or creates the file. Return `False` to have it written to the disk."""


class ServedTool(Protocol):
    """A tool that `--serve-mcp` offers to other programs. Every one that is loaded is served."""

    name: str
    """The tool's name. It replaces the tool of a mode with this name, even while `tool` gives `None`."""

    def tool(self, session: Session) -> Tool | None:
        """The tool, or `None` if this server has no use for it. Its result is text or a JSON object.

        The server adds the argument `models`, and checks the others against the schema. For each call,
        `use.session` is a new conversation with those models as its crew.
        """


class SavedChat(NamedTuple):
    """One entry in the list of saved chats."""

    id: str
    title: str
    """Its name, or else the start of its first message."""
    folder: Path
    updated: float
    """In seconds since 1970."""
    is_run: bool
    """Whether it is a one-shot run or a script that nobody has named."""


class SavedChats(Protocol):
    """The saved chats, for a front end that opens them itself."""

    def resume_at_start(self, session: Session, chat_id: str) -> None:
        """Has a session that has not started yet open this chat, as `--resume` does."""

    def is_resuming(self, session: Session) -> bool:
        """Whether the session opens a saved chat at its start."""

    def id_of(self, session: Session) -> str:
        """The id that the session's chat has, or will have once there is something to save."""

    def set_aside(self, session: Session) -> list[Transcript]:
        """The conversations that the session's chat has left, as by /undo. The newest come first."""

    def all(self) -> list[SavedChat]:
        """The newest come first."""


class McpServer(NamedTuple):
    """An MCP server that a program names, with a `command` or a `url`. Nothing in it is expanded."""

    name: str
    command: tuple[str, ...] = ()
    """The program and its arguments. It runs in the session's folder."""
    env: Mapping[str, str] = {}
    url: str = ""
    headers: Mapping[str, str] = {}
    sse: bool = False
    """Whether the address speaks the older HTTP+SSE transport."""


class McpServers(Protocol):
    """Gives one session servers beside those of the settings."""

    def add(self, session: Session, servers: Iterable[McpServer]) -> None:
        """Each takes the place of the settings' server of its name, and stops when the session closes."""


class BannerWanted(NamedTuple):
    """The banner is being drawn. Call `add(label, text)` to give it a line."""

    add: Callable[[str, str], None]
