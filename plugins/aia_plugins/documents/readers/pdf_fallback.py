"""Puts a PDF's text in its place, in the requests of a model that takes no PDFs."""

from __future__ import annotations

from aia import (
    AiaError,
    Attachment,
    Message,
    Model,
    PdfText,
    Provider,
    Request,
    Session,
    in_thread,
    model_info,
    tagged,
)


async def with_text(session: Session, request: Request, pdfs: PdfText) -> Request:
    takes_pdfs = _takes_pdfs(session, request.model)
    if takes_pdfs:
        return request
    try:
        messages = [await _converted(session, request.model, each, pdfs) for each in request.messages]
    except AiaError as error:
        if takes_pdfs is False:
            raise AiaError(f"{request.model.name} does not take PDFs. {error}") from None
        session.warn_once(f"{error} It is sent as a PDF.")
        return request
    return request._replace(messages=tuple(messages))


def _takes_pdfs(session: Session, model: Model) -> bool | None:
    """`None` if it is doubtful."""
    providers = sorted(session.registry.all(Provider), key=lambda provider: provider.last_resort)
    provider = next((each for each in providers if each.takes(session, model)), None)
    if provider and provider.takes_pdfs:
        return provider.takes_pdfs(session, model)
    known = model_info(session, model)
    return known.pdfs if known and known.listed else True


async def _converted(session: Session, model: Model, message: Message, pdfs: PdfText) -> Message:
    known: dict[Attachment, str] = session.state("readers.pdf_texts", dict)
    texts = [message.text]
    others = []
    for file in message.attachments:
        if file.media_type != "application/pdf":
            others.append(file)
            continue
        if file not in known:
            known[file] = session.secrets.hide_from_model(await in_thread(pdfs.text, session, file))
        session.warn_once(f"{model.name} gets the text of {file.name}, without its pictures and layout.")
        texts.append(tagged("pdf", known[file], name=file.name))
    return message._replace(text="\n\n".join(filter(None, texts)), attachments=tuple(others))
