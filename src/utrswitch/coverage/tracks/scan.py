"""Adds up a sample's coverage tracks into one series of steps, and finds what a read is worth in it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from utrswitch.coverage.ends import MAX_CONTIGS, POSITION_SHIFT, Batches, pack, unpack
from utrswitch.coverage.file_kind import FileKind, naming_damage, number_contigs
from utrswitch.coverage.sample_file import Header, Tables
from utrswitch.coverage.sorter import Sorter
from utrswitch.coverage.tracks.bedgraph import Runs, read_bedgraph
from utrswitch.coverage.tracks.bigwig import read_bigwig
from utrswitch.coverage.tracks.scale import one_read
from utrswitch.errors import InputError
from utrswitch.settings.coverage import CoverageSettings

SCALED_STEPS = 2_000_000  # a read's worth is estimated from the first so many
AHEAD = 4
SMALLEST, LARGEST = 1e-30, 1e30  # values are stored as float32


@contextmanager
def scan_tracks(
    files: Sequence[tuple[Path, FileKind]],
    settings: CoverageSettings,
    scratch: Path,
    pool: Executor,
    progress: Callable[[int], None],
) -> Iterator[tuple[Tables, Header]]:
    """Yield the places where the value changes, each with its new value, and what is known about the sample."""
    with TemporaryFile(dir=scratch) as spill:
        # Each run adds a step up and a step down. The imaginary part counts the runs that cover a base.
        steps = Sorter(spill, np.add, np.complex128)
        contigs: dict[str, int | None] = {}
        area = 0.0
        for path, kind in files:
            pieces = (
                read_bigwig(path, progress) if kind is FileKind.BIGWIG else read_bedgraph(path, pool, AHEAD, progress)
            )
            with naming_damage(path):
                area += _add_track(steps, pieces, contigs, path, settings.chrom_aliases)

        def levels() -> Batches:
            return _levels(steps.batches(pool, AHEAD), [path for path, _ in files], list(contigs))

        height, length = _scale(levels())
        qc = {"fragments": round(area / (height * length)), "read_height": height}
        yield [("track", levels())], Header(contigs, length, read_area=height * length, qc=qc)


def _add_track(
    steps: Sorter, pieces: Iterator[Runs], contigs: dict[str, int | None], path: Path, aliases: Path | None
) -> float:
    """Returns the track's area. A minus strand's track is often negative, so signs are dropped."""
    area, numbers, earlier = 0.0, np.empty(0, np.int64), list(contigs)
    signs: set[int] = set()
    for runs in pieces:
        if runs.contigs:
            numbers = number_contigs(contigs, earlier, runs.contigs, path, aliases)
        if len(contigs) > MAX_CONTIGS:
            raise InputError(f"{path}: it has more than the limit of {MAX_CONTIGS:,} chromosomes.")
        covered = np.flatnonzero((np.abs(runs.value) >= SMALLEST) & (runs.end > runs.start))  # NaN means no data
        contig, start, end, value = (column[covered] for column in runs[1:])
        signs.update(sign for sign in (-1, 1) if (sign * value > 0).any())
        value = np.abs(value, dtype=float)
        if len(signs) > 1 or (value > LARGEST).any():
            what = "both positive and negative values" if len(signs) > 1 else f"values above {LARGEST:g}"
            raise InputError(f"{path}: it has {what}, so it is not read coverage. Give a track with no log or ratio.")
        area += float((value * (end - start)).sum())
        keys = np.concatenate([pack(numbers[contig], start), pack(numbers[contig], end)])
        steps.add_unsorted(keys, np.concatenate([value + 1j, -value - 1j]))
    if not area:
        raise InputError(f"{path}: this track has no coverage. Make it again from aligned reads.")
    return area


def _levels(steps: Batches, paths: Sequence[Path], names: Sequence[str]) -> Batches:
    level, stored = 0j, np.float32(0)
    for keys, changes in steps:
        levels = np.cumsum(np.concatenate([[level], changes]))[1:]
        level = levels[-1]
        if (overlaps := levels.imag > len(paths)).any():
            contig, position, _ = unpack(keys[overlaps])
            raise InputError(
                f"{paths[0]}: intervals overlap at {names[contig[0]]}:{position[0] + 1:,}. A track has one value "
                "a base: make it with a tool such as bedtools genomecov -bg, and keep each track in its own file."
            )
        # Counting from the last uncovered base keeps rounding errors from piling up.
        gaps = np.maximum.accumulate(np.where(levels.imag == 0, np.arange(len(levels)), -1))
        values = (levels.real - np.where(gaps < 0, 0, levels.real[gaps])).astype(np.float32)
        level = complex(level.real - (levels.real[gaps[-1]] if gaps[-1] >= 0 else 0), level.imag)
        changed = np.diff(values, prepend=stored) != 0
        stored = values[-1]
        yield keys[changed], values[changed]


def _scale(levels: Batches) -> tuple[float, float]:
    taken, rows = [], 0
    for batch in levels:
        taken.append(batch)
        if (rows := rows + len(batch[0])) >= SCALED_STEPS:
            break
    keys, values = (np.concatenate(column)[:SCALED_STEPS] for column in zip(*taken, strict=True))
    return one_read(keys >> POSITION_SHIFT, values)
