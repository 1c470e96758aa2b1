"""Where a table puts its poly(A) sites: at a position, in a window, or inside their IDs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.files.intervals import bed_spans, data_rows
from utrswitch.files.separators import loose_key
from utrswitch.files.user_tables import UserTable

CHROM_COLUMNS = ("chrom", "chr", "chromosome", "seqnames", "seqname", "contig", "chromosome_name", "seqid")
POSITION_COLUMNS = ("position", "pos", "coord", "coordinate", "pas_position", "site_position", "cleavage_site")
START_COLUMNS, END_COLUMNS = ("start", "chrom_start"), ("end", "chrom_end", "stop")
STRANDS = {
    **dict.fromkeys(("+", "+1", "1", "plus", "forward", "f"), "+"),
    **dict.fromkeys(("-", "\N{MINUS SIGN}", "\N{EN DASH}", "-1", "minus", "reverse", "r"), "-"),
}

_CHROM = r"(?:.*?[:;|])??(?P<chrom>[^:;|]+)"  # a gene's name may come first
_SPAN = r"(?P<low>\d{1,12})(?:(?:-|\.\.|(?<=\d{3})[:;|_])(?P<high>\d{1,12}))?"
_REST = r"(?:[:;|_].*)?"
_ID_FORMS = (
    rf"{_CHROM}[:;|](?P<strand>[-+])[:;|]{_SPAN}{_REST}",  # chr1:+:100
    rf"{_CHROM}[:;|]{_SPAN}[:;|(_]?(?P<strand>[-+])\)?{_REST}",  # chr1:100:+ and chr1:90-100(+)
    rf"{_CHROM}:(?P<low>\d{{1,12}})-(?P<high>\d{{1,12}}):(?P<strand>-?1)",  # Sierra
    rf"(?P<chrom>.+?)[-_]{_SPAN}_(?P<strand>[-+fr]|plus|minus)",  # polyApipe
    rf"(?P<chrom>.+?)_(?P<strand>[-+])_{_SPAN}",
    rf"(?P<chrom>chr[^-:_]+|[0-9XYIV]{{1,4}}(?=:))[-:_](?=\d{{3}}){_SPAN}(?P<strand>)",
)
_FEW_ROWS = 20


def places_in(ids: pd.Series) -> pd.DataFrame | None:
    """The chrom, strand and 0-based position in each ID, if all have one form. With no strand, it is "."."""
    for form in _ID_FORMS if len(ids) else ():
        if not re.fullmatch(form, ids.iloc[0]):
            continue
        parts = ids.astype(object).str.extract(f"^{form}$")
        if parts["low"].notna().all():
            strand = parts["strand"].map(STRANDS).fillna(".")
            low, high = (edge.to_numpy(np.int64) for edge in (parts["low"], parts["high"].fillna(parts["low"])))
            # SCAPE's second number is a spread, and no end.
            position = three_prime_ends(strand, low - 1, np.maximum(low, high))
            return pd.DataFrame({"chrom": parts["chrom"], "strand": strand, "position": position.clip(0)})
    return None


def three_prime_ends(strand: pd.Series, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The last base of each half-open window, or its middle where the strand is not known."""
    start, strands = np.minimum(start, end - 1), strand.to_numpy(object)
    return np.select([strands == "+", strands == "-"], [end - 1, start], (start + end) // 2)


def sites_in_windows(names: pd.Series, strand: pd.Series, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A window stands for its 3' end, unless its name holds one position inside it, as in PolyASite's 4:132345015:+."""
    words = pc.split_pattern_regex(pa.array(names.to_numpy(object), pa.large_string()), r"\D+")
    row, digits = pc.list_parent_indices(words).to_numpy(), words.flatten()
    usable = pc.match_substring_regex(digits, r"^\d{1,15}$")
    row, number = row[usable.to_numpy(zero_copy_only=False)], digits.filter(usable).cast(pa.int64()).to_numpy()
    inside = (start[row] <= number) & (number <= end[row])
    row, number = row[inside], number[inside]
    alone = (np.bincount(row, minlength=len(start))[row] == 1) & (number > start[row])
    row, site = row[alone], number[alone] - 1
    sites = three_prime_ends(strand, start, end)
    named_after_an_edge = len(row) > _FEW_ROWS and ((site == start[row]).all() or (site == end[row] - 1).all())
    if not named_after_an_edge:
        sites[row] = site
    return sites


def named_windows(table: UserTable) -> tuple[np.ndarray, np.ndarray] | None:
    """Half-open windows, from columns named start and end. They count from 1, unless they stand as in a BED file."""
    columns = [table.find(*names) for names in (CHROM_COLUMNS, START_COLUMNS, END_COLUMNS)]
    if None in columns:
        return None
    start, end = bed_spans(table, table.cells[columns])
    as_bed = list(table.cells.columns[:3]) == columns and loose_key(str(columns[0])) != "seqnames"
    from_zero = (as_bed or loose_key(str(columns[1])) == "chromstart" or (end - start == 1).all()) and (
        end > start
    ).all()
    return (start if from_zero else start - 1).clip(0), end


def as_bed6(table: UserTable, what: str) -> pd.DataFrame:
    """The rows of a file with no named columns: BED with the strand in its 4th, 5th or 6th column, or SAF.

    The first columns are chrom, start, end, name and strand, with 0-based starts. The file's others follow.
    """
    rows = data_rows(table)
    at = next((at for at in (5, 4, 3) if at < rows.shape[1] and rows.iloc[:, at].isin(("+", "-")).any()), None)
    if at is None:
        raise table.error(rows.index[0], f"{what} need their strand, + or -, in the sixth column of a BED file.")
    is_saf = at == 4 and _width(rows, 2) < _width(rows, 1)
    own = [1, 2, 3, 0, 4] if is_saf else [0, 1, 2, 3, at]
    start, end = bed_spans(table, rows.iloc[:, own])
    bed = rows.iloc[:, own].set_axis(["chrom", "start", "end", "name", "strand"], axis=1)
    others = rows.iloc[:, [column for column in range(rows.shape[1]) if column not in own]]
    return bed.assign(start=(start - is_saf).clip(0), end=end).join(others)


def _width(rows: pd.DataFrame, column: int) -> float:
    """Of the first row, were this column its start."""
    start, end = pd.to_numeric(rows.iloc[0, column : column + 2].astype(object), errors="coerce")
    return float(end - start) if end >= start else np.inf
