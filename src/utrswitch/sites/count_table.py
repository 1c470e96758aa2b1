"""Count tables: a row a site or other feature, a column a sample."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import UserTable, read_user_table, table_of
from utrswitch.sites.features import COLUMNS, TRANSCRIPT_COLUMNS, find_id_column, read_features, refuse

log = logging.getLogger(__name__)

MAX_COUNT = 1e12

_TELLING_COUNTS = 12  # two libraries do not agree by chance in every row, if the rows have this many different counts
# HTSeq and STAR list the reads that they did not assign as if these were features.
_UNASSIGNED = (
    r"(?:_*(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous))"
)
_ALIGNMENT_SUFFIX = re.compile(
    r"(?:[._-]?Aligned|[._-](?:sortedByCoord|out|sorted|sort|markdup|dedup|umi_dedup))*\.(?:bam|sam|cram)$", re.I
)


@dataclass(frozen=True)
class CountTable:
    """`features` has feature_id and, where the table has them, gene_id, gene_name, chrom, strand and position.

    Positions are 0-based. gene_id is missing for a row that belongs to no gene. Two rows may share a position.
    Rows with a position have a chrom and a strand, which is "." where it is not known.
    """

    features: pd.DataFrame
    counts: np.ndarray  # features by samples
    warnings: tuple[str, ...] = ()
    id_heading: str = ""
    has_windows: bool = False  # positions are from windows or IDs, which only an annotation can tell from exons
    is_pile_edge: np.ndarray | None = None  # by row, where the table is a sites.tsv: the site is known only roughly

    @property
    def has_sites(self) -> bool:
        """Whether the rows can be ordered along their genes, as the switching test needs."""
        if self.has_windows or not {"gene_id", "position"} <= set(self.features.columns):
            return False
        in_gene = self.features["gene_id"].notna()
        return bool((self.features["strand"][in_gene] != ".").all() and (in_gene.any() or in_gene.empty))

    @property
    def of_transcripts(self) -> bool:
        return loose_key(self.id_heading) in map(loose_key, TRANSCRIPT_COLUMNS)


def read_counts(path: Path, samples: Sequence[str]) -> CountTable:
    """Read these samples' columns, in this order. Columns that are neither samples nor annotation are ignored."""
    table = read_user_table(path, [*samples, *(name for names in COLUMNS.values() for name in names)])
    columns = _sample_columns(table, samples)
    annotation = list(table.cells.columns.difference(columns, sort=False))
    id_column = find_id_column(replace(table, cells=table.cells[annotation]))
    if id_column and (unassigned := table.cells[id_column].str.fullmatch(_UNASSIGNED)).any():
        table = replace(table, cells=table.cells[~unassigned])
    counts = checked_counts(table, columns)
    table = replace(table, cells=table.cells[annotation])
    if _ends_in_totals(table.cells[id_column or annotation[0]], counts):
        table, counts = replace(table, cells=table.cells.iloc[:-1]), counts[:-1]
    refuse_copies(path, counts, samples)
    features, warnings = read_features(table, id_column)
    has_windows = "position" in features and not table.find(*COLUMNS["position"])
    return CountTable(features, counts, tuple(warnings), id_column or "", has_windows, _pile_edges(table.cells))


def with_counts(features: pd.DataFrame, counts: np.ndarray, samples: Sequence[str]) -> pd.DataFrame:
    """A table that `read_counts` reads back. A sample named like one of its other columns would hide that column."""
    taken = set(map(loose_key, features.columns))
    names = ["counts:" + name if loose_key(name) in taken or name.startswith("counts:") else name for name in samples]
    table = features.assign(position=features["position"] + 1).join(pd.DataFrame(counts, columns=names))
    return table.sort_values(["chrom", "position", "strand", "feature_id"])


def refuse_copies(source: object, counts: np.ndarray, samples: Sequence[str]) -> None:
    first: dict[int, int] = {}
    for number, column in enumerate(counts.T):
        twin = first.setdefault(hash(column.tobytes()), number)
        if twin != number and len(np.unique(column)) >= _TELLING_COUNTS and np.array_equal(column, counts[:, twin]):
            raise InputError(
                f"{source}: samples {samples[twin]!r} and {samples[number]!r} have the same count in every row, so one "
                "is a copy and no replicate. Remove it from the sample sheet, or give its own counts."
            )


def _pile_edges(cells: pd.DataFrame) -> np.ndarray | None:
    if "evidence" not in cells:
        return None
    return np.asarray((cells["evidence"] == "pile_edge") & (cells.get("known_site", "") != "yes"), bool)


