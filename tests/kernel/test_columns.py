"""Listings: whole, aligned and plain."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from aia import columns

CELLS = st.lists(st.sampled_from(["a", " ", "[bold]", "[/]", ":smile:", "日本", "\\", "x" * 90]), max_size=4)


@given(st.lists(st.tuples(*[CELLS.map("".join)] * 3), min_size=1, max_size=4))
def test_each_row_is_one_line_that_holds_its_cells_as_they_are(rows):
    sizes = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    padded = [
        [cell + " " * (size - cell_len(cell)) for cell, size in zip(row, sizes, strict=True)] for row in rows
    ]
    assert columns(rows).split("\n") == ["  ".join(row).rstrip() for row in padded]


@pytest.mark.parametrize("variable", ["COLUMNS", "FORCE_COLOR"])
def test_a_piped_listing_is_neither_wrapped_nor_coloured(aia, prompt, variable):
    prompt("long", f"---\ndescription: '[red]{'word ' * 10}end'\n---\nText")
    assert f"[red]{'word ' * 10}end\n" in aia("--list-prompts", env={variable: "30"}).stdout


def test_the_last_column_wraps_and_loses_nothing():
    lines = columns([("name", f"some words {'x' * 30}")], "  ", 30).split("\n")
    assert lines == ["  name  some words", f"        {'x' * 22}", f"        {'x' * 8}"]


def test_a_cell_of_several_lines_stays_in_its_column():
    assert columns([("a", "one\ntwo"), ("b", "three")]) == "a  one\n   two\nb  three"
