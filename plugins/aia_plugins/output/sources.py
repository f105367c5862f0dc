"""Lists what an answer draws on, under it."""

from __future__ import annotations

from aia import Listener, Session, TurnEnded, hookimpl


def list_sources(session: Session, event: TurnEnded) -> None:
    turn = event.turn
    if turn.sources and turn.text and not turn.quiet:
        labels = dict.fromkeys(" ".join(source.label.splitlines()) for source in turn.sources)
        session.notice("\n  ".join(["Sources:", *labels]))


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, list_sources, first=True)]
