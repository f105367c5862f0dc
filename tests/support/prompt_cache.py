"""A prompt cache that follows the rules which Anthropic and OpenAI publish. A token is four characters.

Claude writes an entry at each of up to four marks, and looks for one at each mark and in the 20 blocks
before it. Its thinking is signed with all that came before. GPT-5.6 and later write and read at
breakpoints only, which an assistant's block cannot have, and add one at the end unless the mode is explicit.
Neither keeps under 1,024 tokens, and an entry can be read once its reply has begun.
"""

import hashlib
import json
from bisect import bisect
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from .strictness import blocks, require

MARKS = ("cache_control", "prompt_cache_breakpoint")
LEAST_TOKENS = 1024


class Block(NamedTuple):
    role: str
    data: dict
    is_marked: bool
    digest: str
    """Of the request up to its end."""
    tokens: int
    """Of the same."""


class Bill(NamedTuple):
    """One request's input, in tokens."""

    total: int
    read: int
    written: int
    sent_before: int
    """Its longest start that an earlier request had too, whatever the blocks and marks of either."""


class PromptCache:
    def __init__(self):
        self.bills = []
        self._entries = set()
        self._texts = []

    @property
    def share_read(self):
        """Of all that was sent before."""
        return sum(bill.read for bill in self.bills) / sum(bill.sent_before for bill in self.bills)

    @property
    def share_of_plain_price(self):
        paid = sum(total - read * 0.9 + written * 0.25 for total, read, written, _ in self.bills)
        return paid / sum(bill.total for bill in self.bills)

    def look_up(self, request, reply):
        """The reply with its true usage, and the entries to `store` when it begins."""
        found, text = _blocks(request)
        marks = [at for at, block in enumerate(found) if block.is_marked]
        if request.protocol == "anthropic":
            require(len(marks) <= 4, "A maximum of 4 blocks with cache_control may be provided")
            for before, block in pairwise(found):
                is_valid = block.data.get("signature", before.digest) == before.digest
                require(
                    is_valid, "Invalid `signature` in `thinking` block: it is bound to another conversation"
                )
            readable = [at for mark in marks for at in range(max(0, mark - 19), mark + 1)]
        else:
            require(all(found[at].role != "assistant" for at in marks), "an answer takes no breakpoint")
            if request.body.get("prompt_cache_options", {}).get("mode") != "explicit":
                marks.append(len(found) - 1)
            readable = marks[-80:]
        read = max((found[at].tokens for at in readable if found[at].digest in self._entries), default=0)
        kept = [found[at] for at in marks[-4:] if found[at].tokens >= LEAST_TOKENS]
        written = max([read, *(block.tokens for block in kept)]) - read
        shared = max((_in_common(text, each) for each in self._texts[-8:]), default=0) // 4
        self._texts.append(text)
        self.bills.append(Bill(found[-1].tokens, read, written, shared if shared >= LEAST_TOKENS else 0))
        usage = (found[-1].tokens, len(reply.text) // 4 + 1, read, written)
        return replace(reply, usage=usage, signature=found[-1].digest), [block.digest for block in kept]

    def store(self, entries):
        self._entries.update(entries)


def _in_common(one, other):
    return bisect(range(1, len(one) + 1), False, key=lambda size: one[:size] != other[:size])


def _blocks(request):
    """The request's blocks in the order in which they are hashed, and all that they say as one text."""
    found = []
    texts = []
    size = 0
    checksum = hashlib.sha256(request.model.encode())
    for role, given in _parts(request.body):
        data = _unmarked(given)
        is_text = data.get("type") in ("text", "input_text", "output_text")
        texts.append(data["text"] if is_text else json.dumps(data, sort_keys=True))
        size += len(texts[-1])
        checksum.update(json.dumps([role, texts[-1]]).encode())
        found.append(Block(role, data, _is_marked(given), checksum.hexdigest(), size // 4))
    return found, request.model + "".join(texts)


def _unmarked(block):
    data = {name: value for name, value in block.items() if name not in MARKS}
    if data.get("type") == "tool_result":
        data["content"] = [_unmarked(each) for each in blocks(data["content"])]
    return data


def _is_marked(block):
    inner = blocks(block["content"]) if block.get("type") == "tool_result" else ()
    return any(mark in each for each in (block, *inner) for mark in MARKS)


def _parts(body):
    yield from (("tools", tool) for tool in body.get("tools", ()))
    yield from (("system", block) for block in blocks(body.get("system")))
    for item in body.get("messages") or body["input"]:
        if item.get("type") == "function_call_output":
            yield from (("tool", block) for block in blocks(item["output"]))
        elif "role" in item:
            yield from ((item["role"], block) for block in blocks(item.get("content")))
            yield from (("assistant", call) for call in item.get("tool_calls", ()))
        else:
            yield "assistant", item
