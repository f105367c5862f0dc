"""AIA's whole public API. Plugins and programs import only this and `aia.testing`."""

from aia.accounting import model_info, price, total_price, total_usage
from aia.briefs import schema_of, tagged
from aia.chat_completions import ChatCompletions
from aia.concurrency import Outcome, attempt, in_thread, parallel, resolve, settle, stop, timed
from aia.crew import Member
from aia.documents import Document, parse_yaml
from aia.errors import AiaError, Incomplete, ProviderError, Refused, TooLong, describe, did_you_mean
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
from aia.http_errors import http_error
from aia.inputs import as_material
from aia.loopback import is_this_machine
from aia.messages import Attachment, Checkpoint, Line, Material, Message, ToolCall, Transcript
from aia.options import Action, Setting, convert
from aia.paths import config_dir, data_dir, prompts_dir, write_whole
from aia.plans import Plan, Step
from aia.provider import Chunk, Finish, Model, Provider, Reasoning, Request, Usage
from aia.recruiting import Recruit, guests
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
    Summarizer,
    ToolFilter,
)
from aia.session import Session
from aia.text import columns, counted, decode, matches_terms, printable, shorten, unquoted
from aia.tools import Tool, ToolSource, ToolUse, keywords, read_only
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
    "Recruit",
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
    "Summarizer",
    "TemplateHelper",
    "TooLong",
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
    "columns",
    "config_dir",
    "convert",
    "counted",
    "data_dir",
    "decode",
    "describe",
    "did_you_mean",
    "guests",
    "hookimpl",
    "http_error",
    "in_thread",
    "is_this_machine",
    "keywords",
    "matches_terms",
    "model_info",
    "parallel",
    "parse_yaml",
    "price",
    "printable",
    "prompts_dir",
    "read_only",
    "resolve",
    "schema_of",
    "settle",
    "shorten",
    "stop",
    "tagged",
    "timed",
    "total_price",
    "total_usage",
    "unquoted",
    "write_whole",
]
