import numpy as np
import pandas as pd
import pytest

from utrswitch.sites.sequence import AFTER, BEFORE, judge_sequences, primed


@pytest.mark.parametrize(
    ("before", "after", "alone", "vouched_for"),
    [
        ("", "AGAAATATGTCTGATAAAAG", False, False),  # after human MT-ND1
        ("", "AAGAACAAGA", True, False),
        ("", "CCAAAAAAGG", True, False),
        ("AAAAAA", "", True, False),
        ("", "AAAA", False, False),
        ("", "AAAAA", True, False),
        ("", "CAAAAA", False, False),
        ("", "AAAAAAAGAAAAAAA", True, True),
        ("AAAAAAAAAAAAC", "", True, True),
        ("", "C" * 40 + "A" * 20, False, False),
    ],
)
def test_a_rich_stretches_at_a_placed_site(before, after, alone, vouched_for):
    is_a = np.array([[base == "A" for base in before.rjust(BEFORE, "C") + after.ljust(AFTER, "C")]] * 2)
    assert list(primed(is_a, np.array([True, True]), np.array([False, True]))) == [alone, vouched_for]


def test_a_pile_edge_is_checked_further_downstream():
    is_a = np.zeros((2, BEFORE + AFTER), bool)
    is_a[:, BEFORE + 60 : BEFORE + 75] = True
    assert list(primed(is_a, np.array([True, False]), np.array([False, False]))) == [False, True]


def test_real_internal_priming_is_told_from_real_sites(data):
    """Zebrafish sites of Sheppard, Lawson and Zhu (2013). The rules were chosen on the other half of the rows."""
    sites = pd.read_table(data / "internal_priming/zebrafish_sites.tsv.gz")[1::2]
    text = "".join(sites["upstream.seq"] + sites["downstream.seq"].str.ljust(AFTER, "N")).encode()
    is_primed = judge_sequences(text, np.ones(len(sites), bool), np.zeros(len(sites), bool)).is_primed
    sensitivity, specificity = is_primed[sites["y"] == 0].mean(), 1 - is_primed[sites["y"] == 1].mean()
    print(f"sensitivity {sensitivity:.3f}, specificity {specificity:.3f}")
    assert sensitivity > 0.95
    assert specificity > 0.95
