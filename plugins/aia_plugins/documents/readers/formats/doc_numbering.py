"""Restates where the lists of a `.doc` start again, so that anydoc finds it.

In MS-DOC's PlfLfo, four unused bytes stand before each list's overrides. anydoc 0.2.5 does not expect them.
"""

from __future__ import annotations

import struct

_OVERRIDES = 0x2EA  # where the header has the place of their table
_LIST_SIZE, _UNUSED_SIZE, _OVERRIDE_SIZE, _LEVEL_SIZE = 16, 4, 8, 28
_HAS_A_LEVEL = 0x20


def has_lists(header: bytes) -> bool:
    _, size = struct.unpack_from("<II", header, _OVERRIDES)
    return bool(size > _LIST_SIZE)


def with_restarts(header: bytes, table: bytes) -> bytes:
    """The table stream, as long as it was."""
    start, size = struct.unpack_from("<II", header, _OVERRIDES)
    part = table[start : start + size]
    end = 4 + _LIST_SIZE * int.from_bytes(part[:4], "little")
    counts = part[4 + 12 : end : _LIST_SIZE]
    if not any(counts):
        return table
    kept = part[:end]
    for count in counts:
        end = first = end + _UNUSED_SIZE
        for _ in range(count):
            end = _end_of_override(part, end)
        kept += part[first:end]
    return table[:start] + kept.ljust(len(part), b"\0") + table[start + len(part) :]


def _end_of_override(part: bytes, start: int) -> int:
    """It may bring a level of its own: fixed fields, two lists of formats, and the number's text."""
    end = start + _OVERRIDE_SIZE
    if int.from_bytes(part[start + 4 : start + 5], "little") & _HAS_A_LEVEL:
        end += _LEVEL_SIZE + sum(part[end + 24 : end + 26])
        end += 2 + 2 * int.from_bytes(part[end : end + 2], "little")
    return end
