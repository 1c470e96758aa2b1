"""What each kind of data and event hands to the test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from utrswitch.model.regions import Region
from utrswitch.stats.splits import Splits
from utrswitch.switching.question import Question

TESTED = "tested"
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

    def blind_choice(self) -> Choice:
        """The likeliest split of each region that has any, without looking at the labels."""

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        """Given the tests of `splits`: the one split to report for each region there, over all libraries."""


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
