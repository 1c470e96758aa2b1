"""The sample sheet: which samples there are, their files, and the columns that a design may use."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from utrswitch.errors import InputError, listed
from utrswitch.files.user_tables import UserTable, read_user_table

MAX_ROWS = 100_000
_NO_SHEET = re.compile(r"\.(bam|cram|sam|bw|bigwig|bedgraph|gtf|gff3?|fastq|fq)(\.gz)?$", re.IGNORECASE)

SAMPLE_COLUMNS = ("sample", "sample_id", "sample_name")
READ_COLUMNS = ("bam", "genome_bam", "cram", "coverage", "bigwig", "bedgraph")
STRAND_COLUMNS = {
    f"{kind}_{word}": strand
    for kind in ("coverage", "bigwig", "bedgraph")
    for word, strand in (("plus", "+"), ("minus", "-"))
}
QUANT_COLUMNS = ("quant", "quant_file", "salmon", "kallisto", "rsem", "counts", "bed", "sites")
FILE_COLUMNS = (*READ_COLUMNS, *STRAND_COLUMNS, QUANT_COLUMNS[0])
STRANDEDNESS = ("auto", "forward", "reverse", "unstranded")

# Tables with a column a sample have these columns too.
_TAKEN = frozenset(
    {"region_id", "feature_id", "position", "gene_id", "gene_name", "chrom", "strand", "site", "site_probability"}
)
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


@dataclass(frozen=True)
class Sheet:
    table: UserTable
    lines: dict[str, list[int]]  # each sample's rows, in order of sample name
    cells: dict[str, dict[int, str]]  # by column, then line

    @property
    def path(self) -> Path:
        return self.table.path

    def error(self, sample: str, message: str) -> InputError:
        return self.table.error(self.lines[sample][0], message)

    def entries(self, column: str, sample: str) -> list[str]:
        """The different things that the sample's rows say in this column."""
        return sorted({self.cells[column][line] for line in self.lines[sample]} - {""})

    def value(self, column: str, sample: str) -> str:
        entries = self.entries(column, sample)
        if len(entries) > 1:
            raise self.error(
                sample,
                f"the rows of sample {sample!r} disagree in column {column!r}: {listed(entries)}. "
                "Make them agree, or give different samples different names.",
            )
        return "".join(entries)

    def values(self, column: str, samples: Sequence[str]) -> list[str]:
        values = [self.value(column, sample) for sample in samples]
        if "" in values:
            sample = samples[values.index("")]
            raise self.error(sample, f"sample {sample!r} has no {column!r}. Fill it in, or remove the row.")
        return values

    def labels(self, column: str, samples: Sequence[str]) -> list[str]:
        """The column as levels of a factor. Two spellings may be one group or two (AA, Aa), so they are refused."""
        values, spellings = self.values(column, samples), dict[str, str]()
        for sample, value in zip(samples, values, strict=True):
            if (first := spellings.setdefault(label_key(value), value)) != value:
                raise self.error(
                    sample,
                    f"column {column!r} has both {first!r} and {value!r}. "
                    "Spell them alike if they are one group, or more differently if they are two.",
                )
        return values

    def numbers(self, column: str, samples: Sequence[str]) -> np.ndarray:
        self.values(column, samples)
        lines = [next(line for line in self.lines[sample] if self.cells[column][line]) for sample in samples]
        return replace(self.table, cells=self.table.cells.loc[lines]).numbers(column)

    def strandedness(self, sample: str) -> str:
        column = self.table.find("strandedness")
        value = (self.value(column, sample) if column else "").lower()
        if value not in (*STRANDEDNESS, "", "na", "undetermined"):
            raise self.error(sample, f"strandedness cannot be {value!r}: choose from {', '.join(STRANDEDNESS)}.")
        return value if value in STRANDEDNESS else "auto"


def label_key(label: str) -> str:
    """What two slips of the same label have in common."""
    label = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    label = "".join(letter for letter in label if unicodedata.category(letter) != "Cf")
    if re.fullmatch(r"[0-9]+(\.0+)?", label):
        return label.partition(".")[0].lstrip("0")
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", " ", label)


def read_sheet(path: Path) -> Sheet:
    if _NO_SHEET.search(path.name):
        raise InputError(f"{path}: --input takes a table that lists the samples. `utrswitch sheet` starts one.")
    table = read_user_table(path, (*SAMPLE_COLUMNS, *FILE_COLUMNS, "condition", "strandedness"), max_rows=MAX_ROWS)
    return sheet_of(table)


def sheet_of(table: UserTable) -> Sheet:
    table = _with_row_names_as_samples(table)
    cells = {column: dict(zip(values.index, values.tolist(), strict=True)) for column, values in table.cells.items()}
    lines = defaultdict(list)
    for line, name in cells[table.require(*SAMPLE_COLUMNS)].items():
        if not name:
            raise table.error(line, "this row names no sample. Fill it in, or remove the row.")
        if name.startswith("#"):
            raise table.error(line, f"{name!r} starts with #. Remove the row to leave the sample out, or rename it.")
        if name in _TAKEN or not name.isprintable():
            raise table.error(line, f"{name!r} cannot head a column of the results. Rename the sample.")
        lines[name].append(line)
    if not lines:
        raise InputError(f"{table.path}: the sheet has no samples. Add a row for each under the header.")
    return Sheet(table, dict(sorted(lines.items())), cells)


def _with_row_names_as_samples(table: UserTable) -> UserTable:
    """R and pandas write a table's row names under no name. They are the samples, unless they only number the rows."""
    if "column 1" not in table.cells:
        return table
    names = table.cells["column 1"]
    if table.find(*SAMPLE_COLUMNS) or names.tolist() in (list(map(str, range(n, n + len(names)))) for n in (0, 1)):
        return replace(table, cells=table.cells.drop(columns="column 1"))
    return replace(table, cells=table.cells.rename(columns={"column 1": SAMPLE_COLUMNS[0]}))


def is_remote(location: str) -> bool:
    return bool(_URL.match(location))
