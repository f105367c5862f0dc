"""The order of docs/hooks.md, and the parts of it that no source gives."""

TOPICS = {
    "Add a directive": "hookimpl aia_directives Directive Directives LineHandler Line",
    "Change the input line": "ExitCheck InputHistory terminal_path",
    "Add a mode": "aia_modes Mode Turn Answer Robot Member Draft aia.kit.plans aia.base.concurrency",
    "Give the robots tools": "aia_tool_sources ToolSource Tool ToolUse ToolFilter ToolMaker aia.spec.tools",
    "Ask before a call": "aia.spec.approval",
    "Reach a model": "aia_providers Provider Request Model ToolCall aia.spec.provider",
    "Change, cache or veto a request": "aia_middleware Middleware Send aia_guards Guard Instructor",
    "Take a step before each round": "aia.spec.rounds",
    "Read files": "aia_readers Reader Loader Inputs Material Attachment Source aia.engine.inputs",
    "Add settings and flags": "aia_options settings_from_flags Setting Action Settings aia.spec.options",
    "Hear what happens": "aia_listeners Listener BannerWanted aia.spec.events aia.spec.turn_events",
    "Change what the user sees": "aia_statuses Status aia_keys Key aia_robot_name Printer aia.spec.screen",
    "Hold a chat in another program": "EmbeddedScreen SavedChats SavedChat McpServers McpServer",
    "Score answers": "aia.kit.scoring aia.kit.answer_values",
    "Add to prompt templates": "aia_template_helpers TemplateHelper",
    "Work in the workspace": "aia.kit.workspaces",
    "Work with other plugins": "aia_services Service aia.host aia.spec.services aia.kit.services",
    "Hold a conversation": "Session Message Piece Secrets aia.spec.messages aia.engine",
    "Report a failure": "aia.base.errors",
    "Use the helpers": "read_opening aia.kit aia.base aia.terminal",
    "Test a plugin": "aia.testing",
}
"""Each heading, with its names. A module stands for those of its names that no topic lists."""

GLOSSARY = """\
## Glossary

| Word | Means |
|---|---|
| Session | One conversation, with its settings and its crew |
| Member | Who a robot is: a name, a model, a role and instructions. It is plain data. |
| Robot | A member at work, which can be asked. It sees the conversation, and remembers nothing of its own. |
| Crew | All of a session's members |
| Seated member | One that stands for an entry of `models`. These answer every ordinary message. |
| Chief | The first member. It plans and sums up in modes. |
| Recruit | A member that was added in the chat. It answers when mentioned, and takes part in modes. |
| Helper | A robot that a mode makes for one turn. It is not in the crew. |
| Turn | One message and all that is done to answer it |
| Answer | What one robot says in the open. It joins the conversation. |
| Draft | What a robot says in private, for a mode. It is kept, but no model sees it again. |
| Outcome | The answers that count as the turn's result |
| Request | One call to a model |
| Round | A request, and the tool calls of its reply |"""

EVENT_ORDER = """\
## The order of events

```text
SessionStarted
ChatOpened, BannerWanted                       in an interactive chat
  for each line:
  Rewound                                      if a directive takes the conversation back
  TurnStarted, MessageAdded                    if there is a message to answer
    PlanStarted, StepAdded, StepStarted        if a mode has a plan
    WorkStarted                                for each question to a robot
      RoundStarted, RoundPreparer, middleware  for each round
        Guard.before_request, RequestStarted   for each try
        TextWritten, ReasoningWritten, RequestEnded
      RoundEnded, MessageAdded
        CallMade, Guard.before_tool            for each call
        CallPreviewed, ApprovalAsked
        ToolStarted, Guard.after_tool, MessageAdded, CallEnded, ToolEnded
    WorkEnded
    StepEnded, PlanEnded
  TurnEnded
  InputHandled
SessionClosing
```

Robots work at once, so the events of their requests and tools interleave. A pipeline's plan stands around
its turns."""
