"""One BED file of counts for each sample, joined into one table of sites."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.files.intervals import check_strands, read_intervals
from utrswitch.files.user_tables import UserTable
from utrswitch.reference.site_places import as_bed6, sites_in_windows
from utrswitch.sites.count_table import CountTable, checked_counts
from utrswitch.sites.features import place_ids

_PLACE = ["chrom", "strand", "position"]
_NUMBER = r"-?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?"


def join_beds(paths: Sequence[Path], radius: int) -> CountTable:
    """Files that list the same sites keep them. Where each has its own, those within `radius` become one."""
    beds, widths = zip(*map(_read_bed, paths), strict=True)
    column = _count_column(paths, beds)
    rows = pd.concat(
        [bed[_PLACE].assign(count=bed[column], sample=number) for number, bed in enumerate(beds)], ignore_index=True
    )
    by_place = rows.groupby(_PLACE)
    places, site = by_place["count"].sum().reset_index(), by_place.ngroup().to_numpy()
    is_shared = (by_place["sample"].nunique() == len(paths)).all()
    if not is_shared:  # a peak's end is as unsure as the peak is wide
        leaders, joined = np.unique(_leaders(places, max(radius, int(np.median(widths)) // 2)), return_inverse=True)
        places, site = places.iloc[leaders].reset_index(drop=True), joined[site]
    counts = np.zeros((len(places), len(paths)))
    np.add.at(counts, (site, rows["sample"].to_numpy()), rows["count"].to_numpy())
    return CountTable(places[_PLACE].assign(feature_id=place_ids(places))[["feature_id", *_PLACE]], counts)


def _read_bed(path: Path) -> tuple[pd.DataFrame, float]:
    """The sites with every column that could hold their counts, and their usual width."""
    table = read_intervals(path)
    bed = as_bed6(table, "counts at sites")
    check_strands(table, bed["strand"], ("+", "-"))
    start, end = bed["start"].to_numpy(), bed["end"].to_numpy()
    sites = bed[["chrom", "strand"]].assign(position=sites_in_windows(bed["name"], bed["strand"], start, end))
    for column in [*bed.columns[5:7], "name"]:
        if bed[column].str.fullmatch(_NUMBER).mean() > 0.5:
            sites[column] = checked_counts(UserTable(path, table.separator, bed), [column])[:, 0]
    return sites, float(np.median(end - start))


def _count_column(paths: Sequence[Path], beds: Sequence[pd.DataFrame]) -> str:
    """The score, unless that is the same for all samples, as where bedtools has added the counts to an atlas."""
    for column in beds[0].columns[len(_PLACE) :]:
        if all(column in bed for bed in beds):
            varies = any(bed[column].nunique() > 1 or len(bed) == 1 for bed in beds)
            alike = len(beds) > 1 and all(np.array_equal(bed[column], beds[0][column]) for bed in beds)
            if varies and not alike:
                return str(column)
    raise InputError(
        f"{paths[0]}: no column holds counts that differ between the sites and between the samples. "
        "Give each sample a BED file with its counts in the fifth column."
    )


def _leaders(places: pd.DataFrame, radius: int) -> np.ndarray:
    """The strongest free place takes all free places within `radius`. `places` are sorted."""
    line = places.groupby(["chrom", "strand"]).ngroup().to_numpy() * 2**41 + places["position"].to_numpy()
    first, last = np.searchsorted(line, line - radius), np.searchsorted(line, line + radius, "right")
    leader = np.where(last - first == 1, np.arange(len(line)), -1)
    along = np.where(places["strand"] == "+", line, -line)
    order = np.lexsort((along, places["count"].to_numpy().round(6)))[::-1]
    for seed in order[leader[order] < 0].tolist():
        if leader[seed] < 0:
            around = leader[first[seed] : last[seed]]
            around[around < 0] = seed
    return leader
