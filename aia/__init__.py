"""AIA's whole public API. Plugins and programs import only this and `aia.testing`."""

from aia.chat_completions import ChatCompletions, http_error
from aia.concurrency import Outcome, attempt, in_thread, parallel, resolve, settle, timed
from aia.crew import Member
from aia.documents import Document, parse_yaml
from aia.errors import AiaError, Incomplete, ProviderError, Refused, describe, did_you_mean
from aia.events import (
    BannerWanted,
    ChatOpened,
    InputHandled,
    PlanEnded,
    PlanStarted,
    RequestEnded,
    RequestStarted,
    SessionClosing,
    SessionStarted,
    StepAdded,
    StepEnded,
    StepStarted,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    TurnStarted,
)
from aia.extensions import Directive, Guard, Listener, Mode, Service, TemplateHelper
from aia.hookspecs import hookimpl
from aia.host.host import PluginStatus
from aia.inputs import as_material
from aia.messages import Attachment, Checkpoint, Line, Material, Message, ToolCall, Transcript
from aia.options import Action, Setting
from aia.paths import cache_dir, config_dir, data_dir
from aia.plans import Plan, Step
from aia.provider import Chunk, Finish, Model, Provider, Reasoning, Request, Usage
from aia.robot import Robot
from aia.screen import Activity, AnswerStream, Screen
from aia.services import (
    Catalogue,
    Directives,
    Endpoint,
    Endpoints,
    Expander,
    Library,
    ModelInfo,
    Prompts,
    ToolFilter,
)
from aia.session import Session
from aia.text import columns, decode, printable, shorten
from aia.tools import Tool, ToolSource, ToolUse, read_only
from aia.turn import Answer, Turn
from aia.version import API_VERSION, VERSION

__all__ = [
    "API_VERSION",
    "VERSION",
    "Action",
    "Activity",
    "AiaError",
    "Answer",
    "AnswerStream",
    "Attachment",
    "BannerWanted",
    "Catalogue",
    "ChatCompletions",
    "ChatOpened",
    "Checkpoint",
    "Chunk",
    "Directive",
    "Directives",
    "Document",
    "Endpoint",
    "Endpoints",
    "Expander",
    "Finish",
    "Guard",
    "Incomplete",
    "InputHandled",
    "Library",
    "Line",
    "Listener",
    "Material",
    "Member",
    "Message",
    "Mode",
    "Model",
    "ModelInfo",
    "Outcome",
    "Plan",
    "PlanEnded",
    "PlanStarted",
    "PluginStatus",
    "Prompts",
    "Provider",
    "ProviderError",
    "Reasoning",
    "Refused",
    "Request",
    "RequestEnded",
    "RequestStarted",
    "Robot",
    "Screen",
    "Service",
    "Session",
    "SessionClosing",
    "SessionStarted",
    "Setting",
    "Step",
    "StepAdded",
    "StepEnded",
    "StepStarted",
    "TemplateHelper",
    "Tool",
    "ToolCall",
    "ToolEnded",
    "ToolFilter",
    "ToolSource",
    "ToolStarted",
    "ToolUse",
    "Transcript",
    "Turn",
    "TurnEnded",
    "TurnStarted",
    "Usage",
    "as_material",
    "attempt",
    "cache_dir",
    "columns",
    "config_dir",
    "data_dir",
    "decode",
    "describe",
    "did_you_mean",
    "hookimpl",
    "http_error",
    "in_thread",
    "parallel",
    "parse_yaml",
    "printable",
    "read_only",
    "resolve",
    "settle",
    "shorten",
    "timed",
]
