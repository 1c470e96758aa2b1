"""A genome's sequence, from a FASTA file that may be compressed, unindexed or in a read-only folder."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import pysam

from utrswitch.errors import InputError, listed
from utrswitch.files.bgzf import is_bgzf
from utrswitch.files.text import GZIP_MAGIC, check_readable, open_bytes
from utrswitch.reference.contigs import match_contigs, require_contigs

_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_PLAIN = bytes(dict(zip(b"ACGTUacgtu", b"ACGTTACGTT", strict=True)).get(letter, ord("N")) for letter in range(256))


def reverse_complement(sequence: bytes) -> bytes:
    return sequence.translate(_COMPLEMENT)[::-1]


class Placed(Protocol):
    """A region, or a row of a table that describes one."""

    @property
    def chrom(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def gene_name(self) -> str: ...


class Genome:
    """Safe to share between threads. Nothing is written beside the user's file."""

    def __init__(self, fasta: Path, aliases: Path | None = None) -> None:
        self.path, self._aliases = fasta, aliases
        check_readable(fasta)
        status = fasta.stat()
        self._staged = _staged(fasta.absolute(), status.st_mtime_ns, status.st_size)
        self.indexed_path = self._staged.path  # the same sequence with its index beside it, for htslib
        self.lengths = self._staged.lengths
        self._names: dict[str, str | None] = {}

    def has_contig(self, chrom: str) -> bool:
        return self._name(chrom) is not None

    def fetch(self, chrom: str, start: int, end: int, strand: str = "+") -> bytes:
        """The bases as A, C, G, T or N, read along the strand. Whatever the file does not hold is N."""
        name, start, end = self._name(chrom), int(start), int(end)
        low, high = max(start, 0), min(end, self.lengths[name] if name else 0)
        if low >= high:
            return b"N" * (end - start)
        try:
            with self._staged.lock:
                text = self._staged.file.fetch(name, low, high)
        except (OSError, ValueError):
            text = ""
        if len(text) != high - low:
            raise InputError(
                f"{self.path}: {name} is shorter than its index says. Copy the file again, or remove the .fai."
            )
        sequence = b"N" * (low - start) + text.encode("ascii", "replace").translate(_PLAIN) + b"N" * (end - high)
        return reverse_complement(sequence) if strand == "-" else sequence

    def check_covers(self, regions: Iterable[Placed]) -> list[str]:
        """Refuse a genome that is not the regions', and return warnings about the regions that it lacks."""
        regions = list(regions)
        names = require_contigs((region.chrom for region in regions), self.lengths, self._aliases, self.path)
        self._names.update({region.chrom: names.get(region.chrom) for region in regions})
        for region in regions:
            if region.chrom in names and region.start >= self.lengths[names[region.chrom]]:
                raise InputError(
                    f"{self.path}: {names[region.chrom]} has {self.lengths[names[region.chrom]]:,} bases, but the "
                    f"annotation has {region.gene_name} at {region.chrom}:{region.start + 1:,}. Use one assembly, and "
                    "a FASTA that covers the regions."
                )
        absent = [region.chrom for region in regions if region.chrom not in names]
        if not absent:
            return []
        return [
            f"The genome lacks {listed(dict.fromkeys(absent))}, so {len(absent):,} of {len(regions):,} regions have no "
            "sequence for GC, poly(A) signals or motifs."
        ]

    def _name(self, chrom: str) -> str | None:
        if chrom not in self._names:
            self._names[chrom] = match_contigs([chrom], self.lengths, self._aliases).get(chrom)
        return self._names[chrom]


class _Staged:
    def __init__(self, fasta: Path) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="utrswitch-genome-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self.path = scratch / "genome.fa"
        self.file = _open(fasta, self.path)
        self.lengths: dict[str, int] = dict(zip(self.file.references, self.file.lengths, strict=True))
        self.lock = threading.Lock()


@lru_cache(maxsize=1)
def _staged(fasta: Path, modified: int, size: int) -> _Staged:
    """The steps of a run share one copy, so a genome is unpacked and indexed once."""
    return _Staged(fasta)


def _open(fasta: Path, staged: Path) -> pysam.FastaFile:
    """Stage the file in a scratch folder, where htslib may write the indexes that are missing or out of date."""
    with open_bytes(fasta) as content:
        start = content.read(1024)
        if not start.lstrip().startswith(b">"):
            raise InputError(f"{fasta}: this is not a FASTA file, whose first line starts with '>'.")
        if fasta.is_file() and _is_seekable(fasta):
            _link(fasta, staged)
        else:
            with staged.open("wb") as copy:
                copy.write(start)
                shutil.copyfileobj(content, copy, 2**20)
    verbosity = pysam.set_verbosity(0)
    try:
        return pysam.FastaFile(str(staged))
    except (OSError, ValueError):
        raise InputError(
            f"{fasta}: this FASTA file cannot be indexed. It is cut short, or a sequence's lines differ in length."
        ) from None
    finally:
        pysam.set_verbosity(verbosity)


def _is_seekable(fasta: Path) -> bool:
    """Plain text is, and so is bgzip, which names itself in the gzip header."""
    with fasta.open("rb") as raw:
        header = raw.read(16)
    return not header.startswith(GZIP_MAGIC) or is_bgzf(header)


def _link(fasta: Path, staged: Path) -> None:
    staged.symlink_to(fasta.resolve())
    for suffix in (".fai", ".gzi"):
        index = fasta.with_name(fasta.name + suffix)
        if index.is_file() and index.stat().st_mtime >= fasta.stat().st_mtime:
            shutil.copyfile(index, staged.with_name(staged.name + suffix))
