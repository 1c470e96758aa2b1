"""Where each sample's files are, and what the sheet says that they hold."""

import filecmp
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from utrswitch.design.plan import Plan
from utrswitch.design.sheet import QUANT_COLUMNS, READ_COLUMNS, STRAND_COLUMNS, Sheet, is_remote
from utrswitch.errors import InputError, listed
from utrswitch.files.text import check_readable

_IN_QUANT_FOLDER = ("quant.sf", "quant.sf.gz", "abundance.tsv", "abundance.tsv.gz")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\|\\\\")
_FINGERPRINT = 2**16  # bytes


class SampleFile(NamedTuple):
    location: str  # an absolute path or a URL
    strand: str  # "+" or "-" for a track of one strand, else ""


def file_columns(sheet: Sheet) -> tuple[dict[str, str], bool]:
    """The columns that name files, each with its strand, and whether they hold counts. Reads come before counts."""
    strands = dict.fromkeys(READ_COLUMNS, "") | STRAND_COLUMNS
    reads = {column: strand for name, strand in strands.items() if (column := sheet.table.find(name))}
    quant = sheet.table.find(*QUANT_COLUMNS)
    if quant and not any(_paths(sheet, column, sample) for column in reads for sample in sheet.lines):
        return {quant: ""}, True
    if not reads:
        raise InputError(
            f"{sheet.path}: there is no column 'bam', 'coverage' or 'quant', only {listed(sheet.cells)}. "
            "Add one, or give a count table with --counts."
        )
    return reads, False


def locate_files(sheet: Sheet, base: str | None, look: bool) -> dict[str, list[SampleFile]]:
    """Each sample's files. Local ones are checked if `look`; URLs are never opened."""
    columns, are_counts = file_columns(sheet)
    entries = {sample: _entries(sheet, columns, sample) for sample in sheet.lines}
    base = base or _base(sheet, [entry.location for listing in entries.values() for entry in listing])
    owners: dict[object, tuple[str, str]] = {}
    files: dict[str, list[SampleFile]] = {sample: [] for sample in sheet.lines}
    for sample, listing in entries.items():
        for location, strand in sorted((_absolute(entry, base), strand) for entry, strand in listing):
            location = _inside(location) if are_counts else location
            identity = _identity(sheet, sample, location) if look and not is_remote(location) else location
            if identity not in owners:
                owners[identity] = sample, strand
                files[sample].append(SampleFile(location, strand))
            elif (other := owners[identity][0]) != sample:
                raise sheet.error(
                    sample, f"{location} is listed for both {other!r} and {sample!r}. Give each its own file."
                )
            elif owners[identity][1] != strand:
                raise sheet.error(
                    sample, f"{location} is listed for both strands. Put it in 'coverage' if it has both."
                )
        if are_counts and len(files[sample]) > 1:
            raise sheet.error(sample, f"sample {sample!r} has several files of counts. Quantify its reads together.")
    if look:
        _refuse_copies(sheet, files)
    return files


def files_of_counts(plan: Plan, folder: Path | None = None) -> list[Path]:
    """Each sample's file: where the sheet said, or in a folder, under the sample's `file_name` and any suffixes."""
    if plan.assay != "counts":
        return []
    if folder is None:
        if remote := next((file for sample in plan.samples for file in sample.files if is_remote(file)), None):
            raise InputError(f"{remote}: only local files are read. Copy it here, or use the Nextflow pipeline.")
        return [Path(file) for sample in plan.samples for file in sample.files]
    found: dict[str, list[Path]] = {sample.file_name: [] for sample in plan.samples}
    for path in folder.iterdir():
        name = path.name
        while name not in found and "." in name:
            name = name.rpartition(".")[0]
        found.get(name, []).append(path)
    for name, paths in found.items():
        if len(paths) != 1:
            raise InputError(f"{folder}: it has {len(paths)} files named {name}, with any suffix. Give it one.")
    return [Path(_inside(str(path))) for (path,) in found.values()]


