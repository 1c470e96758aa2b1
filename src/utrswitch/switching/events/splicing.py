"""In RNA-seq, a change in splicing within a last exon leaves the same step as a change of poly(A) site."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from utrswitch.reference.region import Region
from utrswitch.switching.test.findings import Findings

_NEAR = 50  # about as well as a site is placed


def without_splicing(found: Findings, regions: Sequence[Region]) -> Findings:
    """Withdraw the tests whose site lies where the annotation splices an isoform, such as a target of decay."""
    tests = found.tests
    places = zip(tests["order"].tolist(), tests["site"].tolist(), strict=True)
    spliced = np.array(
        [any(abs(site - 1 - splice) <= _NEAR for splice in regions[order].splice_sites) for order, site in places], bool
    )
    withdrawn = tests["order"][spliced]

    def others(table: pd.DataFrame) -> pd.DataFrame:
        return table[~table["order"].isin(withdrawn)]

    tests = tests.assign(status=tests["status"].mask(spliced, "at_splice_site"), p_value=tests["p_value"].mask(spliced))
    return Findings(tests, others(found.sample_usage), others(found.segments))
