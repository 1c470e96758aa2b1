"""A results folder whose contents change all together, and which never loses a file that a run did not write.

A run builds its results in a hidden staging folder. Publishing then takes the old results away before the first new
file arrives, and `run.json` leaves first and arrives last. A hidden record says which files are ours.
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
_STEPS = "changepoint compare enrich export libraries mbeta mdfdr motifs regions report sites"
_SHARED = (
    "run.json plan.json regions.tsv libraries.json sites.tsv usage.tsv normalised_counts.tsv known_sites.tsv "
    "report.html report.pdf report.ipynb explore.ipynb report_files/*.png qc/samples.tsv multiqc/*_mqc.json "
    "comparison/genes.tsv comparison/overlap.tsv comparison/lists.tsv apaeval/utrswitch.* comparison/enrichment.tsv"
)
_OF_A_CONTRAST = (
    "tests.parquet switches.tsv genes.tsv sample_usage.tsv segments.tsv mbeta.tsv site_shares.tsv enrichment.tsv "
    "mbeta_enrichment.tsv motifs.tsv motif_enrichment.tsv sites.bed site_intervals.bed segments.bed segments.fa"
)

log = logging.getLogger(__name__)


class ResultsFolder:
    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path = path
        self.hidden = path / ".utrswitch"
        self.staging = self.hidden / "staging"
        self.samples = self.hidden / "samples"  # per-sample files, which outlive an interrupted run
        self._record = self.hidden / "files.json"
        self._inputs = {file.resolve() for file in inputs}
        self._files: dict[str, list[list[int]]] = {}  # size, time and checksum of each version that may be there
        self._contrasts: list[str] = []

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keep other runs out, and leave no unfinished file behind."""
        made = [folder for folder in (self.hidden, self.path) if not folder.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        self.hidden.mkdir(exist_ok=True)
        with (self.hidden / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:  # some cluster file systems have no locks
                if error.errno in (errno.EAGAIN, errno.EACCES):
                    raise InputError(f"{self.path}: another run is writing here. Wait, or change --outdir.") from None
            self._tidy()
            if self._record.exists():
                record = read_json(self._record, FORMAT_VERSION)
                self._files, self._contrasts = record["files"], record["contrasts"]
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
        if not self._record.exists():
            self._refuse([name for name in self._result_names(contrasts) if not self.is_input(name)])

    def is_input(self, name: str) -> bool:
        return (self.path / name).resolve() in self._inputs

    def publish(self, contrasts: Collection[str]) -> None:
        """Replace the earlier results with the staged ones."""
        new = self._staged()
        old = {*self._files, *self._result_names([*contrasts, *self._contrasts])}
        keeps_coverage = any(self.is_input(name) for name in old if name.startswith("coverage/"))
        kept = {name for name in old if self.is_input(name) or (keeps_coverage and name.startswith("coverage/"))}
        self._swap(new, leaving=old - kept, contrasts=list(contrasts))
        shutil.rmtree(self.samples, ignore_errors=True)

    def add(self) -> None:
        """Publish further staged files of the same run."""
        self._swap(self._staged(), leaving=set(), contrasts=self._contrasts)

    def _swap(self, new: dict[str, list[int]], leaving: set[str], contrasts: list[str]) -> None:
        there = {name for name in {*new, *leaving} if os.path.lexists(self.path / name)}
        staying = {name for name in there.intersection(new) if self._is_staged_copy(name, new[name])}
        going = sorted(there - staying, key=lambda name: (name != RUN_FILE, name))
        strange = [name for name in going if not self._is_ours(name)]
        self._refuse([name for name in going if self.is_input(name)])
        self._refuse([] if self._record.exists() else strange)
        self._refuse([str(up) for name in new for up in Path(name).parents if (self.path / up).is_file()])
        for name in new:  # what needs room on the disk comes before the first loss
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if (self.path / name).parent.stat().st_dev != self.staging.stat().st_dev:
                raise InputError(f"{(self.path / name).parent}: this is on another disk. Choose another --outdir.")
        new = {name: version for name, version in new.items() if name not in staying or self._is_ours(name)}
        either = {name: [*self._files.get(name, []), version] for name, version in new.items()}
        self._save(self._files | either, [*contrasts, *self._contrasts])
        self._set_aside(strange, going)
        for name in sorted(set(new) - staying, key=lambda name: (name == RUN_FILE, name)):
            (self.staging / name).replace(self.path / name)
        for folder in sorted({up for name in going for up in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()
        others = {name: versions for name, versions in self._files.items() if name not in leaving}
        self._save(others | {name: [version] for name, version in new.items()}, contrasts)

    def _set_aside(self, strange: list[str], going: list[str]) -> None:
        """Remove our own files, and move those that were changed or added since."""
        aside = next(path for n in itertools.count(1) if not (path := self.path / SET_ASIDE / str(n)).exists())
        for name in strange:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
        for name in going:
            if name in strange:
                (self.path / name).replace(aside / name)
            else:
                (self.path / name).unlink()
        if strange:
            log.warning("Moved to %s, since no earlier run left them as they were: %s.", aside, listed(strange))

    def _save(self, files: dict[str, list[list[int]]], contrasts: list[str]) -> None:
        write_json(self._record, {"files": files, "contrasts": contrasts}, FORMAT_VERSION)
        self._files, self._contrasts = files, contrasts

    def _refuse(self, names: list[str]) -> None:
        if names:
            raise InputError(
                f"{self.path}: the results would take the place of {listed(sorted(set(names)))}. "
                "Move those files, or choose another --outdir."
            )

    def _result_names(self, contrasts: Collection[str]) -> set[str]:
        patterns = [*_SHARED.split(), *(f"notes/{step}.json" for step in _STEPS.split())]
        patterns += [f"{contrast}/{name}" for contrast in contrasts for name in _OF_A_CONTRAST.split()]
        return {path.relative_to(self.path).as_posix() for pattern in patterns for path in self.path.glob(pattern)}

    def _staged(self) -> dict[str, list[int]]:
        files = (path for path in self.staging.rglob("*") if path.is_file())
        return {path.relative_to(self.staging).as_posix(): _version(path) for path in files}

    def _is_staged_copy(self, name: str, version: list[int]) -> bool:
        """A per-sample file that is used again stays where it is."""
        path = self.path / name
        if not name.startswith("coverage/") or not path.is_file():
            return False
        return path.samefile(self.staging / name) or (self.is_input(name) and _version(path)[::2] == version[::2])

    def _is_ours(self, name: str) -> bool:
        """Copying a folder changes its files' times, so the checksum has the last word."""
        path, versions = self.path / name, self._files.get(name)
        if not versions or path.is_symlink() or not path.is_file():
            return False
        status = path.stat()
        if any(version[:2] == [status.st_size, status.st_mtime_ns] for version in versions):
            return True
        return _version(path)[::2] in [version[::2] for version in versions]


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
