"""A results folder whose contents change all together, and which never loses a file that a run did not write.

A run builds its results in a hidden staging folder. Publishing then takes the old results away before the first new
file arrives, and `run.json` leaves first and arrives last. A hidden record says which files are ours. The Nextflow
pipeline asks for the same list of moves, and makes them itself, since only it may be able to reach the folder.
"""

import errno
import fcntl
import itertools
import logging
import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from utrswitch.errors import InputError, listed
from utrswitch.files.writing import read_json, replacing, write_json
from utrswitch.results.run_file import RUN_FILE

FORMAT_VERSION = 1
SET_ASIDE = "set_aside"

# The steps also write these when run alone, so they can be out of date without being in the record.
_STEPS = "cells changepoint compare enrich export gather libraries mbeta mdfdr motifs regions report sites"
_SHARED = (
    "run.json plan.json regions.tsv libraries.json sites.tsv usage.tsv normalised_counts.tsv known_sites.tsv "
    "report.html report.pdf report.ipynb explore.ipynb report_files/*.png qc/samples.tsv multiqc/*_mqc.json "
    "comparison/genes.tsv comparison/overlap.tsv comparison/lists.tsv apaeval/utrswitch.* comparison/enrichment.tsv "
    "comparison/last_exon/*.tsv comparison/intronic/*.tsv usage_sites.parquet further_usage.tsv qtl/phenotype* "
    "qtl/covariates.tsv qtl/notes/phenotypes.json cells.h5ad cells/matrix/*.gz cells/scores.tsv"
)
_OF_A_CONTRAST = (
    "tests.parquet switches.tsv genes.tsv sample_usage.tsv segments.tsv mbeta.tsv site_shares.tsv enrichment.tsv "
    "mbeta_enrichment.tsv motifs.tsv motif_enrichment.tsv sites.bed site_intervals.bed segments.bed segments.fa "
    "last_exon_enrichment.tsv intronic_enrichment.tsv"
)

Move = tuple[Path, Path | None]  # a file and its new place, or None to remove it
Versions = dict[str, list[list[int]]]  # by name: the size, time and checksum of each version that may be there

log = logging.getLogger(__name__)


