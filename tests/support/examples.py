"""The examples in the manual."""

import re

from .command import ROOT


def python_blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs" / page).read_text(encoding="utf-8"))
