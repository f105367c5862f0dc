"""A check: the command whose exit status says whether a task is done."""

from __future__ import annotations

import re

from aia import Refused

CHECK_SECONDS = 600
_ONLY_SHOWS = re.compile(r"(?<!\|)\|&? *(tail|head|tee|cat)(?: (?:[^|&;]|>&)*)?$")


def require_a_verdict(check: str) -> None:
    """A pipe has the status of its last command. With `pipefail`, `| grep -q` would fail by chance."""
    if "pipefail" not in check and (last := _ONLY_SHOWS.search(check)):
        raise Refused(
            f"A check that ends in `| {last[1]}` passes even if its tests fail. "
            "Leave that off: long output is shortened anyway."
        )
