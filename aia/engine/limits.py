"""When a robot's work with tools must stop: after too many rounds, or when it goes in circles."""

from __future__ import annotations

from collections import Counter

from aia.spec.messages import ToolCall

_POINTED_OUT_AT = 3
_STOPPED_AT = 5
_WIND_UP = "Call no more tools. Tell the user what is done, what is left, and what you would do next."

Repeat = tuple[str, str, str]
"""A tool's name, its arguments and its result."""


class Limits:
    """Counts the rounds of one answer, and the rounds in a row that have brought nothing new."""

    def __init__(self, most_rounds: int) -> None:
        self.reached = ""
        """Why the work must stop, for the user."""
        self.notice_for_model = f"Not run: the limit of {most_rounds} rounds is reached. {_WIND_UP}"
        self._most_rounds = most_rounds
        self._rounds = 0
        self._times: Counter[Repeat] = Counter()
        """How often each call has had the same result, since a call last brought anything new."""
        self._last_round: set[Repeat] = set()
        self._this_round: set[Repeat] = set()

    def allow_another_round(self) -> bool:
        if self._rounds >= self._most_rounds:
            self._stop(f"Stopped after {self._rounds} rounds of tool calls (limits.tool_rounds).")
            return False
        self._rounds += 1
        self._last_round = self._this_round
        self._this_round = set()
        return True

    def note_repeat(self, call: ToolCall, result: str) -> str:
        """Counts a call's result. Returns what the model must be told of it, or ''."""
        repeat = (call.name, call.arguments, result)
        if repeat in self._this_round:
            return ""
        self._this_round.add(repeat)
        if repeat not in self._last_round:
            self._times.clear()
        self._times[repeat] += 1
        times = self._times[repeat]
        if times < _POINTED_OUT_AT:
            return ""
        fact = f"This call has now given this same result {times} times in a row."
        if times < _STOPPED_AT:
            return f"[{fact} Try another way, or tell the user what is in your way.]"
        self._stop(
            f"Stopped, since the same call of {call.name} gave the same result {times} times in a row."
        )
        return f"[{fact} {_WIND_UP}]"

    def _stop(self, reason: str) -> None:
        self.reached = f"{reason} /continue goes on from there."
