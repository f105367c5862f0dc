"""A finding, from the reports that make it to the evidence for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from aia import Proposal, tagged

SEVERITIES = ("high", "medium", "low")
STATUSES = ("reproduced", "confirmed", "unchecked", "disputed")
HOLDING = STATUSES[:2]


class Claim(NamedTuple):
    """One fault, as one reviewer gave it."""

    path: str
    line: int
    title: str
    severity: str
    details: str
    place_exists: bool
    robot: str
    model: str

    def quoted(self, **attributes: object) -> str:
        """For another robot, which is not told whose it is."""
        text = f"{self.title}\n{self.details}"
        if not self.place_exists:
            text += "\n(There is no such file or line. It may mean another place.)"
        return tagged("finding", text, **attributes, place=f"{self.path}:{self.line}")


class Reproduction(NamedTuple):
    """A test that AIA has seen fail without the fix, and pass with it."""

    command: str
    failure: str
    """The end of what it printed without the fix."""
    test: str
    fix: str
    proposal: Proposal
    """The test and the fix together."""


class Finding:
    """The claims of one fault, and what its check has shown."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims = sorted(
            claims, key=lambda each: (not each.place_exists, SEVERITIES.index(each.severity))
        )
        self.lead = self.claims[0]
        """The claim that speaks for it."""
        self._in_crew_order = claims
        self.parted: list[Claim] = []
        """Claims that were merged into it, and that its checker took for another fault."""
        self.status = "unchecked"
        self.checked_by = ""
        self.reason = ""
        """The checker's, or why the check failed."""
        self.not_reproduced = ""
        """Why a finding that was confirmed in a sandbox has no reproduction."""
        self.reproduction: Reproduction | None = None

    def part_with(self, numbers: Collection[int]) -> None:
        """The claims are numbered from 1, and the lead stays."""
        others = list(enumerate(self.claims, 1))[1:]
        self.parted = [claim for number, claim in others if number in numbers]
        self.claims = [self.lead, *(claim for number, claim in others if number not in numbers)]
        self._in_crew_order = [claim for claim in self._in_crew_order if claim in self.claims]

    @property
    def severity(self) -> str:
        return min((each.severity for each in self.claims), key=SEVERITIES.index)

    @property
    def found_by(self) -> list[str]:
        return list(dict.fromkeys(f"{each.robot} [{each.model}]" for each in self._in_crew_order))

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(each.model for each in self._in_crew_order))

    @property
    def order(self) -> tuple[int, int, int, str, int]:
        status = STATUSES.index(self.status)
        return (status, SEVERITIES.index(self.severity), -len(self.found_by), self.lead.path, self.lead.line)

    def as_json(self) -> dict[str, Any]:
        lead = self.lead
        shown = self.reproduction
        fields = ("command", "failure", "test", "fix")
        return {
            "path": lead.path,
            "line": lead.line,
            "title": lead.title,
            "severity": self.severity,
            "status": self.status,
            "found_by": self.models,
            "details": lead.details,
            "place_exists": lead.place_exists,
            "checked_by": self.checked_by or None,
            "reason": self.reason,
            "not_reproduced": self.not_reproduced or None,
            "reproduction": {name: getattr(shown, name) for name in fields} if shown else None,
            "claims": [each._asdict() for each in self.claims],
        }
