"""Rules that let a command run unasked because of its first words."""

from __future__ import annotations

import re
import shlex

# Whatever could chain, redirect, substitute or escape is missing from this.
_SIMPLE = r"""(?:[\w./=:,@%+*?~\[\] -]|'[^'\n]*+'|"[^"$`\\\n]*+")++"""
_TOO_BROAD = r"""(?x)
    (ba|da|z|k|fi)?sh | python[\d.]* | node | ruby | perl | php | awk | sed | find | git
    | env | sudo | xargs | exec | eval | command | time(out)? | nice | nohup | uvx? | npx
    | rm | mv | cp | dd | chmod | curl | wget | ssh | docker
"""
_MOST_WORDS = 20


def simple_words(command: str) -> list[str]:
    """The words of one plain command. There are none if the shell could make more of it."""
    command = command.strip().removesuffix(" 2>&1")
    return shlex.split(command) if re.fullmatch(_SIMPLE, command) else []


def is_allowed(command: str, rules: list[object]) -> bool:
    words = simple_words(command)
    starts = (simple_words(str(rule)) for rule in rules)
    return any(start and words[: len(start)] == start for start in starts)


def rules_that_pass(command: str) -> tuple[str, ...]:
    words = simple_words(command)
    return tuple(_rule(words[:count]) for count in range(1, min(len(words), _MOST_WORDS) + 1))


def rule_to_offer(command: str) -> str:
    """The program with its subcommand, as in `npm test`. One that can do anything needs all its words."""
    words = simple_words(command)
    if not words:
        return ""
    count = 3 if words[1:2] == ["-m"] else 1
    while count < len(words) and re.fullmatch(r"[a-z][\w:-]*", words[count]):
        count += 1
    if "=" in words[0] or re.fullmatch(_TOO_BROAD, words[:count][-1].rpartition("/")[2]):
        count = len(words)
    return _rule(words[:count]) if count <= _MOST_WORDS else ""


def _rule(words: list[str]) -> str:
    return f"commands that begin with `{shlex.join(words)}`"
