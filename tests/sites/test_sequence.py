import numpy as np
import pytest

from utrswitch.sites.sequence import AFTER, BEFORE, primed


@pytest.mark.parametrize(
    ("before", "after", "alone", "vouched_for"),
    [
        ("", "AGAAATATGTCTGATAAAAG", False, False),  # after human MT-ND1
        ("", "AAGAACAAGA", True, False),
        ("", "CCAAAAAAGG", True, False),
        ("AAAAAA", "", True, False),
        ("", "AAAAA", False, False),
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
