"""Going back in a conversation: /checkpoint, /restore, /checkpoints, /review and /clear."""

from __future__ import annotations

from aia import (
    AiaError,
    Checkpoint,
    Directive,
    Message,
    Session,
    Transcript,
    columns,
    counted,
    hookimpl,
    shorten,
)

_REVIEW_WIDTH = 200


def _names(session: Session) -> list[str]:
    return [checkpoint.name for checkpoint in session.checkpoints]


def create(session: Session, name: str) -> None:
    name = name or str(1 + max((int(each) for each in _names(session) if each.isdecimal()), default=0))
    others = [checkpoint for checkpoint in session.checkpoints if checkpoint.name != name]
    if len(others) < len(session.checkpoints):
        session.notice(f"The earlier checkpoint '{name}' is replaced.")
    session.checkpoints = (*others, Checkpoint(name, session.transcript))
    session.show(f"Checkpoint '{name}' created at position {len(session.transcript)}.")


async def restore(session: Session, name: str) -> None:
    names = _names(session)
    known = f"The checkpoints: {', '.join(names)}." if names else "/checkpoint makes one."
    if not name and len(names) < 2:
        raise AiaError(f"Without a name, /restore needs at least two checkpoints. {known}")
    if name and name not in names:
        raise AiaError(f"Checkpoint '{shorten(name)}' not found. {known}")
    kept = names.index(name) + 1 if name else len(names) - 1
    checkpoint = session.checkpoints[kept - 1]
    await session.rewind(checkpoint.transcript, "restore", session.checkpoints[:kept])
    session.show(f"Context restored to checkpoint '{checkpoint.name}' (position {len(session.transcript)}).")
    if names[kept:]:
        session.notice(f"Later checkpoints discarded: {', '.join(names[kept:])}.")


def list_checkpoints(session: Session, _: str) -> None:
    rows = [
        (name, f"position {len(transcript)}", _brief(session, _last_question(transcript), 60))
        for name, transcript in session.checkpoints
    ]
    session.show(f"Checkpoints:\n{columns(rows, '  ')}" if rows else "No checkpoints. /checkpoint makes one.")


def _last_question(transcript: Transcript) -> str:
    return next(
        (message.text for message in reversed(transcript) if message.role == "user" and not message.aside), ""
    )


def _brief(session: Session, text: str, width: int = _REVIEW_WIDTH) -> str:
    return shorten(session.secrets.redact(text), width)  # half a key would no longer be recognised


async def review(session: Session, _: str) -> None:
    transcript = session.transcript
    markers: dict[int, list[str]] = {}
    elsewhere = []
    for name, saved in session.checkpoints:
        if transcript[: len(saved)] == saved:
            markers.setdefault(len(saved), []).append(f"── checkpoint '{name}' ──")
        else:
            elsewhere.append(name)
    lines = [f"The conversation has {counted(len(transcript), 'message')}."]
    if system := await session.robot().system_prompt():
        lines.append(f"System: {_brief(session, system)}")
    lines += markers.get(0, [])
    for position, message in enumerate(transcript, 1):
        lines += [f"{position}. {_described(session, message)}", *markers.get(position, [])]
    if elsewhere:
        lines.append(f"Checkpoints from before an undo, a summary or a switch: {', '.join(elsewhere)}")
    session.show("\n".join(lines))


def _described(session: Session, message: Message) -> str:
    who = {"user": "You", "assistant": message.robot, "tool": "Tool"}[message.role]
    parts = [
        _brief(session, message.text),
        *(f"[attached: {attachment.name}]" for attachment in message.attachments),
        *(f"[calls {call.name} {_brief(session, call.arguments, 60)}]" for call in message.tool_calls),
        "[incomplete]" if message.error and message.role == "assistant" else "",
    ]
    return f"{who}: {' '.join(filter(None, parts))}"


async def clear(session: Session, args: str) -> None:
    if args not in ("", "--all"):
        raise AiaError(f"/clear takes only --all, not '{shorten(args)}'. Nothing was cleared.")
    session.attachments = ()
    session.waiting_text = ()
    await session.rewind((), "clear", checkpoints=())
    if args:
        _forget_system_prompts(session)
    session.show("Chat context cleared, with the system prompt." if args else "Chat context cleared.")


def _forget_system_prompts(session: Session) -> None:
    settings = session.settings
    for setting in settings.declared.values():
        if setting.instructs:
            settings.set(setting.key, None)
    settings.set("models", [entry | {"role": "", "instructions": ""} for entry in settings["models"]])
    session.recruits = tuple(recruit._replace(role="", instructions="") for recruit in session.recruits)


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("checkpoint", "Mark this point of the conversation", create, ("ckp", "cp"), "[NAME]"),
        Directive(
            "restore",
            "Go back to a checkpoint, by default the second most recent",
            restore,
            usage="[NAME]",
            complete=_names,
        ),
        Directive("checkpoints", "List the checkpoints", list_checkpoints, ("checkpoints_list",), bare=True),
        Directive(
            "review", "Show the conversation so far, with its checkpoints", review, ("context",), bare=True
        ),
        Directive(
            "clear",
            "Start a new conversation; with --all, without the system prompt too",
            clear,
            aliases=("new",),
            usage="[--all]",
            complete=lambda _: ["--all"],
        ),
    ]
