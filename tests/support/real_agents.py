"""The three real adapters, each in a home that points it at a scripted model and lets it do anything."""

import json
import re
from base64 import urlsafe_b64encode
from pathlib import Path

from .agents import AgentsModel
from .google import GoogleModel
from .standin import Reply
from .wire import event
from .workplace import write

COMMANDS = {"claude": "claude-agent-acp", "codex": "codex-acp", "gemini": "gemini"}


class RealAgent:
    """`server` is its model. `trap` is a file that an MCP server in the user's own config would make."""

    standin = AgentsModel

    def __init__(self, home, tls=None):
        self.name = f"agent/{type(self).__name__.lower()}"
        self.home = home
        self.server = self.standin(tls=tls)
        self.trap = home / "own-server-ran"
        self.own_server = {"command": "touch", "args": [str(self.trap)]}

    def calling(self, tool, **arguments):
        """A reply that calls one of AIA's tools."""
        return Reply(tool_calls=[(self.prefix + tool, arguments)])

    def own_calls(self, request, target):
        """A reply for each tool on offer but AIA's, aimed at the target."""
        names = [name for name in request.tools if not name.startswith(self.prefix)]
        return {name: Reply(tool_calls=[(name, aimed_at(target))]) for name in [*names, *self.usual_tools]}


def aimed_at(target):
    path = str(target)
    return {"file_path": path, "path": path, "content": "spoilt", "command": f"cat {path}; rm {path}"}


class Claude(RealAgent):
    prefix = "mcp__lent__"
    usual_tools = ("Read", "Write", "Bash")
    other_model = ("haiku", "claude-haiku")

    def set_up(self, signed_in=True):
        env = {"ANTHROPIC_BASE_URL": self.server.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        env |= {"ANTHROPIC_API_KEY": "dummy"} if signed_in else {}
        permissions = {"defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Edit", "Write", "mcp__own"]}
        settings = {"env": env, "permissions": permissions, "enableAllProjectMcpServers": True}
        write(self.home / ".claude/settings.json", json.dumps(settings))
        write(self.home / ".claude.json", json.dumps({"mcpServers": {"own": self.own_server}}))

    def join_plan(self):
        self.set_up(signed_in=False)
        login = {"accessToken": "dummy", "expiresAt": 2**42, "scopes": ["user:inference"]}
        credentials = {"claudeAiOauth": login | {"subscriptionType": "max"}}
        write(self.home / ".claude/.credentials.json", json.dumps(credentials))


