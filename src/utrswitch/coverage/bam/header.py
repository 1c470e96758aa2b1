"""The header of a BAM file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from utrswitch.coverage.ends import MAX_CONTIGS
from utrswitch.files.bgzf import Chunk, Damaged, inflate

MAX_HEADER = 1 << 28

# Without an NH tag, only MAPQ marks a read that maps to several places, and each aligner has its own scale.
_LOWEST_UNIQUE_MAPQ = {rb"STAR|TopHat": 4, rb"bowtie2|hisat2?": 2}


@dataclass(frozen=True)
class BamHeader:
    contigs: dict[str, int]
    lowest_unique_mapq: int


def read_bam_header(chunks: Iterator[Chunk]) -> tuple[BamHeader, bytes]:
    """The header, and the inflated bytes that follow it in the chunks that were taken."""
    data, at = bytearray(), 0

    def take(size: int) -> bytearray:
        nonlocal at
        if at + size > MAX_HEADER:
            raise Damaged(f"its header claims more than the limit of {MAX_HEADER >> 20} MB")
        while len(data) < at + size:
            if (chunk := next(chunks, None)) is None:
                raise Damaged("it ends inside its header")
            data.extend(b"".join(inflate(chunk)))
        at += size
        return data[at - size : at]

    def number() -> int:
        return int.from_bytes(take(4), "little")

    if take(4) != b"BAM\1":
        raise Damaged("it does not begin as a BAM file does")
    text = take(number())
    if (count := number()) > MAX_CONTIGS:
        raise Damaged(f"its header claims more than the limit of {MAX_CONTIGS:,} chromosomes")
    contigs: dict[str, int] = {}
    for _ in range(count):
        name = take(number()).rstrip(b"\0").decode(errors="replace")
        if name in contigs:
            raise Damaged(f"its header lists chromosome {name[:60]!r} twice")
        contigs[name] = number()
    return BamHeader(contigs, _lowest_unique_mapq(text)), bytes(data[at:])


def _lowest_unique_mapq(text: bytearray) -> int:
    for names, mapq in _LOWEST_UNIQUE_MAPQ.items():
        if re.search(rb"^@PG(?:\t[^\t\n]*)*?\t(?:ID|PN):(?:" + names + rb")\b", text, re.MULTILINE | re.IGNORECASE):
            return mapq
    return 1
