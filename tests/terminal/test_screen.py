"""The picker, progress bars and diffs."""

import pytest

from aia import Activity
from aia.terminal.activities import activity_rows
from aia.terminal.diffs import line_styles
from aia.terminal.fuzzy import ranked


@pytest.mark.parametrize(
    ("query", "keys"), [("", "abc"), ("REV", "bca"), ("code rev", "b"), ("rvw", "bc"), ("zz", "")]
)
def test_the_closest_match_comes_first(query, keys):
    lines = {"a": "rename a variable", "b": "Review code", "c": "preview"}
    assert ranked(query, lines) == list(keys)


def test_a_bar_shows_the_share_that_is_done():
    activity = Activity("Rows")
    activity.progress(250, 1000, "2 failed")
    assert "Rows ████░░░░░░░░░░░░ 250/1,000 2 failed" in activity_rows([activity], 80, 5, str)[0]


def test_only_the_lines_of_a_diff_are_coloured():
    text = "- a list\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n same\n--- a comment\n+new\nApply?\n- no"
    styles = [style for _, style in line_styles(text)]
    assert styles == ["plain", "bold", "bold", "accent", "plain", "error", "good", "plain", "plain"]
