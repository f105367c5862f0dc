"""Audio files as input, and making images, through litellm.

Each kind of work is a provider, so that AIA's guards, retries and accounts apply to it.
"""

from __future__ import annotations

import os
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

from aia import (
    AiaError,
    Attachment,
    Chunk,
    Cost,
    Endpoints,
    Listener,
    Material,
    Message,
    Mode,
    Model,
    Provider,
    Reader,
    Refused,
    Request,
    Session,
    Setting,
    Turn,
    TurnStarted,
    as_material,
    describe,
    hookimpl,
    http_error,
    in_thread,
    is_this_machine,
    tagged,
)

AUDIO = {
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
    ".webm": "audio/webm",
}
DEFAULTS = {
    "transcription": {"openai": "whisper-1", "groq": "whisper-large-v3-turbo"},
    "image": {"openai": "gpt-image-1"},
}
"""By the vendor of the chief's model, so that nothing goes to a company that the user did not choose."""


def model_for(turn: Turn, work: str) -> str:
    session = turn.session
    name = session.settings[f"media.{work}_model"]
    vendor = session.route(turn.chief.model).vendor
    if not name and vendor not in DEFAULTS[work]:
        example = f"openai/{DEFAULTS[work]['openai']}"
        raise Refused(f"Name the {work} model to use beside {turn.chief.model}: --{work}-model {example}")
    return f"{work}/{name or f'{vendor}/{DEFAULTS[work][vendor]}'}"


# Audio


def read_audio(session: Session, data: bytes, name: str) -> Material:
    media_type = AUDIO["." + name.rpartition(".")[2].lower()]
    return Material("", (Attachment(os.path.basename(name), media_type, data),))


async def transcribe_attachments(session: Session, event: TurnStarted) -> None:
    """Puts each recording's words in its place, so that any model can take it."""
    turn = event.turn
    recordings = [file for file in turn.attachments if file.media_type in AUDIO.values()]
    if not recordings:
        return
    model = session.route(model_for(turn, "transcription"))
    transcripts = await turn.parallel(transcript_of(session, model, file) for file in recordings)
    turn.prompt = "\n\n".join([turn.prompt, *transcripts]).strip()
    turn.attachments = tuple(file for file in turn.attachments if file not in recordings)
    for robot in turn.crew:
        robot.attachments = turn.attachments


async def transcript_of(session: Session, model: Model, file: Attachment) -> str:
    request = Request(model, (Message("user", "", (file,)),), robot="Transcriber")
    try:
        with session.screen.activity(f"Transcribing {file.name}"):
            words = "".join([chunk async for chunk in session.request(request) if isinstance(chunk, str)])
    except Exception as error:  # any other kind would let the message go on without its recording
        raise AiaError(f"Cannot transcribe {file.name}. {describe(error)}") from error
    if not words.strip():
        raise AiaError(f"No speech was found in {file.name}.")
    return tagged("transcript", words.strip(), of=file.name)


async def transcribe(session: Session, request: Request) -> AsyncIterator[Chunk]:
    for file in request.messages[-1].attachments:
        response = await call(
            session, request, "atranscription", file=(file.name, file.data, file.media_type)
        )
        yield response.text or ""
        for chunk in cost_of(response):
            yield chunk


# Images


async def draw(turn: Turn) -> None:
    painter = turn.new_robot("Painter", model=model_for(turn, "image"))
    try:
        await turn.answer(painter.but(tools=(), history=()))
    except AiaError as error:  # an answer in words would be no stand-in for a picture
        raise Refused(str(error)) from error


async def make_image(session: Session, request: Request) -> AsyncIterator[Chunk]:
    from base64 import b64decode

    message = request.messages[-1]
    if message.attachments:
        raise AiaError(f"{request.model.name} makes an image from words alone, and takes no files.")
    options: dict[str, Any] = {"response_format": "b64_json"} if "dall-e" in request.model.id else {}
    for name, value in request.extras.get("options", {}).items():
        options[name] = int(value) if str(value).isdecimal() else value
    response = await call(session, request, "aimage_generation", prompt=message.text, **options)
    for image in response.data:
        if image.b64_json:
            for file in as_material(b64decode(image.b64_json), "image").attachments:
                yield f"Made an image of: {image.revised_prompt or message.text}\n"
                yield file
        elif image.url:
            yield f"The image is at {image.url}\n"
    for chunk in cost_of(response):
        yield chunk


# litellm


@cache
def load() -> Any:
    """It takes seconds to import. Left to itself, it would fetch its price list and read `.env`."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    import litellm

    litellm.suppress_debug_info = True
    return litellm


async def destination(session: Session, outer: Model) -> dict[str, Any]:
    """litellm's arguments for the model within `image/VENDOR/MODEL`, with AIA's key and address for it."""
    model = session.route(outer.id)
    endpoints = session.service(Endpoints)
    if not endpoints:
        return {"model": outer.id}
    endpoint = await endpoints.endpoint(session, model)
    where: dict[str, Any] = {"headers": dict(endpoint.headers)} if endpoint.headers else {}
    if not endpoints.is_custom(session, model):
        return where | {"model": f"{model.vendor}/{model.id}", "api_key": endpoint.key or None}
    # Given no key, litellm would send OpenAI's to this other server.
    return where | {
        "model": f"openai/{model.id}",
        "api_base": endpoint.url,
        "api_key": endpoint.key or "none",
    }


def keep_from_proxies(url: str) -> None:
    """litellm takes proxies from the environment alone, and what is meant for this machine must stay here."""
    from urllib.parse import urlsplit

    host = urlsplit(url).hostname or ""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if is_this_machine(host) and not {host, "*"} & set(exempt.split(",")):
        os.environ["no_proxy"] = f"{exempt},{host}".lstrip(",")


async def call(session: Session, request: Request, function: str, **arguments: Any) -> Any:
    where = await destination(session, request.model)
    keep_from_proxies(where.get("api_base", ""))
    litellm = await in_thread(load)
    try:
        return await getattr(litellm, function)(**arguments | where, max_retries=0)  # AIA does the retrying
    except Exception as error:
        if status := getattr(error, "status_code", None):
            raise http_error(request.model.id, status, str(error)) from error
        raise


def cost_of(response: Any) -> list[Cost]:
    dollars = response._hidden_params.get("response_cost")
    return [Cost(dollars)] if dollars else []


@hookimpl
def aia_options() -> list[Setting]:
    helps = {"transcription": "The model that writes out audio files", "image": "The model for /image"}
    return [
        Setting(f"media.{work}_model", str, None, help, (f"--{work}-model",), metavar="VENDOR/MODEL")
        for work, help in helps.items()
    ]


@hookimpl
def aia_providers() -> list[Provider]:
    return [
        Provider("image", make_image, "Makes images, as image/VENDOR/MODEL"),
        Provider("transcription", transcribe, "Writes out audio files, for --transcription-model"),
    ]


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode("image", "Make an image of what the message describes", draw)]


@hookimpl
def aia_readers() -> list[Reader]:
    return [Reader(tuple(AUDIO), read_audio)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnStarted, transcribe_attachments, first=True)]
