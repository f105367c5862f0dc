"""Rows that changed something and have since been edited or removed.

Nothing tells an edited row from a new one. So while such a row is gone, no new row runs unasked.
"""

from __future__ import annotations

from .journal import Journal
from .rows import Rows


class ChangedRows:
    """Holds back the rows that could be one that has already made its change."""

    def __init__(self, journal: Journal, rows: Rows, *, run_anyway: bool) -> None:
        self._journal = journal
        changes = journal.run("SELECT key, tool FROM changes WHERE NOT is_accounted_for").fetchall()
        self._gone = {key: tool for key, tool in changes if key not in rows}
        self._contents_gone = set(map(_content, self._gone))
        with journal.at_once():
            if run_anyway:
                for key in self._gone:
                    journal.run("UPDATE changes SET is_accounted_for = 1 WHERE key = ?", key)
                self._gone = {}
            if journal.lasts and not self._gone:
                journal.run("DELETE FROM known_rows")
                for row in rows:
                    journal.run("INSERT INTO known_rows VALUES (?)", row.key)

    def objection(self, key: str) -> str:
        if not self._gone:
            return ""
        is_known = self._journal.run("SELECT 1 FROM known_rows WHERE key = ?", key).fetchone()
        if is_known and _content(key) not in self._contents_gone:
            return ""
        tool = next(iter(self._gone.values()))
        return (
            f"Not run, since it could be an edit of a row that may have changed something with {tool}, "
            "and is no longer among the rows. Put that row back as it was, or add --again to run this one."
        )


def _content(key: str) -> str:
    """What equal rows have in common."""
    return key.partition("-")[0]