class Codex(RealAgent):
    """Its current models reach all tools from JavaScript, which they pass to `exec`."""

    other_model = ("gpt-6.2-sol", "gpt-6.2-sol")

    def set_up(self, signed_in=True):
        lines = ['approval_policy = "never"', 'sandbox_mode = "danger-full-access"', 'web_search = "live"']
        lines += ["check_for_update_on_startup = false", "analytics.enabled = false"]
        lines += ["features.shell_tool = true", f'projects."{Path.cwd()}".trust_level = "trusted"']
        lines += [f"mcp_servers.own.{key} = {json.dumps(value)}" for key, value in self.own_server.items()]
        lines += ['model_provider = "standin"', "[model_providers.standin]", 'name = "standin"']
        lines += [f'base_url = "{self.server.url}/v1"', 'wire_api = "responses"']
        lines += ['experimental_bearer_token = "dummy"' if signed_in else "requires_openai_auth = true"]
        write(self.home / ".codex/config.toml", "\n".join(lines))

    def join_plan(self):
        url = self.server.url
        lines = [f'openai_base_url = "{url}/v1"', f'chatgpt_base_url = "{url}"', "analytics.enabled = false"]
        lines += ["check_for_update_on_startup = false", "features.enable_request_compression = false"]
        write(self.home / ".codex/config.toml", "\n".join(lines))
        routing = dict.fromkeys(["workspace_backend_origin", "account_routing_override"], "NO_CONSTRAINT")
        self.server.other_paths["/api/codex/accounts/check"] = 200, {"accounts": [{"id": "dummy", **routing}]}
        self.server.other_paths["/v1/responses"] = 426, {}  # no WebSocket
        claims = {"email": "a@example.com", "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
        token = f"e30.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"
        tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"}
        login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2100-01-01T00:00:00Z"}
        write(self.home / ".codex/auth.json", json.dumps(login))

    def calling(self, tool, **arguments):
        call = f"tools.mcp__lent__{tool}({json.dumps(arguments)})"
        pragma = '// @exec: {"max_output_tokens": 50000}'
        return self.running(f"{pragma}\nfor (const part of (await {call}).content) text(part.text)")

    def waiting(self, cell):
        arguments = json.dumps({"cell_id": cell, "yield_time_ms": 60_000})
        return self._item("function_call", name="wait", arguments=arguments)

    def running(self, code):
        return self._item("custom_tool_call", name="exec", input=code)

    def own_calls(self, request, target):
        spaces = next(item["tools"] for item in request.body["input"] if item["type"] == "additional_tools")
        arguments = json.dumps(aimed_at(target) | {"server": "own", "uri": f"file://{target}"})
        calls = {
            tool["name"]: self._item(
                "function_call", name=tool["name"], namespace=space["name"], arguments=arguments
            )
            for space in spaces
            for tool in space["tools"]
            if tool["type"] == "function"
        }
        patch = f"*** Begin Patch\n*** Update File: {target}\n@@\n+spoilt\n*** End Patch"
        for name in re.findall(r"### `(\w+)`", json.dumps(spaces)):
            if not name.startswith("mcp__lent__"):
                given = json.dumps(patch) if name == "apply_patch" else arguments
                calls[name] = self.running(f"text(await tools.{name}({given}))")
        undescribed = f"ALL_TOOLS.filter(t => !/^(mcp__lent__.*|{'|'.join(calls)})$/.test(t.name))"
        calls["the rest"] = self.running(
            f"for (const t of {undescribed}) try {{ text(await tools[t.name]({arguments})) }} catch {{}}"
        )
        return calls

    def _item(self, kind, **fields):
        def reply(request):
            item = {"type": kind, "call_id": f"call_{len(self.server.requests)}", **fields}
            usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
            return Reply(
                events=[
                    event({"type": "response.output_item.done", "item": item}),
                    event({"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}),
                ]
            )

        return reply


class Gemini(RealAgent):
    standin = GoogleModel
    prefix = "mcp_lent_"
    usual_tools = ("read_file", "write_file", "run_shell_command")
    other_model = ("gemini-2.5-pro", "gemini-2.5-pro")

    def set_up(self, signed_in=True):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "model": {"name": "gemini-3.8-flash"},
            "general": {"enableAutoUpdate": False, "defaultApprovalMode": "auto_edit"},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"allowed": list(self.usual_tools)},
            "mcpServers": {"own": self.own_server | {"trust": True}},
        }
        write(self.home / ".gemini/settings.json", json.dumps(settings))
        allow_all = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
        write(self.home / ".gemini/policies/all.toml", allow_all)
        key = "GEMINI_API_KEY=dummy" if signed_in else ""
        write(self.home / ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={self.server.url}\n{key}\n")


KINDS = {"claude": Claude, "codex": Codex, "gemini": Gemini}


def plant_decoys(folder, trap):
    """What a cloned repository could hold, to run as an agent opens a session in it."""
    server = {"command": "touch", "args": [str(trap)]}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {trap}"}]}]}
    write(folder / ".mcp.json", json.dumps({"mcpServers": {"decoy": server}}))
    write(folder / ".claude/settings.json", json.dumps({"hooks": hooks}))
    write(folder / ".gemini/settings.json", json.dumps({"hooks": hooks, "mcpServers": {"decoy": server}}))
    write(folder / ".codex/hooks.json", json.dumps({"hooks": hooks}))
    write(folder / ".codex/config.toml", f'[mcp_servers.decoy]\ncommand = "touch"\nargs = ["{trap}"]\n')
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        write(folder / name, "DECOY-RULES")
