"""Tells what a sample's file is from its content, since Galaxy's files have no suffix."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path

import numpy as np

from utrswitch.errors import InputError, describe_os_error, listed
from utrswitch.inputs.bgzf import is_bgzf
from utrswitch.inputs.contigs import match_contigs
from utrswitch.inputs.text import open_bytes


class Kind(Enum):
    BAM = "BAM"
    SAM = "SAM"  # also a BAM that is not in BGZF blocks: htslib reads both
    CRAM = "CRAM"
    BIGWIG = "bigWig"
    BEDGRAPH = "bedGraph"
    SAMPLE = "per-sample file"


ALIGNMENTS = {Kind.BAM, Kind.SAM, Kind.CRAM}
TRACKS = {Kind.BIGWIG, Kind.BEDGRAPH}

_MAGIC = {b"CRAM": Kind.CRAM, b"PAR1": Kind.SAMPLE, b"\x26\xfc\x8f\x88": Kind.BIGWIG}
_SAM_LINES = (b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t")
_MISTAKES = {b"BAI\1": "an index", b"CSI\1": "an index", b"@": "FASTQ", b">": "FASTA", b"\xeb\xf2\x89\x87": "bigBed"}


def file_kind(path: Path) -> Kind:
    if path.is_fifo():
        raise InputError(f"{path}: this is a pipe. Save its content to a file, and give that.")
    try:
        with path.open("rb") as stream:
            raw = stream.read(18)
    except OSError as error:
        raise InputError(describe_os_error(error)) from None
    if raw[:4] in _MAGIC:
        return _MAGIC[raw[:4]]
    with open_bytes(path) as stream:
        head = stream.read(4)
    if not head:
        raise InputError(f"{path}: this file is empty. Copy it or make it again.")
    if head == b"BAM\1":
        return Kind.BAM if is_bgzf(raw) else Kind.SAM
    if head in _SAM_LINES:
        return Kind.SAM
    for magic, what in _MISTAKES.items():
        if head.startswith(magic):
            raise InputError(f"{path}: this looks like {what}. Give aligned reads (BAM, CRAM) or a bigWig or bedGraph.")
    return Kind.BEDGRAPH


def number_contigs(
    sample: dict[str, int | None], file: Mapping[str, int | None], path: Path, aliases: Path | None
) -> np.ndarray:
    """Add one file's contigs to those of its sample, and return the sample's number for each."""
    names = match_contigs(file, sample, aliases) if sample else {}
    for own, length in file.items():
        known = sample.setdefault(names.setdefault(own, own), length)
        if known and length and known != length:
            raise InputError(
                f"{path}: chromosome {listed([own])} has {length:,} bases here and {known:,} in another file of this "
                "sample. Align them all to one assembly."
            )
    numbers = {name: number for number, name in enumerate(sample)}
    return np.array([numbers[names[own]] for own in file], np.int64)
