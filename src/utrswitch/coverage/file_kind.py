"""Tells what a sample's file is from its content, since Galaxy's files have no suffix."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

import numpy as np

from utrswitch.errors import InputError, describe_os_error, listed
from utrswitch.files.bgzf import EOF_BLOCK, Damaged, is_bgzf
from utrswitch.files.text import open_bytes


class FileKind(Enum):
    BAM = "BAM"
    SAM = "SAM"  # also a BAM that is not in BGZF blocks: htslib reads both
    CRAM = "CRAM"
    BIGWIG = "bigWig"
    BEDGRAPH = "bedGraph"
    SAMPLE = "per-sample file"


ALIGNMENTS = {FileKind.BAM, FileKind.SAM, FileKind.CRAM}
TRACKS = {FileKind.BIGWIG, FileKind.BEDGRAPH}

_MAGIC = {b"CRAM": FileKind.CRAM, b"PAR1": FileKind.SAMPLE, b"\x26\xfc\x8f\x88": FileKind.BIGWIG}
_SAM_LINES = (b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t")
_MISTAKES = {b"BAI\1": "an index", b"CSI\1": "an index", b"@": "FASTQ", b">": "FASTA", b"\xeb\xf2\x89\x87": "bigBed"}


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise InputError(f"{path}: this file is damaged: {error}. Copy it or make it again.") from None


def file_kind(path: Path, is_one_strand: bool = False) -> FileKind:
    """Also refuses a file that lacks its format's closing bytes, which takes no time."""
    if path.is_fifo():
        raise InputError(f"{path}: this is a pipe. Save its content to a file, and give that.")
    try:
        with path.open("rb") as stream:
            first = stream.read(18)
            stream.seek(max(stream.seek(0, 2) - 38, 0))
            last = stream.read()
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    if is_one_strand and not first:  # a strand may have no reads
        return FileKind.BEDGRAPH
    kind = _MAGIC.get(first[:4])
    if not _is_whole(kind, first, last):
        raise InputError(
            f"{path}: this file is truncated: its end-of-file marker is missing. Copy it or make it again."
        )
    return kind or _kind_of_content(path, is_bgzf(first))


def _is_whole(kind: FileKind | None, first: bytes, last: bytes) -> bool:
    if kind is FileKind.CRAM:
        return b"\xe0EOF" in last
    if kind is FileKind.SAMPLE or (kind is FileKind.BIGWIG and first[4:5] >= b"\4"):  # older bigWigs have no marker
        return last.endswith(first[:4])
    return not is_bgzf(first) or last.endswith(EOF_BLOCK)


def _kind_of_content(path: Path, in_blocks: bool) -> FileKind:
    with open_bytes(path) as stream:
        head = stream.read(4)
    if not head:
        raise InputError(f"{path}: this file is empty. Copy it or make it again.")
    if head == b"BAM\1":
        return FileKind.BAM if in_blocks else FileKind.SAM
    if head in _SAM_LINES:
        return FileKind.SAM
    for magic, what in _MISTAKES.items():
        if head.startswith(magic):
            raise InputError(f"{path}: this looks like {what}. Give aligned reads (BAM, CRAM) or a bigWig or bedGraph.")
    return FileKind.BEDGRAPH


def number_contigs(
    sample: dict[str, int | None],
    earlier: Sequence[str],
    file: Mapping[str, int | None],
    path: Path,
    aliases: Path | None,
) -> np.ndarray:
    """Add one file's contigs to those of its sample, and return the sample's number for each.

    `earlier` has the names from the sample's other files, which may be spelled another way.
    """
    names = {}
    if earlier:
        from utrswitch.reference.contigs import match_contigs  # imports pandas, which one file does not need

        names = match_contigs(file, earlier, aliases)
    for own, length in file.items():
        known = sample.setdefault(names.setdefault(own, own), length)
        if known and length and known != length:
            raise InputError(
                f"{path}: chromosome {listed([own])} has {length:,} bases here and {known:,} in another file of this "
                "sample. Align them all to one assembly."
            )
    numbers = {name: number for number, name in enumerate(sample)}
    return np.array([numbers[names[own]] for own in file], np.int64)
