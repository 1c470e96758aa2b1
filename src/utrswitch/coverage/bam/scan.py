"""One pass over a sample's alignments, on several threads and in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np

from utrswitch.coverage.bam import records
from utrswitch.coverage.bam.fields import RECENT_BITS
from utrswitch.coverage.bam.header import read_bam_header
from utrswitch.coverage.bam.molecules import LABEL_COLUMNS, Molecules, TooManyBarcodes
from utrswitch.coverage.ends import CELL_BITS, tally
from utrswitch.coverage.file_kind import FileKind, naming_damage, number_contigs
from utrswitch.coverage.junctions import JunctionCounts
from utrswitch.coverage.sample_file import Header, Tables, end_tables
from utrswitch.coverage.sorter import Sorter
from utrswitch.errors import InputError
from utrswitch.files.bgzf import Chunk, Damaged, inflate, read_chunks
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.threads import map_ahead

Progress = Callable[[int], None]

_FATES = {
    "unmapped": records.UNMAPPED,
    "secondary": records.SECONDARY,
    "supplementary": records.SUPPLEMENTARY,
    "failed": records.FAILED,
    "multimapped": records.MULTIMAPPED,
    "duplicates_dropped": records.DUPLICATE,
    "mates_unused": records.UNUSED_MATE,
    "no_barcode": records.NO_BARCODE,
}
_CHUNKS_AHEAD = 32  # still compressed; enough to keep the other threads busy while one writes to the scratch file
MIN_TO_JUDGE = 100  # reads, before anything is concluded about mates or names


@dataclass(frozen=True)
class _Reading:
    """What only a whole pass can show. If the first guess proves wrong, the sample is read once more."""

    skipped_mate: int = 0  # the flag of the mate that is mostly missing; the other is then taken as a single read
    named_umis: bool = True
    corrected_only: bool = False  # from the first record on, and not only once a corrected barcode is seen


@contextmanager
def scan_alignments(
    files: Sequence[tuple[Path, FileKind]],
    settings: CoverageSettings,
    scratch: Path,
    pool: Executor,
    workers: int,
    progress: Progress,
) -> Iterator[tuple[Tables, Header]]:
    """Yield the tables of the per-sample file, and what is known about it."""
    reading = _Reading()
    with ExitStack() as stack:
        for last_pass in False, True:
            spills = [stack.enter_context(TemporaryFile(dir=scratch)) for _ in range(3)]
            scan = _Scan(settings, reading, spills, pool, workers)
            for path, kind in files:
                scan.add_file(path, kind, (lambda _: progress(0)) if last_pass else progress)
            if last_pass or not (better := _better_reading(scan.tallies)):
                break
            reading = better
        header = _describe(scan, files[0][0])
        yield scan.tables(header.read_length), header


class _Scan:
    def __init__(
        self, settings: CoverageSettings, reading: _Reading, spills: Sequence[BinaryIO], pool: Executor, workers: int
    ) -> None:
        self.contigs: dict[str, int | None] = {}
        self.tallies = np.zeros(records.TALLIES, np.int64)
        self._settings, self._reading, self._pool = settings, reading, pool
        self._workers, self._ahead = workers, 2 * workers + 1
        self._ends = Sorter(spills[0], np.add, np.int64)
        self.molecules = Molecules(*spills[1:])
        self.junctions = JunctionCounts()
        self._has_corrected = reading.corrected_only

    def add_file(self, path: Path, kind: FileKind, progress: Progress) -> None:
        with naming_damage(path):
            if kind is FileKind.BAM:
                with path.open("rb") as stream:
                    self._add_stream(path, stream, progress)
            else:
                from utrswitch.coverage.bam.cram import as_bam  # imports pysam, which a BAM does not need

                with as_bam(path, kind, self._settings, self._workers) as stream:
                    self._add_stream(path, stream, lambda _: progress(0))
                progress(path.stat().st_size)

    def tables(self, read_length: float) -> Tables:
        yield from self.molecules.tables(self._ends, self._pool, self._ahead)
        yield from end_tables(self._ends.batches(self._pool, self._ahead), self.junctions, read_length)

    def _add_stream(self, path: Path, stream: BinaryIO, progress: Progress) -> None:
        chunks = _reported(read_chunks(stream), progress)
        header, first_records = read_bam_header(chunks)
        numbers = number_contigs(self.contigs, list(self.contigs), header.contigs, path, self._settings.chrom_aliases)
        rules = self._rules(header.lowest_unique_mapq)
        rest: Future[bytes] = Future()
        rest.set_result(first_records)

        def linked() -> Iterator[tuple[Chunk, Future[bytes], Future[bytes]]]:
            nonlocal rest
            for chunk in chain([[]], chunks):
                before, rest = rest, Future()
                yield chunk, before, rest

        def parse(link: tuple[Chunk, Future[bytes], Future[bytes]]) -> tuple[np.ndarray, np.ndarray]:
            return self._parse(*_whole_records(*link), numbers, rules)

        try:
            for tallies, junctions in map_ahead(self._pool, parse, linked(), _CHUNKS_AHEAD):
                self.tallies += tallies
                self.junctions.add(junctions)
        except TooManyBarcodes:
            raise InputError(
                f"{path}: it has more than the limit of {1 << CELL_BITS:,} cell barcodes. "
                "Give alignments whose barcodes are corrected, in the CB tag."
            ) from None
        if rest.result():
            raise Damaged("it ends inside a record")

    def _rules(self, lowest_unique_mapq: int) -> np.ndarray:
        rules = {
            records.LOWEST_MAPQ: lowest_unique_mapq,
            records.KEEP_MULTIMAPPED: self._settings.keep_multimapped,
            records.DROP_DUPLICATES: self._settings.drop_duplicates,
            records.USE_UMIS: not self._settings.ignore_umis,
            records.USE_NAMES: self._reading.named_umis,
            records.SKIPPED_MATE: self._reading.skipped_mate,
            records.NEED_CORRECTED: False,
        }
        return np.array([rules[place] for place in range(len(rules))], np.int64)

    def _parse(
        self, data: np.ndarray, count: int, numbers: np.ndarray, rules: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The tallies and the junctions of a chunk."""
        rules, tallies = rules.copy(), np.zeros(records.TALLIES, np.int64)
        rules[records.NEED_CORRECTED] = self._has_corrected
        keys, labels = np.empty(records.KEYS_PER_RECORD * count, np.int64), np.empty((count, LABEL_COLUMNS), np.int64)
        junctions, recent = np.empty((len(data) // 4, 3), np.int64), np.zeros(1 << RECENT_BITS, np.int64)
        filled, labelled, spliced = records.scan_records(
            data, count, numbers, rules, tallies, keys, labels, junctions, recent
        )
        if filled < 0:
            raise Damaged("the fields of an alignment record do not fit together")
        if tallies[records.CORRECTED] and not rules[records.NEED_CORRECTED]:
            self._has_corrected = True
            return self._parse(data, count, numbers, rules)
        self._ends.add(tally(keys[:filled]))
        if labelled:
            self.molecules.add(data, labels[:labelled], keys[:filled], tallies[records.NAMED_UMIS :])
        return tallies, junctions[:spliced].copy()


def _whole_records(chunk: Chunk, before: Future[bytes], after: Future[bytes]) -> tuple[np.ndarray, int]:
    """Inflate a chunk. A record may span chunks, so each hands its unfinished end to the next."""
    try:
        inflated = inflate(chunk)
        data = np.frombuffer(b"".join([before.result(), *inflated]), np.uint8)
        count, end = records.whole_records(data)
        if count < 0:
            raise Damaged(f"an alignment record has an impossible size, or one over {records.MAX_RECORD >> 20} MB")
    except BaseException as error:
        after.set_exception(error)
        raise
    after.set_result(data[end:].tobytes())
    return data, count


def _reported(chunks: Iterator[Chunk], progress: Progress) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        progress(sum(map(len, chunk)))


def _better_reading(tallies: np.ndarray) -> _Reading | None:
    first, second = tallies[records.FIRST_MATES], tallies[records.SECOND_MATES]
    one_sided = 2 * min(first, second) < max(first, second) and max(first, second) >= MIN_TO_JUDGE
    named = tallies[records.NAMED_UMIS :]
    # Bases that a fifth of all names share are a sample's index, and collapsing on them would leave one read a site.
    is_index = named.sum() >= MIN_TO_JUDGE and named.max() > 0.2 * named.sum()
    skipped_mate = (records.SECOND if first > second else records.FIRST) if one_sided else 0
    has_corrected = bool(tallies[records.CORRECTED])
    let_through = has_corrected and tallies[records.UNCORRECTED] > tallies[records.NO_BARCODE]
    return _Reading(skipped_mate, not is_index, has_corrected) if one_sided or is_index or let_through else None


def _describe(scan: _Scan, path: Path) -> Header:
    tallies = scan.tallies
    kept, total = int(tallies[records.KEPT]), int(tallies[: records.KEPT + 1].sum())
    dropped = {name: int(tallies[place]) for name, place in _FATES.items()}
    if not kept:
        reasons = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in dropped.items() if count)
        advice = "Give --keep-multimapped to count those." if dropped["multimapped"] else "Give aligned reads."
        raise InputError(f"{path}: none of its {total:,} records can be counted ({reasons or 'it is empty'}). {advice}")
    mates = int(tallies[records.FIRST_MATES] + tallies[records.SECOND_MATES])
    pairs, singles = mates // 2, kept - mates
    with_umi = int(tallies[records.WITH_UMI])
    qc: dict[str, Any] = {
        "records": total,
        "records_kept": kept,
        "fragments": pairs + singles,
        "single_reads": singles,
        **dropped,
        "duplicates_marked": int(tallies[records.MARKED]),
        "reads_with_tail": int(tallies[records.TAILED]),
        "reads_with_umi": with_umi,
        "reads_oriented": int(tallies[records.ORIENTED]),
        "barcodes": scan.molecules.barcodes,
    }
    paired = pairs > singles
    read_length = _median(tallies[records.READ_LENGTHS : records.FRAGMENT_LENGTHS])
    fragments = tallies[records.FRAGMENT_LENGTHS : records.NAMED_UMIS]
    fragment_length = _median(fragments) if paired and fragments.any() else None
    junctions, cells = bool(scan.junctions), scan.molecules.barcodes > 0
    return Header(
        scan.contigs, read_length, paired, fragment_length, with_umi > 0, qc=qc, junctions=junctions, cells=cells
    )


def _median(histogram: np.ndarray) -> float:
    return float(np.searchsorted(np.cumsum(histogram), histogram.sum() / 2))
