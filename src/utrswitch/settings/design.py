"""Options that say what the samples are, and what to compare."""

from dataclasses import dataclass
from pathlib import Path

from utrswitch.errors import UsageError
from utrswitch.settings.base import Group, MethodSettings, flag, option

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_ONE_COMPARISON = ("reference", "target", "all_levels", "interaction", "interaction_reference", "interaction_target")


@dataclass(frozen=True, kw_only=True)
class ColumnSettings(Group):
    numeric: tuple[str, ...] = option((), "Columns that are measurements, each to be fitted as a slope.")
    factors: tuple[str, ...] = option((), "Columns that are labels, although they look like numbers.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if both := {name.casefold() for name in self.numeric} & {name.casefold() for name in self.factors}:
            raise UsageError(f"{min(both)!r} is given to both --numeric and --factors. Choose one.")


@dataclass(frozen=True, kw_only=True)
class DesignSettings(ColumnSettings, MethodSettings):
    counts: Path | None = option(None, "Count table to test in place of alignments: a row a site, a column a sample.")
    cells: Path | None = option(
        None, "Table of single cells, or an .h5ad: barcode, sample and cell type. It implies 3'-end reads."
    )
    assay: str = option(
        "auto",
        "What the alignments are: RNA-seq, or 3'-end or long reads. Default: found from the data.",
        choices=("auto", "rnaseq", "3prime"),
    )
    variable: str = option("condition", "Column of the sheet to test. A column of measurements is tested for a trend.")
    reference: str | None = option(
        None, "Level to compare with. Default: the one named control, WT, untreated or normal."
    )
    target: str | None = option(None, "Level whose change is reported. Default: each of the others.")
    blocking: tuple[str, ...] = option((), "Columns to adjust for, such as donor, batch or age, separated by commas.")
    contrasts: Path | None = option(
        None, "Comparisons to make, as CSV, TSV or YAML with id, variable, reference, target and blocking."
    )
    all_levels: bool = option(False, "Make one test across all levels of the variable, as for a time course.")
    interaction: str | None = option(None, "Second column: test whether the change differs between its levels.")
    interaction_reference: str | None = option(None, "Reference level of the --interaction column.")
    interaction_target: str | None = option(None, "Target level of the --interaction column.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _ONE_COMPARISON:
            if self.contrasts and getattr(self, name):
                raise UsageError(f"{flag(name)} does not go with --contrasts. Put it in the contrasts file.")

    @property
    def has_cells(self) -> bool:
        if self.cells or not self.counts:
            return bool(self.cells)
        if not self.counts.is_file():
            return self.counts.suffix.lower() == ".h5ad"
        with self.counts.open("rb") as file:
            return file.read(len(_HDF5_MAGIC)) == _HDF5_MAGIC


@dataclass(frozen=True, kw_only=True)
class PlanSettings(DesignSettings):
    base_dir: str | None = option(
        None, "Folder or URL that the sheet's relative paths start from. Default: the sheet's folder."
    )
    skip_file_check: bool = option(False, "Do not look for the samples' files, as when they are staged later.")
