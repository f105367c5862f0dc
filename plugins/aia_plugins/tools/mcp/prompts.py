"""The servers' prompts, as directives."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from aia import AiaError, Directive, Session, shorten

from .content import for_message
from .offer import Prompt
from .server import Server

_WORD = re.compile(r"""\s*(?:([\w.-]+)=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+))""")


def named_prompts(session: Session, servers: Iterable[Server]) -> dict[str, tuple[Server, Prompt]]:
    """A prompt whose name is taken gets its server's in front."""
    named: dict[str, tuple[Server, Prompt]] = {}
    for server in servers:
        for prompt in server.prompts:
            name = _plain(server.definition.prefix + prompt.name)
            while name in named or name in session.registry.directives:
                name = _plain(f"{server.name}_{name}")
            named[name] = server, prompt
    return named


def directives(session: Session, servers: Iterable[Server]) -> list[Directive]:
    return [
        Directive(
            name,
            f"{shorten(prompt.about or 'A prompt', 70)} [{server.name}]",
            partial(_send, server, prompt),
            usage=_usage(prompt),
        )
        for name, (server, prompt) in named_prompts(session, servers).items()
    ]


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name.lower())


def _usage(prompt: Prompt) -> str:
    return " ".join(a.name.upper() if a.required else f"[{a.name.upper()}]" for a in prompt.arguments)


async def _send(server: Server, prompt: Prompt, session: Session, args: str) -> str:
    arguments = _arguments(prompt, args)
    for wanted in prompt.arguments:
        if wanted.required and wanted.name not in arguments:
            about = f" ({shorten(wanted.about)})" if wanted.about else ""
            if not (typed := await session.screen.ask(f"{wanted.name}{about}: ")):
                raise AiaError(
                    f"The prompt {prompt.name} needs {wanted.name}. Its arguments: {_usage(prompt)}"
                )
            arguments[wanted.name] = typed
    result = await server.ask(
        session, lambda connection: connection.client.get_prompt(prompt.name, arguments)
    )
    dialogue = any(message.role != "user" for message in result.messages)
    labels = [f"{message.role.title()}: " * dialogue for message in result.messages]
    return for_message(
        session, [message.content for message in result.messages], f"The prompt {prompt.name}", labels
    )


def _arguments(prompt: Prompt, args: str) -> dict[str, str]:
    """A prompt's arguments, given as `name=value` or in order. The last takes all the words left."""
    names = {argument.name.lower(): argument.name for argument in prompt.arguments}
    given = {}
    loose = []
    for match in _WORD.finditer(args):
        key, *values = match.groups()
        value = next(each for each in values if each is not None)
        if key and key.lower() in names:
            given[names[key.lower()]] = value
        else:
            loose.append((match[0].strip() if key else value, match[0]))
    unfilled = [name for name in names.values() if name not in given]
    if loose and not unfilled:
        raise AiaError(f"Too many arguments. The prompt {prompt.name} takes: {_usage(prompt) or 'none'}")
    given |= {name: value for name, (value, _) in zip(unfilled, loose, strict=False)}
    if len(loose) > len(unfilled):
        given[unfilled[-1]] = "".join(typed for _, typed in loose[len(unfilled) - 1 :]).strip()
    return given
