"""The part of each tested region that only its longer isoforms have."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from utrswitch.reference.region import Region
from utrswitch.results.isoforms import FAR, SPLICED_EVENTS, long_isoforms, past_site
from utrswitch.results.reader import SWITCHES

MAX_SEGMENT = 50_000  # nt


class Hits(NamedTuple):
    """Positions count from the start of each segment's window, along its strand."""

    segment: np.ndarray
    start: np.ndarray
    end: np.ndarray
    match: np.ndarray  # the kind of seed match; else None


@dataclass(frozen=True)
class DistalSegments:
    """A window runs from `margin` before the earliest site of the interval to the end that was tested."""

    rows: pd.DataFrame  # of switches.tsv; a spliced segment has a row for each exon
    plus: np.ndarray
    low: np.ndarray  # the window, on the genome
    high: np.ndarray
    earliest: np.ndarray  # where in the window the segment may begin, at the earliest
    likeliest: np.ndarray
    latest: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.maximum(self.high - self.low - self.likeliest, 0)

    @property
    def comparable(self) -> np.ndarray:
        """Spliced segments are only searched. They hold coding exons, and share a last exon with a tandem one."""
        return ~self.rows["event"].isin(SPLICED_EVENTS).to_numpy(bool)

    def counts(self, hits: Hits) -> np.ndarray:
        """Hits in each segment. One that the site cuts through is lost too."""
        return np.bincount(hits.segment[hits.end > self.likeliest[hits.segment]], minlength=len(self.rows))

    def on_genome(self, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
        plus, low, high = self.plus[hits.segment], self.low[hits.segment], self.high[hits.segment]
        return np.where(plus, low + hits.start, high - hits.end), np.where(plus, low + hits.end, high - hits.start)


def is_unspliced(switches: pd.DataFrame) -> pd.Series:
    """Is all from the site to the end one piece of the RNA? Between last exons, or far sites, there are introns."""
    length = (switches["end_used"].astype(float) - switches["site"].astype(float)).abs()
    return (switches["status"] == "tested") & ~switches["event"].isin(SPLICED_EVENTS) & (length <= MAX_SEGMENT)


def tested_segments(switches: pd.DataFrame, margin: int, regions: Mapping[str, Region]) -> DistalSegments:
    """Every unspliced segment, and each exon of a called segment that is spliced."""
    called = switches[switches["call"].isin(SWITCHES)]
    isoforms = long_isoforms(called, switches, regions)
    exons = [
        (row.Index, *exon)
        for row in called.itertuples()
        for exon in isoforms.get(row.region_id, ())
        if past_site((exon,), row.site, row.strand)
    ]
    index, first, last = np.array(exons, np.int64).reshape(-1, 3).T
    whole = switches[is_unspliced(switches)].assign(first=-FAR, last=FAR)
    rows = pd.concat([whole, switches.loc[index].assign(first=first, last=last)])
    rows = rows.sort_values(["region_id", "first"], ignore_index=True)
    plus = (rows["strand"] == "+").to_numpy(bool)
    site, site_low, site_high, end = (
        rows[name].fillna(rows["site"]).to_numpy(np.int64) for name in ("site", "site_low", "site_high", "end_used")
    )
    # A site is the 1-based last base of the shorter isoform, so on the plus strand it is also the 0-based next base.
    low = np.where(plus, np.minimum(site_low - margin, end), end - 1)
    high = np.where(plus, end, np.maximum(site_high - 1 + margin, end - 1))
    low, high = np.clip([low, high], rows["first"].to_numpy(), rows["last"].to_numpy())
    earliest, likeliest, latest = (
        np.where(plus, on_plus - low, high - on_minus + 1)
        for on_plus, on_minus in ((site_low, site_high), (site, site), (site_high, site_low))
    )
    return DistalSegments(rows, plus, low, high, earliest, likeliest.clip(0), latest)
