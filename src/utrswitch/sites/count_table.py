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
from utrswitch.files.user_tables import UserTable, read_user_table, table_of

log = logging.getLogger(__name__)

MAX_COUNT = 1e12
MAX_POSITION = 2**40

# Our name for a column, then the names that other programs give it. The first that a table has is used.
_COLUMNS = {
    "feature_id": ("feature_id", "site_id", "pas_id", "tagid", "tag_id"),
    "gene_id": ("gene_id", "geneid", "gene.id", "ensembl_gene_id", "gene"),
    "gene_name": ("gene_name", "genename", "gene.name", "gene_symbol", "symbol", "name"),
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "contig"),
    "strand": ("strand",),
    "position": ("position", "pos", "coord", "coordinate"),
}
_STRANDS = {
    **dict.fromkeys(("+", "+1", "1", "plus", "forward"), "+"),
    **dict.fromkeys(("-", "\N{MINUS SIGN}", "\N{EN DASH}", "-1", "minus", "reverse"), "-"),
}
_NO_GENE = ("", ".", "-", "na", "n/a", "#n/a", "null")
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
    """

    features: pd.DataFrame
    counts: np.ndarray  # features by samples

    @property
    def has_sites(self) -> bool:
        """Whether the rows can be ordered along their genes, as the switching test needs."""
        return {"gene_id", "strand", "position"} <= set(self.features.columns)


def read_counts(path: Path, samples: Sequence[str]) -> CountTable:
    """Read these samples' columns, in this order. Columns that are neither samples nor annotation are ignored."""
    table = read_user_table(path, [*samples, *(name for names in _COLUMNS.values() for name in names)])
    columns = _sample_columns(table, samples)
    annotation = [column for column in table.cells.columns if column not in columns]
    id_column = _id_column(table, annotation)
    table = replace(table, cells=table.cells[~table.cells[id_column].str.fullmatch(_UNASSIGNED)])
    counts = np.column_stack([_counts(table, column) for column in columns])
    if _ends_in_totals(table.cells[id_column], counts):
        table, counts = replace(table, cells=table.cells.iloc[:-1]), counts[:-1]
    return CountTable(_features(replace(table, cells=table.cells[annotation]), id_column), counts)


def site_features(frame: pd.DataFrame, source: Path) -> pd.DataFrame:
    """The `features` of a count table with these columns, of which the first holds the IDs."""
    table = table_of(frame, source)
    return _features(table, table.cells.columns[0])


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


def _id_column(table: UserTable, annotation: list[str]) -> str:
    if not annotation:
        raise InputError(f"{table.path}: every column is a sample. Add a first column with an ID for each row.")
    table, first = replace(table, cells=table.cells[annotation]), annotation[0]
    roles = {table.find(*aliases): name for name, aliases in _COLUMNS.items()}
    if first in roles and (roles[first] in ("chrom", "strand", "position") or table.cells[first].duplicated().any()):
        unclaimed = (column for column in annotation if column not in roles and _looks_like_ids(table.cells[column]))
        return table.find(*_COLUMNS["feature_id"]) or next(unclaimed, first)
    # A first column with no name holds R's row names, which may be mere row numbers.
    return table.find(*_COLUMNS["feature_id"][: None if first == "column 1" else 1]) or first


def _looks_like_ids(values: pd.Series) -> bool:
    return bool(values.is_unique and values.str.contains("[A-Za-z]").all())


def _counts(table: UserTable, column: str) -> np.ndarray:
    values = table.numbers(column)
    _refuse(table, column, values < 0, "is negative. Give counts, not logarithms or differences.")
    _refuse(table, column, values > MAX_COUNT, f"is above the limit of {MAX_COUNT:g} for a count.")
    return values + 0.0  # turns -0 into 0


def _refuse(table: UserTable, column: str, bad: np.ndarray | pd.Series, complaint: str) -> None:
    if bad.any():
        line = table.cells.index[np.argmax(bad)]
        raise table.error(line, f"{listed([table.cells[column][line]])} in column {column!r} {complaint}")


def _ends_in_totals(ids: pd.Series, counts: np.ndarray) -> bool:
    """A spreadsheet's row of sums would be tested as a feature, and double every library."""
    labelled = len(ids) > 1 and re.fullmatch(r"((grand )?totals?|sums?)?:?", ids.iloc[-1], re.I)
    return bool(labelled and np.allclose(counts[-1], counts[:-1].sum(axis=0), rtol=1e-3))


def _features(table: UserTable, id_column: str) -> pd.DataFrame:
    columns = {name: column for name, aliases in _COLUMNS.items() if (column := table.find(*aliases))}
    columns["feature_id"] = id_column
    if columns.get("gene_name") == id_column and id_column.casefold() == "name":
        del columns["gene_name"]
    if "gene_id" not in columns and columns.get("gene_name", "name").casefold() != "name":
        columns["gene_id"] = columns["gene_name"]  # a bare "name" could as well be the site's
    _check_ids(table, id_column)
    features = pd.DataFrame({name: table.cells[columns[name]] for name in _COLUMNS if name in columns})
    for name in {"chrom", "strand"} & set(columns):
        features[name] = _without_repeats(features[name])
    if "gene_id" in columns:
        genes = features["gene_id"] = features["gene_id"].mask(features["gene_id"].str.lower().isin(_NO_GENE))
        names = features.get("gene_name", genes)
        features["gene_name"] = names.mask(names.str.lower().isin(_NO_GENE), genes)
    if {"gene_id", "strand", "position"} <= set(columns):
        _place_sites(table, columns, features)
    else:
        features = features.drop(columns="position", errors="ignore")
    return features[[name for name in _COLUMNS if name in features]].reset_index(drop=True)


def _check_ids(table: UserTable, column: str) -> None:
    ids = table.cells[column]
    if (ids == "").any():
        raise table.error(ids.index[np.argmax(ids == "")], f"this row has no ID in column {column!r}. Give it one.")
    repeats = ids[ids.duplicated()]
    if len(repeats):
        first = ids.index[np.argmax(ids == repeats.iloc[0])]
        raise table.error(
            repeats.index[0],
            f"the ID {listed(repeats[:1])} in column {column!r} is repeated from line {first}. "
            "Give each row its own ID, in the first column or one named feature_id.",
        )


def _without_repeats(values: pd.Series) -> pd.Series:
    """featureCounts gives a gene's chromosome and strand once for each exon, joined by semicolons."""
    joined = values[values.str.contains(";", regex=False)]
    return values.mask(
        values.index.isin(joined.index), joined.map(lambda text: ";".join(dict.fromkeys(text.split(";"))))
    )


def _place_sites(table: UserTable, columns: dict[str, str], features: pd.DataFrame) -> None:
    strands = features["strand"].str.lower().map(_STRANDS)
    unknown = strands.isna() & features["gene_id"].notna()
    _refuse(table, columns["strand"], unknown, "is not a strand. Give + or - for each site of a gene.")
    positions = table.numbers(columns["position"])
    impossible = (positions < 1) | (positions > MAX_POSITION) | (positions % 1 != 0)
    _refuse(table, columns["position"], impossible, "is not a position. Give whole numbers, counted from 1.")
    features["strand"] = strands.fillna(".")
    features["position"] = positions.astype(np.int64) - 1
    if "chrom" in features:
        nameless = (features["chrom"] == "") & features["gene_id"].notna()
        _refuse(table, columns["chrom"], nameless, "is not a chromosome. Give one for each site of a gene.")
    else:
        features["chrom"] = "NA"
