"""BGZF, the series of small gzip blocks that a BAM file is made of."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import deflate

EOF_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
READ_BYTES = 1 << 20
CHUNK_BYTES = 1 << 22  # once inflated, so that a chunk is still in the cache when it is parsed
MAX_BLOCK = 1 << 16

_HEAD = struct.Struct("<4s6xH4sH")  # gzip magic, length of the extra fields, the first one's name and length, its value
_MAGIC, _SIZE_FIELD = b"\x1f\x8b\x08\x04", b"BC\x02\x00"

Chunk = list[memoryview]


class Damaged(Exception):
    """The content breaks its format. The message completes "this file is damaged: ..."."""


def is_bgzf(head: bytes) -> bool:
    return head.startswith(_MAGIC) and head[12:16] == _SIZE_FIELD


def read_chunks(stream: BinaryIO) -> Iterator[Chunk]:
    """Whole blocks, still compressed, a few megabytes' worth at a time."""
    rest = b""
    chunk: Chunk = []
    inflated = 0
    while fresh := stream.read(READ_BYTES):
        data = memoryview(rest + fresh)
        at = 0
        while at + _HEAD.size <= len(data):
            magic, _, field, size = _HEAD.unpack_from(data, at)
            if magic != _MAGIC or field != _SIZE_FIELD or size + 1 < len(EOF_BLOCK):
                raise Damaged("a compressed block has no valid header")
            end = at + size + 1
            if end > len(data):
                break
            content = int.from_bytes(data[end - 4 : end], "little")
            if content > MAX_BLOCK:
                raise Damaged("a compressed block claims an impossible size")
            chunk.append(data[at:end])
            inflated += max(content, size, 1024)
            at = end
            if inflated >= CHUNK_BYTES:
                yield chunk
                chunk, inflated = [], 0
        rest = bytes(data[at:])
    if rest:
        raise Damaged("it ends inside a compressed block")
    if chunk:
        yield chunk


def inflate(chunk: Chunk) -> list[bytearray]:
    """Each block's CRC and length are checked."""
    try:
        return [deflate.gzip_decompress(block) for block in chunk]
    except (deflate.DeflateError, ValueError):
        raise Damaged("a compressed block fails its checksum") from None
