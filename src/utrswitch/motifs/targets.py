"""What is searched for in the segments that a switch loses or gains."""

from dataclasses import dataclass

import numpy as np

IUPAC = {
    **{base: base for base in "ACGT"},
    **{"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"},
    **{"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT"},
}


@dataclass(frozen=True)
class Motif:
    kind: str  # "seed" or "motif"
    name: str
    sequence: str  # in IUPAC letters for DNA; for a seed, the match to the microRNA's bases 2 to 8


@dataclass(frozen=True)
class FeatureSet:
    """The intervals of a BED file that go by one name."""

    name: str
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray  # "+", "-", or "." for both
