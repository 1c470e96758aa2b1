"""What each kind of data and event hands to the test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import special

from utrswitch.coverage.library import Library
from utrswitch.reference.region import Region
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows

TESTED = "tested"
_FEWEST_BASES = 50
_PLAUSIBLE = 0.05  # a cut is within the interval if it has this share of the best one's evidence
ISOFORM_COLUMNS = ["region", "site", "site_low", "site_high", "share_reference", "share_target"]


@dataclass(frozen=True)
class Choice:
    """One split for each of some regions of a batch. Matrices are those regions by all the run's libraries."""

    region: np.ndarray
    columns: pd.DataFrame  # site, site_low, site_high, and any of site_signal, known_site and site_probability
    distal: np.ndarray  # reads as counted
    proximal: np.ndarray
    usage: np.ndarray  # distal over proximal density, which noise can take above 1; NaN with no reads
    usage_error: np.ndarray  # of the log of its common scale
    gain: np.ndarray  # how much decay favours the shorter isoform at the site
    isoforms: pd.DataFrame | None = None  # where there may be more than two: ISOFORM_COLUMNS, 5' to 3'
    refusal: np.ndarray | None = None  # the status of a region whose change cannot be a switch; "" for the others

    def scale(self, top: np.ndarray) -> np.ndarray:
        """Bumps make the common scale of usage unsure, but no share is above 1. This is its median, given that."""
        error, log_top = self.usage_error.clip(1e-4), np.log(top.clip(1e-9))
        return np.exp(error * special.ndtri_exp(special.log_ndtr(-log_top / error) - np.log(2)))

    @property
    def blind_scale(self) -> np.ndarray:
        """The scale that leaves room above the typical library."""
        reads = self.distal + self.proximal
        usage, weight = np.nan_to_num(self.usage), ~np.isnan(self.usage) * reads / (reads + 100)
        mean = (weight * usage).sum(1) / weight.sum(1).clip(1e-9)
        scatter = np.sqrt((weight * (usage - mean[:, None]) ** 2).sum(1) / weight.sum(1).clip(1e-9))
        return self.scale(np.minimum(mean + scatter, usage.max(1, initial=0)))


def undo_decay(ratio: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """From a ratio of densities at a site to the longer isoform's share. What is above 1 is left as it is."""
    return np.where(ratio < 1, ratio * gain / (1 + ratio.clip(max=1) * (gain - 1)), ratio)


class Batch(Protocol):
    """Some regions, ready to be tested for any contrast."""

    @property
    def rows(self) -> pd.DataFrame:
        """`region_rows` columns, with the `status` that holds whatever the contrast, and `end_used`."""

    @property
    def reads(self) -> np.ndarray:
        """Regions by libraries."""

    @property
    def splits(self) -> Splits: ...

    @property
    def checks(self) -> Splits | None:
        """Comparisons that must change the same way as the split that their `number` names."""

    @property
    def middle(self) -> np.ndarray:
        """The numbers of the splits whose distal part lies between two cuts."""

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        """Given the tests of `splits`: the one split to report for each region there, over all libraries."""


class TandemRegions(Batch, Protocol):
    @property
    def blind_choice(self) -> Choice:
        """The likeliest split of each region that has any, without looking at the labels."""

    @property
    def blind_sites(self) -> list[tuple[Choice, list[str]]]:
        """`blind_choice`, then further well-supported sites. Each has its yardstick for other runs, as JSON."""


@dataclass(frozen=True)
class Untested:
    """Regions that no contrast can test, so that they only need their rows."""

    rows: pd.DataFrame
    reads: np.ndarray


def region_rows(regions: Sequence[Region], order: np.ndarray) -> pd.DataFrame:
    """`order` sorts the rows of the final tables, and is not written."""
    names = ("region_id", "gene_id", "gene_name", "chrom", "start", "end", "strand", "event")
    rows = pd.DataFrame({"order": order} | {name: [getattr(region, name) for region in regions] for name in names})
    rows["start"] += 1
    return rows


def untested_reasons(
    regions: Sequence[Region], libraries: Sequence[Library], bases: np.ndarray, otherwise: str
) -> np.ndarray:
    present = {chrom: any(lib.has_contig(chrom) for lib in libraries) for chrom in {region.chrom for region in regions}}
    absent = np.array([not present[region.chrom] for region in regions], bool)
    lengths = np.array([region.end - region.start for region in regions])
    masked = (bases < _FEWEST_BASES) & (bases < lengths)
    inner = np.array([region.event != "tandem" for region in regions], bool)
    reasons = ["chromosome_not_in_alignments", "overlaps_neighbour", "no_site_found"]
    return np.select([absent, masked, inner], reasons, otherwise)


def best_and_plausible(splits: Splits, p_value: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each region, the numbers of its best split and of the first and last that are nearly as good."""
    evidence = splits.weight / p_value
    best = best_rows(splits.region, evidence)
    plausible = evidence >= _PLAUSIBLE * evidence[best][np.searchsorted(splits.region[best], splits.region)]
    first, last = (best_rows(splits.region, np.where(plausible, sign * splits.number, -np.inf)) for sign in (-1, 1))
    return splits.number[best], splits.number[first], splits.number[last]
