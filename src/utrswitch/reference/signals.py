"""Poly(A) signals: the hexamers that lie some 10 to 30 nt before a cleavage site."""

import numpy as np

# Share of human poly(A) sites that have each (Tian et al. 2005, Nucleic Acids Research 33:201).
SIGNAL_FREQUENCIES = {
    "AATAAA": 0.532,
    "ATTAAA": 0.168,
    "TATAAA": 0.044,
    "AGTAAA": 0.037,
    "AAGAAA": 0.030,
    "AATATA": 0.021,
    "AATACA": 0.020,
    "CATAAA": 0.019,
    "GATAAA": 0.018,
    "AATGAA": 0.016,
    "TTTAAA": 0.012,
    "ACTAAA": 0.009,
    "AATAGA": 0.006,
}
SIGNALS = tuple(SIGNAL_FREQUENCIES)  # the most frequent first
FREQUENCIES = np.array(list(SIGNAL_FREQUENCIES.values()))

_BASE_CODES = np.full(256, 4, np.uint8)
_BASE_CODES[list(b"ACGT")] = range(4)


def base_codes(sequence: bytes) -> np.ndarray:
    """0 to 3 for A, C, G and T, and 4 for anything else."""
    return _BASE_CODES[np.frombuffer(sequence, np.uint8)]


def word_codes(sequence: bytes, length: int) -> np.ndarray:
    """The word that starts at each position, as a number in base 5."""
    bases = base_codes(sequence)
    codes = np.zeros(max(len(bases) - length + 1, 0), np.int32)
    for offset in range(length):
        codes *= 5
        codes += bases[offset : offset + len(codes)]
    return codes


_SIGNAL_INDEX = np.full(5**6, -1, np.int8)
_SIGNAL_INDEX[word_codes("".join(SIGNALS).encode(), 6)[::6]] = range(len(SIGNALS))


def find_signals(sequence: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return where each signal starts in an upper-case sequence, and its index in SIGNALS. Signals may overlap."""
    index = _SIGNAL_INDEX[word_codes(sequence, 6)]
    starts = np.flatnonzero(index >= 0)
    return starts, index[starts].astype(np.intp)
