"""Some gateways compress a reply although they are asked not to."""

from __future__ import annotations

import zlib

from aia import ProviderError

from .transport import Address, Response

LARGEST_PIECE = 2**20
GZIP_OR_DEFLATE = 32 + zlib.MAX_WBITS


class Compressed:
    """A response whose body is unpacked as it comes."""

    def __init__(self, response: Response, address: Address, encoding: str) -> None:
        self.status = response.status
        self.headers = response.headers
        self._response = response
        self._failure = f"{address.origin} sent a reply compressed with {encoding}, which cannot be read."
        self._unpacker = zlib.decompressobj(GZIP_OR_DEFLATE)
        self._packed = b""

    async def receive(self) -> bytes:
        while not (piece := self._unpack()):
            self._packed = self._packed or await self._response.receive()
            if not self._packed:
                break
        return piece

    def _unpack(self) -> bytes:
        if self._unpacker.eof:  # one gzip file may follow another
            self._unpacker = zlib.decompressobj(GZIP_OR_DEFLATE)
        try:
            piece = self._unpacker.decompress(self._packed, LARGEST_PIECE)
        except zlib.error:
            raise ProviderError(self._failure) from None
        self._packed = self._unpacker.unused_data or self._unpacker.unconsumed_tail
        return piece
