"""From one sample's alignments or track to its per-sample file."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from utrswitch import __version__
from utrswitch.coverage.file_kind import ALIGNMENTS, TRACKS, FileKind, file_kind
from utrswitch.coverage.sample_file import FORMAT_VERSION, check_pages, read_header, write_coverage
from utrswitch.errors import InputError, UsageError
from utrswitch.files.writing import replacing
from utrswitch.settings.coverage import READING_OPTIONS, CoverageSettings

MAX_WORKERS = 8  # each holds a few chunks, and the worst file must stay well under 1 GB
SAMPLED_BYTES = 1 << 16


def extract_coverage(
    files: Sequence[Path],
    output: Path,
    settings: CoverageSettings,
    progress: Callable[[int], None] | None = None,
    strands: Sequence[str] = (),
) -> None:
    """Add up the files of one sample. `progress` is told each further number of their bytes that has been read.

    For tracks by strand, `strands` has "+" or "-" for each of the files.
    """
    inputs = [(path, file_kind(path, bool(strands))) for path in _distinct(files)]
    kinds = {kind for _, kind in inputs}
    progress = progress or (lambda _: None)
    tracks = _by_strand(files, strands) if strands else {"track": inputs}
    if kinds == {FileKind.SAMPLE} and len(inputs) == 1:
        _copy_sample(files[0], output)
        progress(files[0].stat().st_size)
        return
    if not inputs or not (kinds <= ALIGNMENTS or kinds <= TRACKS):
        given = ", ".join(f"{path} ({kind.value})" for path, kind in inputs) or "nothing"
        raise InputError(f"One sample cannot be made of {given}. Give alignments, or tracks, or one per-sample file.")
    if output.exists() and any(output.samefile(path) for path in files):
        raise UsageError(f"{output} is an input, and would be overwritten. Give --output another path.")

    source = _source(files, settings, strands)
    output.parent.mkdir(parents=True, exist_ok=True)
    workers = min(settings.workers, MAX_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        if kinds <= TRACKS:
            from utrswitch.coverage.tracks.scan import scan_tracks

            with scan_tracks(tracks, settings, output.parent, pool, progress) as (batches, header):
                write_coverage(output, batches, replace(header, source=source))
        else:
            from utrswitch.coverage.bam.scan import scan_alignments

            with scan_alignments(inputs, settings, output.parent, pool, workers, progress) as (batches, header):
                write_coverage(output, batches, replace(header, source=source))


def is_current(output: Path, files: Sequence[Path], settings: CoverageSettings, strands: Sequence[str] = ()) -> bool:
    """Whether `output` is what `extract_coverage` would now make of these files."""
    try:
        return read_header(output).source == _source(files, settings, strands)
    except (InputError, OSError):
        return False


def _distinct(files: Sequence[Path]) -> list[Path]:
    """A file that is listed twice counts once, and the order of the list does not matter."""
    return [path for _, path in sorted({path.resolve(): path for path in files}.items())]


def _by_strand(files: Sequence[Path], strands: Sequence[str]) -> dict[str, list[tuple[Path, FileKind]]]:
    plus, minus = (_distinct([path for path, own in zip(files, strands, strict=True) if own == side]) for side in "+-")
    if not (plus and minus) or len(plus) + len(minus) > len(_distinct(files)):
        raise UsageError("Tracks by strand need a file for --plus and another for --minus.")
    tracks = {
        table: [(path, file_kind(path, True)) for path in own] for table, own in (("track", plus), ("minus", minus))
    }
    for path, kind in tracks["track"] + tracks["minus"]:
        if kind not in TRACKS:
            raise InputError(f"{path}: a track of one strand is a bigWig or bedGraph. Give this {kind.value} as 'bam'.")
    return tracks


def _copy_sample(path: Path, output: Path) -> None:
    read_header(path)
    check_pages(path)
    if not (output.exists() and output.samefile(path)):
        with replacing(output) as scratch:
            shutil.copyfile(path, scratch)


def _source(files: Sequence[Path], settings: CoverageSettings, strands: Sequence[str]) -> dict[str, Any]:
    # The FASTA is no part of this: a CRAM file checks it against its own checksums.
    distinct = _distinct(files)
    options = {name: getattr(settings, name) for name in READING_OPTIONS}
    if settings.chrom_aliases and len(distinct) > 1:
        options["chrom_aliases"] = _fingerprint(settings.chrom_aliases)
    on_minus = {path for path, strand in zip(files, strands, strict=False) if strand == "-"}
    fingerprints = [_fingerprint(path) | ({"minus": path in on_minus} if strands else {}) for path in distinct]
    return {"utrswitch": __version__, "format": FORMAT_VERSION, "options": options, "files": fingerprints}


def _fingerprint(path: Path) -> dict[str, Any]:
    """Cheap even for a huge file. It has no folder in it, so a project may move and the file may be shared."""
    status = path.stat()
    with path.open("rb") as stream:
        digest = hashlib.sha256(stream.read(SAMPLED_BYTES))
        stream.seek(max(status.st_size - SAMPLED_BYTES, 0))
        digest.update(stream.read())
    return {"name": path.name, "bytes": status.st_size, "modified": status.st_mtime_ns, "ends": digest.hexdigest()}
