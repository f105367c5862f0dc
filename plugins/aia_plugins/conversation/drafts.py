"""/drafts: the working notes that a mode made for the last turn."""

from __future__ import annotations

from collections.abc import Sequence

from aia import Directive, Draft, Session, draft_markdown, hookimpl, unabridged


def _last_drafts(session: Session) -> Sequence[Draft]:
    if session.last_turn:  # one that got no answer is not in the transcript
        return session.last_turn.drafts
    questions = [each for each in unabridged(session.transcript) if each.is_question]
    return questions[-1].drafts if questions else ()


def show_drafts(session: Session, _: str) -> None:
    drafts = _last_drafts(session)
    if not drafts:
        session.show("The last turn has no drafts. Modes such as /verify make them.")
    # In a script, standard output is for answers alone.
    show = session.screen.write_markdown if session.interactive else session.show
    for draft in drafts:
        show(f"\n{draft_markdown(session, draft)}")


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Show the working notes of the last turn, with each one's robot, model and cost"
    return [Directive("drafts", help, show_drafts, bare=True)]
