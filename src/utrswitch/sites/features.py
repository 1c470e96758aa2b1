"""What a count table says of its rows: their IDs, genes and places."""

from dataclasses import replace

import numpy as np
import pandas as pd

from utrswitch.errors import InputError, listed
from utrswitch.files.intervals import R_NUMBER
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import UserTable
from utrswitch.reference.dated_names import dates_among, dates_warning
from utrswitch.reference.site_places import (
    CHROM_COLUMNS,
    END_COLUMNS,
    POSITION_COLUMNS,
    START_COLUMNS,
    STRANDS,
    named_windows,
    places_in,
    sites_in_windows,
)

MAX_POSITION = 2**40
WIDEST_WINDOW = 2_000  # nt; in a table of sites, most windows are narrower than this, and in one of genes most are not

TRANSCRIPT_COLUMNS = ("annot_transcript_id", "transcript_id", "tx", "txname", "tx_id", "isoform_id", "transcript")
# Our name for a column, then the names that other programs give it. The first that a table has is used.
COLUMNS = {
    "feature_id": ("feature_id", "site_id", "pas_id", "tag_id"),
    "gene_id": ("gene_id", "ensembl_gene_id", "gene"),
    "gene_name": ("gene_name", "gene_symbol", "symbol", "name"),
    "chrom": CHROM_COLUMNS,
    "strand": ("strand",),
    "position": POSITION_COLUMNS,
}
_PLACE = {"chrom": CHROM_COLUMNS, "strand": ("strand",), "position": POSITION_COLUMNS}
_SIZES = ("length", "width", "score")
_NO_GENE = ("", ".", "-", "na", "n/a", "#n/a", "null")


def refuse(table: UserTable, column: str, bad: np.ndarray | pd.Series, complaint: str) -> None:
    if bad.any():
        line = table.cells.index[np.argmax(bad)]
        raise table.error(line, f"{listed([table.cells[column][line]])} in column {column!r} {complaint}")


def find_id_column(table: UserTable) -> str | None:
    """Among the columns that are no samples. None where the rows are known by their places alone."""
    if table.cells.columns.empty:
        raise InputError(f"{table.path}: every column is a sample. Add a first column with an ID for each row.")
    first, cells = table.cells.columns[0], table.cells
    places = {table.find(*names) for names in (*_PLACE.values(), START_COLUMNS, END_COLUMNS)}
    roles = {table.find(*aliases) for aliases in COLUMNS.values()} | places
    has_places = bool(table.find(*POSITION_COLUMNS) or table.find(*END_COLUMNS))
    transcripts = None if table.find(*POSITION_COLUMNS) else table.find(*TRANSCRIPT_COLUMNS)
    transcripts = transcripts if transcripts and cells[transcripts].is_unique else None
    if first in places or loose_key(first) in _SIZES or (first in roles and _repeats(cells[first])):
        unclaimed = (
            name for name in cells if (name not in roles or loose_key(name) == "name") and _are_ids(cells[name])
        )
        return table.find(*COLUMNS["feature_id"]) or transcripts or next(unclaimed, None if has_places else first)
    if first != "column 1":
        return table.find("feature_id") or transcripts or first
    # A first column with no name holds R's row names, which may be mere row numbers.
    numbered = cells[first].str.fullmatch(r"\d+").all()
    others = (name for name in cells.columns[1:2] if numbered and name not in places and _are_ids(cells[name]))
    return table.find(*COLUMNS["feature_id"]) or transcripts or next(others, first)


def _repeats(values: pd.Series) -> bool:
    repeated = set(values[values.duplicated()])
    return bool(repeated - dates_among(repeated))


def _are_ids(values: pd.Series) -> bool:
    return bool(not _repeats(values) and values.str.contains("[A-Za-z:]").all())


