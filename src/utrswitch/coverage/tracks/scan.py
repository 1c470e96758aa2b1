"""Adds up a sample's coverage tracks into one series of steps a strand, and finds what a read is worth in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from utrswitch.coverage.ends import MAX_CONTIGS, POSITION_SHIFT, Batch, Batches, pack, unpack
from utrswitch.coverage.file_kind import FileKind, naming_damage, number_contigs
from utrswitch.coverage.sample_file import Header, Tables
from utrswitch.coverage.sorter import Sorter, in_order
from utrswitch.coverage.tracks.bedgraph import Runs, read_bedgraph
from utrswitch.coverage.tracks.bigwig import bigwig_contigs, read_bigwig
from utrswitch.coverage.tracks.scale import MIN_STEPS, OneRead, one_read
from utrswitch.errors import InputError
from utrswitch.files.bgzf import Damaged
from utrswitch.settings.coverage import CoverageSettings

SCALED_STEPS = 2_000_000  # a read's worth is estimated from the first so many
AHEAD = 4
SMALLEST, LARGEST = 1e-30, 1e30  # values are stored as float32

Files = Sequence[tuple[Path, FileKind]]


@contextmanager
def scan_tracks(
    files: Mapping[str, Files],
    settings: CoverageSettings,
    scratch: Path,
    pool: Executor,
    progress: Callable[[int], None],
) -> Iterator[tuple[Tables, Header]]:
    """Yield the tables of the per-sample file, and what is known about the sample. `files` are by table."""
    with ExitStack() as stack:
        reader = _TrackReader(settings.chrom_aliases, pool, progress)
        steps = {
            table: reader.steps(own, Sorter(stack.enter_context(TemporaryFile(dir=scratch)), np.add, np.complex128))
            for table, own in files.items()
        }

        def levels(table: str) -> Batches:
            return _levels(steps[table](), [path for path, _ in files[table]], list(reader.contigs))

        heights, read = _scales({table: _first_steps(levels(table)) for table in files}, next(iter(files.values())))
        qc: dict[str, Any] = {"fragments": 0, "read_height": read.height}

        def tables() -> Tables:
            areas: dict[str, list[float]] = {table: [] for table in files}
            for table in files:
                yield table, _scaled(levels(table), read.height / heights[table], areas[table])
            area = sum(map(sum, areas.values()))
            qc["fragments"] = round(area / (read.height * read.length))  # the header is written last
            if "minus" in areas:
                qc["minus_share"] = round(sum(areas["minus"]) / area, 4)

        form = replace(read.form, by_strand=len(files) > 1)
        yield tables(), Header(reader.contigs, read.length, read_area=read.height * read.length, qc=qc, form=form)


class _TrackReader:
    """Each run gives a step up and a step down. The imaginary part of a step counts the runs that cover a base."""

    def __init__(self, aliases: Path | None, pool: Executor, progress: Callable[[int], None]) -> None:
        self.contigs: dict[str, int | None] = {}
        self._aliases, self._pool, self._progress = aliases, pool, progress

    def steps(self, files: Files, sorter: Sorter) -> Callable[[], Batches]:
        """Something that gives the summed steps in order, as often as it is called."""
        sources = [self._file_steps(path, kind) for path, kind in files]
        if [kind for _, kind in files] == [FileKind.BIGWIG]:  # it is in order already, and needs no scratch file
            return lambda: _joined(sources[0](), files[0][0])
        for source in sources:
            for batch in source():
                sorter.add(batch)
        return lambda: sorter.batches(self._pool, AHEAD)

    def _file_steps(self, path: Path, kind: FileKind) -> Callable[[], Iterator[Batch]]:
        numbers, unread = np.empty(0, np.int64), path.stat().st_size
        if kind is FileKind.BIGWIG:
            with naming_damage(path):
                numbers = self._numbers(bigwig_contigs(path), list(self.contigs), path)

        def steps() -> Iterator[Batch]:
            nonlocal numbers, unread
            signs: set[int] = set()
            earlier = list(self.contigs)
            with naming_damage(path):
                for runs in (
                    read_bigwig(path, numbers, self._progress)
                    if kind is FileKind.BIGWIG
                    else read_bedgraph(path, self._pool, AHEAD, self._progress)
                ):
                    if runs.contigs:
                        numbers = self._numbers(runs.contigs, earlier, path)
                    yield _steps(runs, numbers, signs, path)
            self._progress(unread)
            unread = 0

        return steps

    def _numbers(self, own: Mapping[str, int | None], earlier: Sequence[str], path: Path) -> np.ndarray:
        numbers = number_contigs(self.contigs, earlier, own, path, self._aliases)
        if len(self.contigs) > MAX_CONTIGS:
            raise InputError(f"{path}: it has more than the limit of {MAX_CONTIGS:,} chromosomes.")
        return numbers


def _steps(runs: Runs, numbers: np.ndarray, signs: set[int], path: Path) -> Batch:
    """A minus strand's track is often negative, so signs are dropped. `signs` gathers those of the file."""
    covered = np.flatnonzero((np.abs(runs.value) >= SMALLEST) & (runs.end > runs.start))  # NaN means no data
    contig, start, end, value = (column[covered] for column in runs[1:])
    signs.update(sign for sign in (-1, 1) if (sign * value > 0).any())
    value = np.abs(value, dtype=float)
    if len(signs) > 1 or (value > LARGEST).any():
        what = "both positive and negative values" if len(signs) > 1 else f"values above {LARGEST:g}"
        raise InputError(
            f"{path}: it has {what}, so it is not read coverage. Give a track with no log or ratio, and each strand "
            "in a file of its own."
        )
    keys = np.column_stack([pack(numbers[contig], start), pack(numbers[contig], end)]).ravel()
    keys, steps = in_order(keys, np.outer(value + 1j, [1, -1]).ravel(), np.add, "stable")
    return keys[steps != 0], steps[steps != 0]  # a track with a line for every base mostly stays level


