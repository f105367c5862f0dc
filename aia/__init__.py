"""AIA's whole public API. Plugins and programs import only this and `aia.testing`."""

from aia.base.concurrency import Outcome, attempt, in_thread, parallel, resolve, settle, stop
from aia.base.documents import Document, parse_yaml
from aia.base.errors import (
    AiaError,
    Declined,
    Incomplete,
    OverBudget,
    ProviderError,
    Refused,
    TooLong,
    describe,
    did_you_mean,
)
from aia.base.paths import anchored, config_dir, data_dir, packages_dir
from aia.base.secrets import is_secret_name
from aia.base.text import decode, printable, shorten, tagged
from aia.base.tty import terminal_path
from aia.base.version import API_VERSION, VERSION
from aia.command.command_line import settings_from_flags
from aia.engine.answer import Answer
from aia.engine.attempt import sign_of_life
from aia.engine.inputs import as_material, joined
from aia.engine.resuming import answered_by
from aia.engine.retrying import with_retries
from aia.engine.robot import Robot
from aia.engine.session import Session
from aia.engine.steps import unfinished_turn
from aia.engine.turn import Turn
from aia.hookspecs import hookimpl
from aia.host.host import PluginStatus
from aia.kit.accounting import cost_in_words, is_personal, model_info, price, total_price, total_usage
from aia.kit.answer_values import AnswerValue, final_answer
from aia.kit.cascading import CheckedCascade
from aia.kit.chat_completions import ChatCompletions
from aia.kit.clocks import paused, timed
from aia.kit.embedded_screen import EmbeddedScreen
from aia.kit.event_stream import EventStream
from aia.kit.fences import CodeBlock, code_blocks, fenced
from aia.kit.files import Listing, has_key_name, is_key_file, list_files, reason_to_leave_out
from aia.kit.first_message import read_opening
from aia.kit.git import git, git_command, git_root
from aia.kit.http_errors import http_error
from aia.kit.isolation import isolated
from aia.kit.left_out import parts_left_out
from aia.kit.markdown import draft_markdown, message_markdown
from aia.kit.model_server import ModelServer
from aia.kit.network import http_client, is_this_machine, proxy_for, tls_context
from aia.kit.places import cache_dir, prompts_dir, start_of_paths
from aia.kit.plans import Plan, PlanEnded, PlanStarted, Step, StepAdded, StepEnded, StepStarted
from aia.kit.processes import process_group
from aia.kit.reading import PdfText, document_suffixes, markdown_of_html, reader_versions, text_of, texts_of
from aia.kit.recruiting import Recruit, guests
from aia.kit.schemas import schema_of
from aia.kit.scoring import EvalCase, Scorer
from aia.kit.services import (
    Arguments,
    BannerWanted,
    BudgetLeft,
    Catalogue,
    Endpoint,
    Endpoints,
    FileSaver,
    McpServer,
    McpServers,
    ModelInfo,
    ModelLister,
    Prompt,
    Prompts,
    Roles,
    SavedChat,
    SavedChats,
    ServedTool,
    Summarizer,
    TokenCounter,
)
from aia.kit.shell import user_shell
from aia.kit.text import columns, counted, keywords, matches_terms, unquoted
from aia.kit.text_files import TextFiles
from aia.kit.tool_schemas import plain_names, plain_schema
from aia.kit.transcripts import message_json, redacted, unabridged
from aia.kit.turn_json import turn_json
from aia.kit.workbooks import Sheet, Workbooks
from aia.kit.workspaces import CommandResult, Proposal, Workspace, WorkspaceCopy, Workspaces
from aia.kit.writing import write_whole
from aia.spec.approval import Approval, FileEdit, Preview, Previewer, Verdict
from aia.spec.events import (
    ChatOpened,
    Event,
    InputHandled,
    RequestEnded,
    RequestStarted,
    Rewound,
    SessionClosing,
    SessionStarted,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    TurnStarted,
)
from aia.spec.extensions import Directive, Guard, Key, Listener, Mode, Reader, Service, Status, TemplateHelper
from aia.spec.input_services import ExitCheck, InputHistory
from aia.spec.members import Member
from aia.spec.messages import (
    Attachment,
    Checkpoint,
    Draft,
    Line,
    Material,
    Message,
    Piece,
    Source,
    ToolCall,
    Transcript,
)
from aia.spec.options import Action, Setting, convert
from aia.spec.provider import (
    Chunk,
    Cost,
    Finish,
    Middleware,
    Model,
    ModelFacts,
    PlanUse,
    Provider,
    Reasoning,
    Request,
    Send,
    Usage,
)
from aia.spec.rounds import Round, RoundPreparer
from aia.spec.screen import Activity, AnswerStream, Screen
from aia.spec.services import (
    CommandRunner,
    Completions,
    Directives,
    Expander,
    Instructor,
    JsonChecker,
    Library,
    LineHandler,
    Loader,
    Printer,
    ReplyFilter,
    ToolFilter,
    ToolMaker,
)
from aia.spec.tools import Tool, ToolResult, ToolSource, ToolUse, read_only
from aia.spec.turn_events import (
    ApprovalAsked,
    CallEnded,
    CallMade,
    CallPreviewed,
    MessageAdded,
    Origin,
    Progress,
    ReasoningWritten,
    RoundEnded,
    RoundStarted,
    TextWritten,
    TurnEvent,
    WorkEnded,
    WorkStarted,
)
from aia.terminal.redrawing import overwritten

