"""Reads all the samples of a run in the background, and uses again what an earlier run finished."""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from utrswitch.coverage.file_kind import file_kind
from utrswitch.design.plan import Plan, Sample
from utrswitch.design.sheet import is_remote
from utrswitch.errors import InputError
from utrswitch.results.folder import ResultsFolder, link
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.steps.coverage import extract_coverage, is_current
from utrswitch.steps.progress import Progress

THREADS_PER_SAMPLE = 4  # beyond this, another sample at once gains more than another thread


@dataclass(frozen=True)
class Extracted:
    sample: Sample
    path: Path
    reused: bool


def sample_files(plan: Plan) -> list[Path]:
    """All the samples' files, after the checks that cost next to nothing."""
    locations = [location for sample in _with_reads(plan) for location in sample.files]
    if remote := next(filter(is_remote, locations), None):
        raise InputError(
            f"{remote}: `utrswitch run` reads local files only. Copy it here, or use the Nextflow pipeline."
        )
    for sample in _with_reads(plan):
        for location in sample.files:
            file_kind(Path(location), bool(sample.strands))  # refuses a missing or truncated file before any is read
    return list(map(Path, locations))


@contextmanager
def extracting(plan: Plan, folder: ResultsFolder, settings: CoverageSettings) -> Iterator[list[Future[Extracted]]]:
    """Stage each sample's file under coverage/. Leaving the block stops what is still under way."""
    samples = _with_reads(plan)
    at_once = max(1, min(len(samples), settings.workers, max(2, settings.workers // THREADS_PER_SAMPLE)))
    each = replace(settings, threads=math.ceil(settings.workers / at_once))
    sizes = {sample.name: sum(Path(file).stat().st_size for file in sample.files) for sample in samples}
    stopped = threading.Event()

    def advance(amount: int) -> None:
        if stopped.is_set():
            raise CancelledError
        progress(amount)

    with Progress("Reading samples", sum(sizes.values())) as progress, ThreadPoolExecutor(at_once) as pool:
        try:
            largest_first = sorted(samples, key=lambda sample: -sizes[sample.name])
            yield [pool.submit(_extract, sample, folder, each, advance) for sample in largest_first]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def _with_reads(plan: Plan) -> list[Sample]:
    return [] if plan.assay == "counts" else [sample for sample in plan.samples if sample.files]


def _extract(
    sample: Sample, folder: ResultsFolder, settings: CoverageSettings, progress: Callable[[int], None]
) -> Extracted:
    name, files = f"{sample.file_name}.parquet", list(map(Path, sample.files))
    earlier = (folder.path / "coverage" / name, folder.samples / name)
    current = next((path for path in earlier if is_current(path, files, settings, sample.strands)), None)
    if current:
        progress(sum(path.stat().st_size for path in files))
    else:
        extract_coverage(files, folder.samples / name, settings, progress, sample.strands)
    link(current or folder.samples / name, folder.staging / "coverage" / name)
    return Extracted(sample, folder.staging / "coverage" / name, reused=current is not None)