def _joined(batches: Batches, path: Path) -> Batches:
    """Batches that follow one another, and may share a key where they meet."""
    held: Batch = np.empty(0, np.int64), np.empty(0, complex)
    for keys, steps in batches:
        if not len(keys):
            continue
        if len(held[0]) and keys[0] <= held[0][-1]:
            with naming_damage(path):
                if keys[0] < held[0][-1]:
                    raise Damaged("its intervals overlap or are out of order")
            steps[0] += held[1][-1]
            held = held[0][:-1], held[1][:-1]
        if len(held[0]):
            yield held
        held = keys, steps
    if len(held[0]):
        yield held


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


def _first_steps(levels: Batches) -> Batch:
    taken, rows = [(np.empty(0, np.int64), np.empty(0, np.float32))], 0
    for batch in levels:
        taken.append(batch)
        if (rows := rows + len(batch[0])) >= SCALED_STEPS:
            break
    keys, values = (np.concatenate(column)[:SCALED_STEPS] for column in zip(*taken, strict=True))
    return keys >> POSITION_SHIFT, values


def _scales(first_steps: Mapping[str, Batch], files: Files) -> tuple[dict[str, float], OneRead]:
    """The height of a read in each table, and a read of the fullest. Strands are often normalised one by one."""
    fullest = max(first_steps, key=lambda table: len(first_steps[table][0]))
    if not len(first_steps[fullest][0]):
        raise InputError(f"{files[0][0]}: this track has no coverage. Make it again from aligned reads.")
    read = one_read(*first_steps[fullest])
    heights = dict.fromkeys(first_steps, read.height)
    for table, steps in first_steps.items():
        if table != fullest and len(steps[0]) >= MIN_STEPS:
            heights[table] = one_read(*steps).height
    return heights, read


def _scaled(levels: Batches, factor: float, areas: list[float]) -> Batches:
    place, level = 0, 0.0
    for keys, values in levels:
        if len(keys):
            places, values = keys >> POSITION_SHIFT, values * np.float32(factor)
            areas.append(float((np.append(level, values[:-1]) * np.diff(places, prepend=place)).sum()))
            place, level = places[-1], float(values[-1])
            yield keys, values
