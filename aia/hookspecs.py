"""Every hook that a plugin can implement.

A plugin is a module with functions of these names, each marked `@hookimpl`. Hooks are quick and
synchronous: they return small frozen values, and the work is in the functions that those hold.
All but `aia_robot_name` run once, when the plugin loads.

Where two plugins give the same name, the stronger keeps it. Drop-ins are the strongest, and
built-ins the weakest. `@hookimpl(tryfirst=True)` puts one hook's values before all others, and
`trylast=True` after them.
"""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from pluggy import HookimplMarker, HookspecMarker

from aia.spec.extensions import Directive, Guard, Key, Listener, Mode, Reader, Service, Status, TemplateHelper
from aia.spec.options import Action, Setting
from aia.spec.provider import Middleware, Provider
from aia.spec.tools import ToolSource

hookspec = HookspecMarker("aia")
hookimpl = HookimplMarker("aia")


@hookspec
def aia_directives() -> list[Directive]:
    """Commands for the chat. Each gets its line in `/help`, and completion."""


@hookspec
def aia_modes() -> list[Mode]:
    """Ways to handle a message. AIA arms and disarms a mode, and falls back when it fails."""


@hookspec
def aia_providers() -> list[Provider]:
    """Ways to reach models. A request goes to the first provider that accepts its model."""


@hookspec
def aia_tool_sources() -> list[ToolSource]:
    """Tools for the robots: typed functions with docstrings, or `Tool` values."""


@hookspec(firstresult=True)
def aia_robot_name(model: str, index: int) -> str | None:
    """A name for the robot on `model`, or `None` to let the next plugin choose.

    `index` is its place among the models, and the chief's is 0. Take only the arguments that you
    need. A name that is in use gets a number.
    """


@hookspec
def aia_options() -> list[Setting | Action]:
    """Settings with their flags, and flags that do one thing and exit."""


@hookspec
def aia_listeners() -> list[Listener]:
    """Functions to run at events: the session's start and close, turns, requests, tools and plans."""


@hookspec
def aia_guards() -> list[Guard]:
    """A say before each request, tool call and read of a file, and before a model joins the crew."""


@hookspec
def aia_services() -> list[Service]:
    """Work that other plugins can call on through a protocol in `aia`, or by a name of your own."""


@hookspec
def aia_template_helpers() -> list[TemplateHelper]:
    """Functions for the ERB tags of prompts."""


@hookspec
def aia_middleware() -> list[Middleware]:
    """Steps around every request, to redact, cache or reroute it. The strongest plugin's is outermost."""


@hookspec
def aia_readers() -> list[Reader]:
    """Ways to read kinds of file. The first reader for a file's suffix gets it."""


@hookspec
def aia_statuses() -> list[Status]:
    """Parts of the line under the chat's input."""


@hookspec
def aia_keys() -> list[Key]:
    """Keys for the chat's input line."""


RETURNS: dict[str, tuple[type, ...]] = {
    "aia_directives": (Directive,),
    "aia_modes": (Mode,),
    "aia_providers": (Provider,),
    "aia_tool_sources": (ToolSource,),
    "aia_options": (Setting, Action),
    "aia_listeners": (Listener,),
    "aia_guards": (Guard,),
    "aia_services": (Service,),
    "aia_template_helpers": (TemplateHelper,),
    "aia_middleware": (Middleware,),
    "aia_readers": (Reader,),
    "aia_statuses": (Status,),
    "aia_keys": (Key,),
}
"""What each list may hold, checked when a plugin loads."""