def site_features(frame: pd.DataFrame, source: Path) -> pd.DataFrame:
    """The `features` of a count table with these columns, of which the first holds the IDs."""
    table = table_of(frame, source)
    return read_features(table, table.cells.columns[0])[0]


def _sample_columns(table: UserTable, samples: Sequence[str]) -> list[str]:
    """Match each sample to one column, by the strictest reading of the names that finds it."""
    found: dict[str, str] = {}
    ending = _shared_ending([stem for column in table.cells.columns if (stem := _loose(_file_stem(column)))])
    readings: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (lambda sample: "counts:" + sample, str),  # in sites.tsv, for a sample named like another column
        (str, str),
        (_loose, _loose),
        (_loose, lambda column: _loose(_file_stem(column))),
        (_loose, lambda column: _loose(_file_stem(column)).removesuffix(ending)),
        (_loose, lambda column: _loose(_folder(column))),
        (lambda sample: "x" + _loose(sample) if sample[:1].isdigit() else "", _loose),  # R's X before a digit
    ]
    for sample_key, column_key in readings:
        taken, free = set(found.values()), defaultdict(list)
        for column in table.cells.columns:
            if column not in taken and column_key(column):
                free[column_key(column)].append(column)
        for sample in samples:
            if sample not in found and (matches := free.get(sample_key(sample))):
                if len(matches) > 1 or matches[0] in taken:
                    raise InputError(
                        f"{table.path}: it is not clear whether {listed(matches)} is sample {sample!r}. "
                        "Give each sample one column, named exactly as in the sample sheet."
                    )
                found[sample] = matches[0]
                taken.add(matches[0])
    if missing := [sample for sample in samples if sample not in found]:
        raise _missing_samples(table, missing, set(found.values()))
    for sample, column in found.items():
        if sample != column:
            log.info("Sample %s is read from the column %s", sample, column)
    return [found[sample] for sample in samples]


def _loose(name: str) -> str:
    """Letter case aside, and with all punctuation alike, since R turns it into dots."""
    return re.sub(r"[^\w+]|_", ".", name.casefold())


def _file_stem(column: str) -> str:
    """featureCounts names a column after the path of its alignments."""
    name, suffixes = _ALIGNMENT_SUFFIX.subn("", re.split(r"[/\\]", column)[-1][-255:])
    return name if suffixes else ""


def _shared_ending(stems: list[str]) -> str:
    """The words that a pipeline added to the name of every file, such as `.trimmed.hg38`."""
    backwards = zip(*(stem.split(".")[:0:-1] for stem in stems), strict=False)
    shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, backwards)]
    return "".join("." + word for word in reversed(shared))


def _folder(column: str) -> str:
    parts = re.split(r"[/\\]", column)
    return parts[-2] if len(parts) > 1 and _ALIGNMENT_SUFFIX.search(parts[-1][-255:]) else ""


def _missing_samples(table: UserTable, missing: list[str], taken: set[str]) -> InputError:
    free = [column for column in table.cells.columns if column not in taken]
    parts = [column for column in free if _loose(column).startswith(_loose(missing[0]) + ".")]
    if len(parts) > 1:
        return InputError(
            f"{table.path}: sample {missing[0]!r} has several columns ({listed(parts)}). A count table has one column "
            "a sample, named as in the sample sheet, and one row for each site or other feature."
        )
    return InputError(
        f"{table.path}: there is no column for the sample{'s' * (len(missing) > 1)} {listed(missing)}. "
        f"The other columns are {listed(free) or 'none'}. Use the same names in the table and the sample sheet."
    )


def checked_counts(table: UserTable, columns: Sequence[str], *, exact: bool = False) -> np.ndarray:
    """Rows by columns. With `exact`, a point is known to mark decimals."""
    counts = np.column_stack(list(map(table.numbers, columns))) if exact else table.counts(columns)
    for at in np.flatnonzero(((counts < 0) | (counts > MAX_COUNT)).any(axis=0)).tolist():
        refuse(table, columns[at], counts[:, at] < 0, "is negative. Give counts, not logarithms or differences.")
        refuse(table, columns[at], counts[:, at] > MAX_COUNT, f"is above the limit of {MAX_COUNT:g} for a count.")
    return counts + 0.0  # turns -0 into 0


def _ends_in_totals(ids: pd.Series, counts: np.ndarray) -> bool:
    """A spreadsheet's row of sums would be tested as a feature, and double every library."""
    labelled = len(ids) > 1 and re.fullmatch(r"((grand )?totals?|sums?)?:?", ids.iloc[-1], re.I)
    return bool(labelled and np.allclose(counts[-1], counts[:-1].sum(axis=0), rtol=1e-3))