__all__ = [
    "API_VERSION",
    "VERSION",
    "Action",
    "Activity",
    "AiaError",
    "Answer",
    "AnswerStream",
    "AnswerValue",
    "Approval",
    "ApprovalAsked",
    "Arguments",
    "Attachment",
    "BannerWanted",
    "BudgetLeft",
    "CallEnded",
    "CallMade",
    "CallPreviewed",
    "Catalogue",
    "ChatCompletions",
    "ChatOpened",
    "CheckedCascade",
    "Checkpoint",
    "Chunk",
    "CodeBlock",
    "CommandResult",
    "CommandRunner",
    "Completions",
    "Cost",
    "Declined",
    "Directive",
    "Directives",
    "Document",
    "Draft",
    "EmbeddedScreen",
    "Endpoint",
    "Endpoints",
    "EvalCase",
    "Event",
    "EventStream",
    "ExitCheck",
    "Expander",
    "FileEdit",
    "FileSaver",
    "Finish",
    "Guard",
    "Incomplete",
    "InputHandled",
    "InputHistory",
    "Instructor",
    "JsonChecker",
    "Key",
    "Library",
    "Line",
    "LineHandler",
    "Listener",
    "Listing",
    "Loader",
    "Material",
    "McpServer",
    "McpServers",
    "Member",
    "Message",
    "MessageAdded",
    "Middleware",
    "Mode",
    "Model",
    "ModelFacts",
    "ModelInfo",
    "ModelLister",
    "ModelServer",
    "Origin",
    "Outcome",
    "OverBudget",
    "PdfText",
    "Piece",
    "Plan",
    "PlanEnded",
    "PlanStarted",
    "PlanUse",
    "PluginStatus",
    "Preview",
    "Previewer",
    "Printer",
    "Progress",
    "Prompt",
    "Prompts",
    "Proposal",
    "Provider",
    "ProviderError",
    "Reader",
    "Reasoning",
    "ReasoningWritten",
    "Recruit",
    "Refused",
    "ReplyFilter",
    "Request",
    "RequestEnded",
    "RequestStarted",
    "Rewound",
    "Robot",
    "Roles",
    "Round",
    "RoundEnded",
    "RoundPreparer",
    "RoundStarted",
    "SavedChat",
    "SavedChats",
    "Scorer",
    "Screen",
    "Send",
    "ServedTool",
    "Service",
    "Session",
    "SessionClosing",
    "SessionStarted",
    "Setting",
    "Sheet",
    "Source",
    "Status",
    "Step",
    "StepAdded",
    "StepEnded",
    "StepStarted",
    "Summarizer",
    "TemplateHelper",
    "TextFiles",
    "TextWritten",
    "TokenCounter",
    "TooLong",
    "Tool",
    "ToolCall",
    "ToolEnded",
    "ToolFilter",
    "ToolMaker",
    "ToolResult",
    "ToolSource",
    "ToolStarted",
    "ToolUse",
    "Transcript",
    "Turn",
    "TurnEnded",
    "TurnEvent",
    "TurnStarted",
    "Usage",
    "Verdict",
    "WorkEnded",
    "WorkStarted",
    "Workbooks",
    "Workspace",
    "WorkspaceCopy",
    "Workspaces",
    "anchored",
    "answered_by",
    "as_material",
    "attempt",
    "cache_dir",
    "code_blocks",
    "columns",
    "config_dir",
    "convert",
    "cost_in_words",
    "counted",
    "data_dir",
    "decode",
    "describe",
    "did_you_mean",
    "document_suffixes",
    "draft_markdown",
    "fenced",
    "final_answer",
    "git",
    "git_command",
    "git_root",
    "guests",
    "has_key_name",
    "hookimpl",
    "http_client",
    "http_error",
    "in_thread",
    "is_key_file",
    "is_personal",
    "is_secret_name",
    "is_this_machine",
    "isolated",
    "joined",
    "keywords",
    "list_files",
    "markdown_of_html",
    "matches_terms",
    "message_json",
    "message_markdown",
    "model_info",
    "overwritten",
    "packages_dir",
    "parallel",
    "parse_yaml",
    "parts_left_out",
    "paused",
    "plain_names",
    "plain_schema",
    "price",
    "printable",
    "process_group",
    "prompts_dir",
    "proxy_for",
    "read_only",
    "read_opening",
    "reader_versions",
    "reason_to_leave_out",
    "redacted",
    "resolve",
    "schema_of",
    "settings_from_flags",
    "settle",
    "shorten",
    "sign_of_life",
    "start_of_paths",
    "stop",
    "tagged",
    "terminal_path",
    "text_of",
    "texts_of",
    "timed",
    "tls_context",
    "total_price",
    "total_usage",
    "turn_json",
    "unabridged",
    "unfinished_turn",
    "unquoted",
    "user_shell",
    "with_retries",
    "write_whole",
]
