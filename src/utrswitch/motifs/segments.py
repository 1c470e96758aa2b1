"""The part of each tested region that only its longer isoforms have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

MAX_SEGMENT = 50_000  # nt


class Hits(NamedTuple):
    """Positions count from the start of each segment's window, along its strand."""

    segment: np.ndarray
    start: np.ndarray
    end: np.ndarray
    match: np.ndarray  # the kind of seed match; else None


@dataclass(frozen=True)
class Segments:
    """A window runs from `margin` before the earliest site of the interval to the end that was tested."""

    rows: pd.DataFrame  # of switches.tsv
    plus: np.ndarray
    low: np.ndarray  # the window, on the genome
    high: np.ndarray
    earliest: np.ndarray  # where in the window the segment may begin, at the earliest
    likeliest: np.ndarray
    latest: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.maximum(self.high - self.low - self.likeliest, 0)

    def counts(self, hits: Hits) -> np.ndarray:
        """Hits in each segment. One that the site cuts through is lost too."""
        return np.bincount(hits.segment[hits.end > self.likeliest[hits.segment]], minlength=len(self.rows))

    def on_genome(self, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
        plus, low, high = self.plus[hits.segment], self.low[hits.segment], self.high[hits.segment]
        return np.where(plus, low + hits.start, high - hits.end), np.where(plus, low + hits.end, high - hits.start)


def has_segment(switches: pd.DataFrame) -> pd.Series:
    """Is all from the site to the end one piece of the RNA? Between last exons, or far sites, there are introns."""
    length = (switches["end_used"].astype(float) - switches["site"].astype(float)).abs()
    return (
        (switches["status"] == "tested") & switches["event"].isin(["tandem", "unclassified"]) & (length <= MAX_SEGMENT)
    )


def tested_segments(switches: pd.DataFrame, margin: int) -> Segments:
    rows = switches[has_segment(switches)].sort_values("region_id", ignore_index=True)
    plus = (rows["strand"] == "+").to_numpy(bool)
    site, site_low, site_high, end = (
        rows[name].fillna(rows["site"]).to_numpy(np.int64) for name in ("site", "site_low", "site_high", "end_used")
    )
    # A site is the 1-based last base of the shorter isoform, so on the plus strand it is also the 0-based next base.
    low = np.where(plus, np.minimum(site_low - margin, end), end - 1)
    high = np.where(plus, end, np.maximum(site_high - 1 + margin, end - 1))
    earliest, likeliest, latest = (
        np.where(plus, on_plus - low, high - on_minus + 1)
        for on_plus, on_minus in ((site_low, site_high), (site, site), (site_high, site_low))
    )
    return Segments(rows, plus, low, high, earliest, likeliest, latest)