def _paths(sheet: Sheet, column: str, sample: str) -> list[str]:
    parts = [part.strip() for cell in sheet.entries(column, sample) for part in cell.split(";")]
    return [part for part in parts if part not in ("", "NA")]  # NA is how R writes an empty cell


def _entries(sheet: Sheet, columns: dict[str, str], sample: str) -> list[SampleFile]:
    used = [column for column in columns if _paths(sheet, column, sample)]
    strands = sorted(columns[column] for column in used)
    if not used:
        first = next(iter(columns))
        raise sheet.error(sample, f"sample {sample!r} has no file in {first!r}. Fill it in, or remove the row.")
    if strands in (["+"], ["-"]):
        raise sheet.error(
            sample, f"sample {sample!r} has a track of one strand only. Give both coverage_plus and coverage_minus."
        )
    if strands not in ([""], ["+", "-"]):
        raise sheet.error(sample, f"sample {sample!r} has files in the columns {listed(used)}. Keep one of them.")
    return [SampleFile(path, columns[column]) for column in used for path in _paths(sheet, column, sample)]


def _base(sheet: Sheet, entries: list[str]) -> str:
    """The sheet's folder, unless it has none of the files and the working folder has some, as with nf-core's sheets."""
    own = str(sheet.path.parent)
    relative = [entry for entry in entries if _absolute(entry, "/a") != _absolute(entry, "/b")]
    return next((base for base in (own, ".") if any(os.path.lexists(Path(base, one)) for one in relative)), own)


def _absolute(entry: str, base: str) -> str:
    entry = os.path.expanduser(entry.removeprefix("file://"))  # noqa: PTH111 (Path raises on an unknown ~user)
    if is_remote(entry):
        return entry
    base = base.removeprefix("file://")
    if is_remote(base) and not entry.startswith("/"):
        return f"{base.rstrip('/')}/{Path(entry)}"
    return str(Path(base, entry).absolute())


def _inside(location: str) -> str:
    """Salmon and kallisto write a folder for each sample."""
    return next((str(path) for name in _IN_QUANT_FOLDER if os.path.lexists(path := Path(location, name))), location)


def _identity(sheet: Sheet, sample: str, location: str) -> object:
    try:
        check_readable(Path(location))
    except InputError as error:
        hint = "Relative paths start from the sheet's folder."
        hint = "This is a path of Windows." if _WINDOWS_PATH.search(location) else hint
        raise sheet.error(sample, f"{error} {hint}") from None
    status = Path(location).stat()
    return (status.st_dev, status.st_ino) if status.st_ino else Path(location).resolve()


def _refuse_copies(sheet: Sheet, files: dict[str, list[SampleFile]]) -> None:
    """A copy would pass for a replicate that agrees perfectly. One strand's tracks may match by being empty."""
    alike: dict[object, list[tuple[str, list[Path]]]] = defaultdict(list)
    for sample, own in files.items():
        stranded = [Path(file.location) for file in sorted(own, key=lambda file: file.strand) if file.strand]
        for paths in [stranded] if stranded else [[Path(file.location)] for file in own]:
            if not all(path.is_file() for path in paths) or not any(path.stat().st_size for path in paths):
                continue
            earlier = alike[tuple(map(_fingerprint, paths))]
            for other, originals in earlier:
                if all(filecmp.cmp(*pair, shallow=False) for pair in zip(paths, originals, strict=True)):
                    raise sheet.error(
                        sample,
                        f"{paths[0]} of sample {sample!r} is an identical copy of {originals[0]} of {other!r}, so the "
                        "same reads would count twice. Remove one from the sheet, or give the right file.",
                    )
            earlier.append((sample, paths))


def _fingerprint(path: Path) -> tuple[int, int]:
    with path.open("rb") as file:
        return path.stat().st_size, hash(file.read(_FINGERPRINT))
