"""The prompts that `serve.prompts` lists, as MCP prompts."""

from __future__ import annotations

from mcp import MCPError, types

from aia import AiaError, Prompt, Prompts, Session, shorten

from .offers import ClientScreen


def load_all(server: Session) -> dict[str, Prompt]:
    """Read anew each time, so that an edit takes effect."""
    names = [str(name) for name in server.settings["serve.prompts"]]
    library = server.service(Prompts)
    if names and not library:
        raise AiaError("serve.prompts cannot be served: no plugin provides prompts.")
    return {name: library.load(server, name) for name in names} if library else {}


async def listing(server: Session) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[_described(name, each) for name, each in load_all(server).items()]
    )


def _described(name: str, prompt: Prompt) -> types.Prompt:
    arguments = [
        types.PromptArgument(name=parameter, required=default is None)
        for parameter, default in prompt.parameters.items()
    ]
    return types.Prompt(name=name, description=prompt.description or None, arguments=arguments)


async def rendered(server: Session, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    try:
        text = await _render(server, params.name, params.arguments or {})
    except AiaError as error:
        raise MCPError(types.INVALID_PARAMS, server.secrets.redact(str(error))) from None
    content = types.TextContent(text=server.secrets.redact(text))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


async def _render(server: Session, name: str, values: dict[str, str]) -> str:
    prompt = load_all(server).get(name)
    if prompt is None:
        raise AiaError(f"The prompt '{shorten(name)}' is not served (serve.prompts).")
    for unknown in values.keys() - prompt.parameters.keys():
        raise AiaError(f"The prompt {name} has no parameter '{shorten(unknown)}'.")
    async with server.child(settings={"flags.save": False}, screen=ClientScreen(server)) as session:
        return await prompt.render(session, values)