def read_features(table: UserTable, id_column: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The features of a `CountTable`, and warnings."""
    columns = {name: column for name, aliases in COLUMNS.items() if (column := table.find(*aliases))}
    columns.pop("feature_id", None)
    if columns.get("gene_name") == id_column and loose_key(id_column or "") == "name":
        del columns["gene_name"]
    if "gene_id" not in columns and loose_key(columns.get("gene_name", "name")) != "name":
        columns["gene_id"] = columns["gene_name"]  # a bare "name" could as well be the site's
    features = pd.DataFrame({name: table.cells[column] for name, column in columns.items()}, table.cells.index)
    for name in {"chrom", "strand"} & set(columns):
        features[name] = _without_repeats(features[name])
    if "gene_id" in columns:
        genes = features["gene_id"] = features["gene_id"].mask(features["gene_id"].str.lower().isin(_NO_GENE))
        names = features.get("gene_name", genes)
        features["gene_name"] = names.mask(names.str.lower().isin(_NO_GENE), genes)
    features = _located(table, columns, features, id_column)
    if "position" in features and "position" not in columns and columns.get("gene_id") == id_column:
        features = features.drop(columns=["gene_id", "gene_name"], errors="ignore")  # featureCounts' Geneid is a site's
    features["feature_id"] = table.cells[id_column] if id_column else _ids_by_place(table, features)
    warnings = _separate_dates(table, features)
    _check_ids(table, id_column, features["feature_id"])
    return features[[name for name in COLUMNS if name in features]].reset_index(drop=True), warnings


def _located(table: UserTable, columns: dict[str, str], features: pd.DataFrame, id_column: str | None) -> pd.DataFrame:
    """With chrom, strand and position if the table tells where its rows lie, and otherwise with no position."""
    unplaced = features.drop(columns="position", errors="ignore")
    strands = features["strand"].str.lower().map(STRANDS).fillna(".") if "strand" in columns else None
    given = pd.Series(".", features.index) if strands is None else strands
    if "position" in columns and ("chrom" in columns or {"gene_id", "strand"} <= set(columns)):
        located = features.assign(strand=given, position=_positions(table, columns["position"]))
    elif windows := _site_windows(table, id_column):
        names = table.cells[id_column or columns["chrom"]]
        located = features.assign(strand=given, position=sites_in_windows(names, given, *windows))
    elif id_column and (places := places_in(table.cells[id_column])) is not None:
        located = features.assign(**places).assign(strand=places["strand"].mask(places["strand"] == ".", given))
    else:
        return unplaced
    in_gene = features["gene_id"].notna() if "gene_id" in features else pd.Series(False, features.index)
    if strands is not None and (located["strand"] != ".").any():
        unknown = (located["strand"] == ".") & (in_gene | ~features["strand"].str.lower().isin((*_NO_GENE, "*")))
        refuse(table, columns["strand"], unknown, "is not a strand. Give + or - for each site of a gene.")
    if "chrom" in columns:
        nameless = (features["chrom"] == "") & in_gene
        refuse(table, columns["chrom"], nameless, "is not a chromosome. Give one for each site of a gene.")
    return located if "chrom" in located else located.assign(chrom="NA")


def _positions(table: UserTable, column: str) -> np.ndarray:
    text, positions = table.cells[column], table.counts([column])[:, 0]
    impossible = (positions < 1) | (positions > MAX_POSITION) | (positions % 1 != 0)
    refuse(table, column, impossible, "is not a position. Give whole numbers, counted from 1.")
    rounded = text.str.fullmatch(r"\d(?:[.,]\d{1,5})?[eE].*") & ~text.str.fullmatch(R_NUMBER)
    refuse(table, column, rounded, "is a position that a spreadsheet may have rounded. Save it with all its digits.")
    return positions.astype(np.int64) - 1


def _site_windows(table: UserTable, id_column: str | None) -> tuple[np.ndarray, np.ndarray] | None:
    """None for a table of genes, which featureCounts gives a list of exons, or of transcripts."""
    start = table.find(*START_COLUMNS)
    if not start or table.cells.empty or (id_column and id_column == table.find(*TRANSCRIPT_COLUMNS)):
        return None
    if table.cells[start].str.contains(";|^NA$|^$").any():
        return None
    windows = named_windows(replace(table, cells=table.cells.drop(columns="column 1", errors="ignore")))
    return windows if windows and np.median(windows[1] - windows[0]) <= WIDEST_WINDOW else None


def place_ids(features: pd.DataFrame) -> pd.Series:
    """IDs such as chr1:100:+, with a number added where a place has several rows."""
    places = zip(*(features[name].tolist() for name in _PLACE), strict=True)
    ids = pd.Series([f"{chrom}:{at + 1}:{strand}" for chrom, strand, at in places], features.index, dtype=str)
    return _numbered(ids, ids.duplicated())


def _numbered(ids: pd.Series, chosen: pd.Series) -> pd.Series:
    return ids.mask(chosen, ids + "_" + (ids.groupby(ids).cumcount() + 1).astype(str)) if chosen.any() else ids


def _ids_by_place(table: UserTable, features: pd.DataFrame) -> pd.Series:
    if "position" not in features:
        raise InputError(
            f"{table.path}: its rows have no IDs, and are not placed as sites are. Add a column feature_id, or give "
            "chrom, strand and position."
        )
    return place_ids(features)


def _separate_dates(table: UserTable, features: pd.DataFrame) -> list[str]:
    """Keep apart the genes that share a date: by their chromosome, or else as rows with no gene."""
    ids = features["feature_id"]
    dates = {name: dates_among(features[name].unique()) for name in features.filter(["gene_id", "gene_name"])}
    dates["feature_id"] = dates_among(ids) if "position" not in features else set()
    features["feature_id"] = _numbered(ids, ids.isin(dates["feature_id"]) & ids.duplicated(keep=False))
    handling = "They cannot be found by name, or in gene sets."
    if dates.get("gene_id"):
        genes = features["gene_id"]
        dated = genes.isin(dates["gene_id"])
        if "chrom" in features and (features["chrom"] != "NA").all():
            features["gene_id"] = genes.mask(dated, genes + "_" + features["chrom"].astype(str))
            handling = "They were told apart by their chromosomes."
        elif (genes == ids).all():
            features["gene_id"] = features["feature_id"]
        else:
            features["gene_id"] = genes.mask(dated)
            handling = "Their rows were given to no gene."
    found = set().union(*dates.values())
    return [dates_warning(table.path.name, found, handling)] if found else []


def _check_ids(table: UserTable, column: str | None, ids: pd.Series) -> None:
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