class ResultsFolder:
    def __init__(self, path: Path, inputs: Iterable[Path], staging: Path | None = None) -> None:
        self.path = path
        self.hidden = path / ".utrswitch"
        self.staging = staging or self.hidden / "staging"
        self.samples = self.hidden / "samples"  # per-sample files, which outlive an interrupted run
        self._record = self.hidden / "files.json"
        self._inputs = {file.resolve() for file in inputs}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other runs out, and leave no unfinished file behind."""
        made = [folder for folder in (self.hidden, self.path) if not folder.exists()]
        self.hidden.mkdir(parents=True, exist_ok=True)
        with (self.hidden / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:  # some cluster file systems have no locks
                if error.errno in (errno.EAGAIN, errno.EACCES):
                    raise InputError(f"{self.path}: another run is writing here. Wait, or change --outdir.") from None
            self._tidy()
            try:
                yield
            finally:
                self._tidy()
                with suppress(OSError):
                    if made and not self._record.exists() and not self.samples.exists():
                        shutil.rmtree(self.hidden)
                        if self.path in made:
                            self.path.rmdir()

    def _tidy(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        with suppress(OSError):
            for scratch in self.samples.glob(".*"):
                scratch.unlink()
            self.samples.rmdir()

    def check_room(self, contrasts: Collection[str]) -> None:
        """Refuse now, before costly work, a folder in which someone else's files have the names of results."""
        if not self._read_record()[0]:
            self._refuse([name for name in self._result_names(contrasts) if not self.is_input(name)])

    def is_input(self, name: str) -> bool:
        return (self.path / name).resolve() in self._inputs

    def publish(self, contrasts: Collection[str]) -> None:
        """Replace the earlier results with the staged ones."""
        self._carry_out(self.moves(contrasts))
        shutil.rmtree(self.samples, ignore_errors=True)

    def add(self) -> None:
        """Publish further staged files of the same run."""
        self._carry_out(self.moves(None))

    def moves(self, contrasts: Collection[str] | None) -> list[Move]:
        """What publishing takes, in order. Without `contrasts`, the earlier results are of the same run, and stay."""
        known, earlier = self._read_record()
        new = {_name(path, self.staging): _version(path) for path in self.staging.rglob("*") if path.is_file()}
        old = set() if contrasts is None else {*known, *self._result_names([*contrasts, *earlier])}
        keeps_coverage = any(self.is_input(name) for name in old if name.startswith("coverage/"))
        old -= {name for name in old if self.is_input(name) or (keeps_coverage and name.startswith("coverage/"))}
        there = {name for name in {*new, *old} if os.path.lexists(self.path / name)}
        staying = {name for name in there.intersection(new) if self._is_staged_copy(name, new[name])}
        going = sorted(there - staying, key=lambda name: (name != RUN_FILE, name))
        strange = {name for name in there if not _is_one_of(self.path / name, known.get(name, []))}
        self._refuse([name for name in going if self.is_input(name) or (name in strange and not known)])
        self._refuse([str(up) for name in new for up in Path(name).parents if (self.path / up).is_file()])
        aside = next(path for n in itertools.count(1) if not (path := self.path / SET_ASIDE / str(n)).exists())
        if moved := sorted(strange - staying):
            log.warning("Moving to %s, since no earlier run left them as they were: %s.", aside, listed(moved))
        ours = {name: [new[name]] for name in new.keys() - (staying & strange)}
        during = known | {name: [*known.get(name, []), *ours[name]] for name in ours}
        after = {name: known[name] for name in known.keys() - old} | ours
        arriving = sorted(new.keys() - staying, key=lambda name: (name == RUN_FILE, name))
        return [
            self._stage_record("during.json", during, [*(contrasts or ()), *earlier]),
            *((self.path / name, aside / name if name in strange else None) for name in going),
            *((self.staging / name, self.path / name) for name in arriving),
            self._stage_record("after.json", after, earlier if contrasts is None else list(contrasts)),
        ]

    def _carry_out(self, moves: list[Move]) -> None:
        for folder in {target.parent for _, target in moves if target}:  # what needs room comes before the first loss
            folder.mkdir(parents=True, exist_ok=True)
            if folder.stat().st_dev != self.staging.stat().st_dev:
                raise InputError(f"{folder}: this is on another disk. Choose another --outdir.")
        for source, target in moves:
            source.replace(target) if target else source.unlink()
        for folder in sorted(
            {source.parent for source, _ in moves if self.staging not in source.parents}, reverse=True
        ):
            with suppress(OSError):
                folder.rmdir()

    def _read_record(self) -> tuple[Versions, list[str]]:
        if self._record.exists():
            record = read_json(self._record, FORMAT_VERSION)
            return record["files"], record["contrasts"]
        older = self.path / "pipeline_info/published.json"  # from Nextflow in 0.1.0, with no checksums
        names = [_name(older, self.path), *read_json(older, 1)["files"]] if older.exists() else []
        return {name: [] for name in names}, []

    def _stage_record(self, name: str, files: Versions, contrasts: list[str]) -> Move:
        record = {"files": dict(sorted(files.items())), "contrasts": contrasts}
        write_json(self.staging / ".utrswitch" / name, record, FORMAT_VERSION)
        return self.staging / ".utrswitch" / name, self._record

    def _refuse(self, names: list[str]) -> None:
        if names:
            raise InputError(
                f"{self.path}: the results would take the place of {listed(sorted(set(names)))}. "
                "Move those files, or choose another --outdir."
            )

    def _result_names(self, contrasts: Collection[str]) -> set[str]:
        patterns = [*_SHARED.split(), *(f"notes/{step}.json" for step in _STEPS.split())]
        patterns += [f"{contrast}/{name}" for contrast in contrasts for name in _OF_A_CONTRAST.split()]
        return {_name(path, self.path) for pattern in patterns for path in self.path.glob(pattern)}

    def _is_staged_copy(self, name: str, version: list[int]) -> bool:
        """A per-sample file that is used again stays where it is."""
        path = self.path / name
        may_stay = name.startswith("coverage/") and (self.is_input(name) or not path.is_symlink())
        return may_stay and path.is_file() and _is_one_of(path, [version])


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _is_one_of(path: Path, versions: list[list[int]]) -> bool:
    """Copying a folder changes its files' times, so the checksum has the last word. A dead link holds nothing."""
    if not versions or not path.is_file():
        return bool(versions) and not path.exists()
    same_time = [path.stat().st_size, path.stat().st_mtime_ns] in [version[:2] for version in versions]
    return same_time or _version(path)[::2] in [version[::2] for version in versions]


def _version(path: Path) -> list[int]:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return [path.stat().st_size, path.stat().st_mtime_ns, checksum]


def link(source: Path, target: Path) -> None:
    """Give a file a second name, or copy it where the file system cannot."""
    with replacing(target) as scratch:
        try:
            scratch.hardlink_to(source.resolve())
        except OSError:
            shutil.copy2(source, scratch)
