"""AIA as the client that the MCP conformance suite runs: `python THIS_FILE URL`.

It signs in if the server wants that, and has a model call each tool. Its user agrees to everything.
"""

import asyncio
import json
import os
import sys
import webbrowser
from urllib.parse import urljoin
from urllib.request import urlopen

from aia import Provider, Screen, Session, ToolCall, hookimpl


class Agreeable(Screen):
    can_ask = True

    def say(self, text, style="plain"):
        print(text, file=sys.stderr)

    async def ask(self, question):
        return "y" if "[y/" in question.lower() else ""


async def call_each_tool(session, request):
    if request.messages[-1].role == "tool" or not request.tools:
        yield "Done."
        return
    for tool in request.tools:
        yield ToolCall("", tool.name, json.dumps(dict.fromkeys(tool.parameters["properties"], 2)))


@hookimpl
def aia_providers():
    return [Provider("caller", call_each_tool, accepts=lambda session, model: True)]


def oauth(url):
    """What a user would copy from the page on which the client was registered."""
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if scenario == "auth/basic-cimd":
        given["client_metadata_url"] = "https://conformance-test.local/client-metadata.json"
    names = {"private_key_pem": "private_key", "signing_algorithm": "algorithm"}
    names |= {name: name for name in ("client_id", "client_secret", "client_metadata_url")}
    client = {names[name]: value for name, value in given.items() if name in names}
    if client:
        with urlopen(urljoin(url, "/.well-known/oauth-protected-resource/mcp")) as page:
            [client["issuer"]] = json.load(page)["authorization_servers"]
    if "client-credentials" in scenario:
        client["grant"] = "client_credentials"
    return client


async def main(url):
    webbrowser.open = lambda page: urlopen(page).close()
    settings = {"mcp_servers": [{"name": "s", "url": url, "oauth": oauth(url)}], "tools.approval": "approve"}
    plugins = [sys.modules[__name__]]
    async with Session("caller", settings=settings, screen=Agreeable(), plugins=plugins) as session:
        if os.environ["MCP_CONFORMANCE_SCENARIO"].startswith("auth/") and not await session.tools():
            await session.reporting(session.enter("/mcp login s"))
        await session.ask("Call each tool.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
