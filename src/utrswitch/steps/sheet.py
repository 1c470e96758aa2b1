"""A sample sheet for files whose names are kept apart from their paths, as Galaxy's are."""

import json
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from utrswitch.design.sheet import FILE_COLUMNS, SAMPLE_COLUMNS, read_sheet
from utrswitch.errors import InputError, listed
from utrswitch.files.names import distinct_names, safe_name
from utrswitch.files.writing import replacing

_EXTENSION = re.compile(
    r"(?i)(?<=.)\.(bam|sam|cram|bw|bigwig|bg|bedgraph|parquet|sf|tsv|bed|isoforms\.results)(\.gz)?$"
)
_SUFFIXES_OF_COUNTS = ("tabular", "tsv", "csv", "txt", "bed", "interval", "sf")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedFile:
    name: str
    path: Path
    suffix: str
    minus: str | None  # the path of the minus strand's track, if `path` is that of the plus strand

    @property
    def stem(self) -> str:
        return _EXTENSION.sub("", self.name).strip()

    @property
    def columns(self) -> dict[str, Path]:
        if self.minus:
            return {"coverage_plus": self.path, "coverage_minus": Path(self.minus)}
        return {"quant" if self.suffix.removesuffix(".gz") in _SUFFIXES_OF_COUNTS else "bam": self.path}


def sheet_of_conditions(listing: Path, links: Path, output: Path, *, pairs: str, strandedness: str) -> None:
    """Each group is a condition. If conditions share a file name, as in rep1, every sample is named after both."""
    groups = _read_groups(listing)
    _refuse_repeats((condition for condition, _ in groups), "conditions")
    for condition, files in groups:
        _refuse_repeats((file.stem for file in files), f"files of {condition!r}")
    _check_pairs(groups, pairs)
    shared = _repeats(file.stem for _, files in groups for file in files)
    rows = [
        (f"{condition} {file.stem}" if shared else file.stem, condition, place if pairs == "order" else file.stem, file)
        for condition, files in groups
        for place, file in enumerate(files, 1)
    ]
    table = pd.DataFrame([row[:-1] for row in rows], columns=["sample", "condition", "pair"])
    _refuse_repeats(table["sample"], "samples")
    table["strandedness"] = strandedness
    table = table.join(_link({row[0]: row[-1] for row in rows}, links, output), on="sample")
    _write(table.drop(columns="pair") if pairs == "none" else table, "\t", output)


def sheet_with_files(listing: Path, sheet_file: Path, links: Path, output: Path) -> None:
    """Give each sample of a sheet the file of its name. Paths in the sheet are dropped, and never opened."""
    sheet, files = read_sheet(sheet_file), [file for _, files in _read_groups(listing) for file in files]
    _refuse_repeats((file.name for file in files), "files")
    by_name: dict[str, list[NamedFile]] = {}
    for file in files:
        by_name.setdefault(file.name if file.name in sheet.lines else file.stem, []).append(file)
    for sample in sheet.lines:
        if sample not in by_name:
            raise sheet.error(sample, f"no file is named {sample!r}. Use the files' names: {listed(by_name, 4)}.")
        if len(by_name[sample]) > 1:
            raise sheet.error(sample, f"{listed(file.name for file in by_name[sample])} both fit {sample!r}. Keep one.")
    if unused := [name for name in by_name if name not in sheet.lines]:
        log.warning("These files are not in the sample sheet, and are left out: %s.", listed(unused))
    table = sheet.table.cells.drop(columns=list(filter(None, map(sheet.table.find, FILE_COLUMNS))))
    linked = _link({sample: by_name[sample][0] for sample in sheet.lines}, links, output)
    table = table.join(linked, on=sheet.table.require(*SAMPLE_COLUMNS))
    _write(table, sheet.table.separator.replace(" ", "\t"), output)  # the separator says how numbers are read


def _read_groups(listing: Path) -> list[tuple[str, list[NamedFile]]]:
    try:
        return [
            (
                group.get("condition", "").strip(),
                [
                    NamedFile(file["name"].strip(), Path(file["path"]), file["suffix"], file.get("minus"))
                    for file in group["files"]
                ],
            )
            for group in json.loads(listing.read_bytes())
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{listing}: this is not a list of named files. See `utrswitch sheet --help`.") from None


def _repeats(names: Iterable[str]) -> list[str]:
    return [name for name, uses in Counter(names).items() if uses > 1]


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    if repeated := _repeats(names):
        raise InputError(f"Two {what} are named {listed(repeated[:1])}. Give each its own name.")


def _check_pairs(groups: list[tuple[str, list[NamedFile]]], pairs: str) -> None:
    if pairs == "order" and len({len(files) for _, files in groups}) > 1:
        sizes = ", ".join(f"{condition!r} has {len(files)}" for condition, files in groups)
        raise InputError(f"Pairing by order needs as many files in each condition, but {sizes}. Use a sample sheet.")
    if pairs == "name" and not _repeats(file.stem for _, files in groups for file in files):
        raise InputError("No file has the name of one in another condition. Name each after its donor, to pair them.")


def _link(files: dict[str, NamedFile], links: Path, sheet: Path) -> pd.DataFrame:
    """Link each file under the name that the plan will give its sample, and return the sheet's columns of paths."""
    links.mkdir(parents=True, exist_ok=True)
    paths: dict[str, dict[str, str]] = defaultdict(dict)
    for (sample, file), name in zip(files.items(), distinct_names(list(files), ascii_only=True), strict=True):
        for column, path in file.columns.items():
            link = links / ".".join([name, *([column] if file.minus else []), safe_name(file.suffix)])
            link.symlink_to(path.absolute())
            paths[column][sample] = os.path.relpath(link, sheet.parent)
    return pd.DataFrame(paths)


def _write(table: pd.DataFrame, separator: str, output: Path) -> None:
    with replacing(output) as scratch:
        table.to_csv(scratch, sep=separator, index=False)
