"""The looks that OpenDocument's styles give to text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .conversion import Look
from .package import Element, attribute, shift_of


class Styles:
    """Those of some parts, by name."""

    def __init__(self, roots: Iterable[Element] = ()) -> None:
        self._styles = {attribute(each, "name"): each for root in roots for each in root.iter("{*}style")}
        self._properties: dict[str, dict[str, str]] = {}

    def look(self, element: Element, around: Look) -> Look:
        """The look of an element's text, inside text with the look `around`."""
        found = self._inherited(attribute(element, "style-name"))
        if not found:
            return around
        font = re.sub(r"(?<! )\d+$", "", found.get("font-name", around.font))  # as in Symbol2, a second face
        shift = shift_of(found["text-position"]) if "text-position" in found else around.shift
        return Look(shift, font, "hidden" if found.get("display") == "none" else around.state)

    def _inherited(self, name: str) -> dict[str, str]:
        if name not in self._properties and name in self._styles:
            self._properties[name] = {}  # in case it is its own parent
            own = (
                pair for each in self._styles[name].iterfind("{*}text-properties") for pair in each.items()
            )
            inherited = self._inherited(attribute(self._styles[name], "parent-style-name"))
            self._properties[name] = inherited | {key.rpartition("}")[2]: value for key, value in own}
        return self._properties.get(name, {})
