"""One running agent, and the Agent Client Protocol as AIA speaks it. It has one session at a time."""

from __future__ import annotations

import asyncio
import os
import signal
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from aia import VERSION, ProviderError, Tool, TooLong, http_error, shorten

from .folders import private_folder
from .launching import Launch, watched_process

if TYPE_CHECKING:
    from .lending import Lender, Loan
    from .run import Run

Json = dict[str, Any]

_SIGNED_OUT = -32000
_SECONDS_FOR_TOOLS = 30


class Wish(NamedTuple):
    """What a session is opened with."""

    model: str
    effort: str
    tools: tuple[Tool, ...]

    def suits(self, other: Wish) -> bool:
        """Whether a session for one would do for the other."""
        return self._as_agents_see_it() == other._as_agents_see_it()

    def _as_agents_see_it(self) -> object:
        tools = [(tool.name, tool.description, tool.parameters, tool.read_only) for tool in self.tools]
        return self.model, self.effort, tools


class Agent:
    """Use it as `start`, then `open_session`, `prompt` and `close_session` for each answer, then `aclose`."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.payer: Mapping[str, Any] = {}
        """The `kind` and `label` of its sign-in, if it has told them."""
        self.loan: Loan | None = None
        self.hearer: Run | None = None
        self.left_open = 0
        """How many of its sessions it could not close. Their memory is never freed."""
        self.takes_effort = False
        self._abilities: Json = {}
        self._session_id = ""
        self._lender: Lender | None = None
        self._resources = AsyncExitStack()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    @property
    def takes_images(self) -> bool:
        return self._can("promptCapabilities", "image")

    async def start(self) -> None:
        keep = self._resources
        try:
            folder = keep.enter_context(private_folder())
        except OSError as error:
            raise ProviderError(f"Cannot make a folder for {self.launch.name}: {error}") from None
        self._policy = folder / "policy.toml"
        self._folder = folder / "empty"
        self._folder.mkdir()
        self._log = keep.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._write_policy()
        arguments = ["--policy", str(self._policy)] if self.launch.recipe.policy else []
        self._process = await keep.enter_async_context(
            watched_process(self.launch, arguments, self._folder, self._log)
        )
        assert self._process.stdin
        self._connection = Connection(self._handle, self._process.stdin, self._process.stdout)
        keep.push_async_callback(self._disconnect)
        # With no file system and no terminal declared. Without notices, its warnings would come as text.
        greeting = await self._ask(
            "initialize",
            protocolVersion=PROTOCOL_VERSION,
            clientInfo={"name": "aia", "version": VERSION},
            clientCapabilities={"session": {"notices": {}}},
        )
        if greeting.get("protocolVersion") != PROTOCOL_VERSION:
            raise ProviderError(f"{self.launch.name} does not speak version {PROTOCOL_VERSION} of ACP.")
        self._abilities = greeting.get("agentCapabilities") or {}

    async def aclose(self) -> None:
        try:
            await self._resources.aclose()
        finally:
            self._take_back_tools()

    async def open_session(self, wish: Wish, lender: Lender | None) -> None:
        name = self.launch.name
        recipe = self.launch.recipe
        if lender:
            if not self._can("mcpCapabilities", "http"):
                raise ProviderError(f"{name} cannot be lent tools: it takes no MCP server over HTTP.")
            self._lender = lender
            self.loan = lender.lend(wish.tools)
        self._write_policy()
        servers = [self.loan.server] if self.loan else []
        opened = await self._ask(
            "session/new", cwd=str(self._folder), mcpServers=servers, _meta=recipe.session_meta
        )
        self._session_id = opened["sessionId"]
        if wish.model:
            opened |= await self._choose_model(wish.model, opened)
        self.takes_effort = await self._set_option("thought_level", wish.effort, opened) is not None
        if recipe.wants_title and self._can("sessionCapabilities", "title"):
            with suppress(ProviderError):
                await self._ask("session/set_title", sessionId=self._session_id, title="AIA")
        if self.loan and recipe.connects_at_once:
            try:
                await asyncio.wait_for(self.loan.listed.wait(), _SECONDS_FOR_TOOLS)
            except TimeoutError:
                raise ProviderError(f"{name} did not take AIA's tools. Its settings may bar MCP.") from None

    async def close_session(self) -> None:
        self._take_back_tools()
        session_id = self._session_id
        self._session_id = ""
        if session_id and self._can("sessionCapabilities", "close"):
            await self._ask("session/close", sessionId=session_id)
        elif session_id:
            self.left_open += 1

    async def prompt(self, blocks: list[Json]) -> Json:
        return await self._ask("session/prompt", sessionId=self._session_id, prompt=blocks)

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self._connection.send_notification("session/cancel", {"sessionId": self._session_id})

    def kill(self) -> None:
        """Ends it at once. Asked to end, an agent goes on with its model's calls for a while."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def failure(self, reason: str) -> ProviderError:
        """The error for the agent's own words. None is tried again, since the agent has done that."""
        error = http_error(self.launch.name, None, reason)
        return error if isinstance(error, TooLong) else ProviderError(str(error))

    def _can(self, group: str, ability: str) -> bool:
        return (self._abilities.get(group) or {}).get(ability) not in (None, False)

    def _write_policy(self) -> None:
        """The agent reads it anew for each session."""
        recipe = self.launch.recipe
        if recipe.policy:
            rules = [recipe.policy_rule.format(tool=name) for name in (self.loan.tools if self.loan else ())]
            self._policy.write_text("".join([recipe.policy, *rules]), encoding="utf-8")

    def _take_back_tools(self) -> None:
        if self._lender and self.loan:
            self._lender.take_back(self.loan)
        self.loan = None

    async def _choose_model(self, model: str, opened: Json) -> Json:
        """Some agents take any name, and fail later or choose another, so it must be one that they list."""
        if (changed := await self._set_option("model", model, opened)) is not None:
            return changed
        listed = [each["modelId"] for each in (opened.get("models") or {}).get("availableModels", ())]
        if model in listed:
            return await self._ask("session/set_model", sessionId=self._session_id, modelId=model)
        names = ", ".join(_values(_option("model", opened)) or listed) or "none to choose from"
        raise ProviderError(f"{self.launch.name} has no model '{model}'. It lists {names}.")

    async def _set_option(self, category: str, value: str, opened: Json) -> Json | None:
        """`None` if the session does not list the value."""
        option = _option(category, opened)
        if value not in _values(option):
            return None
        return await self._ask(
            "session/set_config_option", sessionId=self._session_id, configId=option["id"], value=value
        )

    async def _ask(self, method: str, **params: Any) -> Json:
        name = self.launch.name
        try:
            return await self._connection.send_request(method, params) or {}
        except ConnectionError:
            raise ProviderError(f"{name} has ended unexpectedly{self._last_words()}") from None
        except RequestError as error:
            if error.code == _SIGNED_OUT:
                raise ProviderError(f"{name} is not signed in. {self.launch.recipe.sign_in}.") from None
            data = error.data if isinstance(error.data, dict) else {}
            reasons = [str(error).removeprefix("Internal error"), data.get("details") or data.get("message")]
            raise self.failure(" ".join(str(each) for each in reasons if each).lstrip(": ")) from None

    def _last_words(self) -> str:
        size = self._log.seek(0, os.SEEK_END)
        end = os.pread(self._log.fileno(), 2000, max(0, size - 2000)).decode(errors="replace")
        lines = [line for line in end.splitlines() if line[:1].strip()]  # a stack's lines are indented
        return f": {shorten(' '.join(lines[-3:]), 400)}" if lines else "."

    async def _disconnect(self) -> None:
        # What is still to be sent would hold up the close for as long as the agent does not read.
        with suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self._connection.close(), 0.2)

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        hearer = self.hearer if params.get("sessionId") == self._session_id else None
        if method == "session/request_permission":
            allowed = bool(hearer and hearer.permits(params["toolCall"]))
            return {"outcome": _choice("allow_once" if allowed else "reject_once", params["options"])}
        if not is_notification:
            if hearer and method.startswith(("fs/", "terminal/")):
                hearer.permits({"title": method})
            raise RequestError.method_not_found(method)
        if method == "_auth/status_update":
            self.payer = params["authStatus"]
        elif hearer:
            hearer.hear(params)
        return None


def _choice(kind: str, options: list[Json]) -> Json:
    for option in options:
        if option["kind"] == kind:
            return {"outcome": "selected", "optionId": option["optionId"]}
    return {"outcome": "cancelled"}


def _option(category: str, opened: Json) -> Json:
    return next((each for each in opened.get("configOptions") or () if each.get("category") == category), {})


def _values(option: Json) -> list[str]:
    """The values that an option lists, alone or in groups."""
    return [each["value"] for entry in option.get("options", ()) for each in entry.get("options", [entry])]
