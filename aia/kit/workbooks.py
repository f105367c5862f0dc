"""A workbook's cells, for a plugin that takes its rows one by one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from aia.engine.session import Session


class Sheet(NamedTuple):
    """One sheet of a workbook, from the first cell in use to the last."""

    name: str
    rows: list[list[str]]
    """Equally wide. A cell has its whole value and what its format means: `15%`, `02134`, `2024-02-01`."""
    hidden: bool = False
    first_row: int = 1
    first_column: int = 1
    unsaved: Sequence[str] = ()
    """The cells, such as `B2`, that are empty only because their formulas were saved with no value."""
    hidden_rows: Sequence[int] = ()
    """By the numbers that the sheet shows. They are among `rows`."""
    hidden_columns: Sequence[int] = ()
    """Counted from 1. They are among `rows` too."""
    comments: Sequence[tuple[int, int, str]] = ()
    """Each with its row and its column, counted from 1."""
    shown: Sequence[tuple[int, int, str]] = ()
    """The row, column and text on the screen of each rounded figure, day, time or link. On request."""
    stored: Sequence[tuple[int, int, float | str, str]] = ()
    """The row, column, value and Excel format of each figure, day or time, text or not. On request."""
    repeats: Sequence[tuple[int, int]] = ()
    """The cells in which `rows` repeats a figure from above, because they are merged with its cell."""


class Workbooks(Protocol):
    """Reads the cells of Excel's and OpenDocument's workbooks."""

    suffixes: tuple[str, ...]

    def sheets(
        self, session: Session, data: bytes, name: str, also: Literal["", "shown", "stored"] = ""
    ) -> list[Sheet] | None:
        """The sheets that have cells, or `None` for text that was saved as `.xls`. It blocks."""
