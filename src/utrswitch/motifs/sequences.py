"""Finds motifs and microRNA seed matches in the segments, and says how many their composition predicts."""

import numpy as np

from utrswitch.motifs.segments import DistalSegments, Hits
from utrswitch.motifs.targets import IUPAC, Motif
from utrswitch.reference.genome import Genome
from utrswitch.reference.signals import base_codes, word_codes

WORD = 6  # letters of the index
_SEED_MATCHES = np.array(["", "7mer-A1", "7mer-m8", "8mer"], object)
_CODES = {letter: base_codes(bases.encode()).tolist() for letter, bases in IUPAC.items()}


class SegmentText:
    """All windows as one text, with an index of its words, so that a search costs little more than its hits."""

    def __init__(self, segments: DistalSegments, genome: Genome) -> None:
        places = zip(segments.rows["chrom"], segments.low, segments.high, segments.rows["strand"], strict=True)
        windows = [genome.fetch(*place) for place in places]
        gap = b"N" * WORD
        text = gap.join([b"", *windows, b""])
        self._starts = np.cumsum([WORD, *(len(window) + WORD for window in windows)])[:-1]
        self._bases = base_codes(text)
        words = word_codes(text, WORD).astype(np.uint16)
        self._places = np.argsort(words, kind="stable")
        self._bounds = np.append(0, np.cumsum(np.bincount(words, minlength=5**WORD)))
        pairs = [
            np.bincount(word_codes(window[start:], 2), minlength=25)
            for window, start in zip(windows, segments.likeliest, strict=True)
        ]
        counts = np.reshape(pairs, (-1, 5, 5))[:, :4, :4].transpose(1, 2, 0)
        self.known = counts.sum(axis=(0, 1))  # about the number of bases in each segment that are not N
        smoothed = np.ascontiguousarray(counts + 0.5)
        self.shares = smoothed.sum(axis=1) / smoothed.sum(axis=(0, 1))  # A, C, G and T by segments
        self._next = smoothed / smoothed.sum(axis=1, keepdims=True)

    def find(self, motif: Motif) -> Hits:
        if motif.kind == "seed":
            start, end, match = self._seed_matches(motif.sequence)
        else:
            start = self._occurrences(motif.sequence)
            end, match = start + len(motif.sequence), np.full(len(start), None)
        segment = np.searchsorted(self._starts, start, "right") - 1
        return Hits(segment, start - self._starts[segment], end - self._starts[segment], match)

    def predicted(self, motif: Motif) -> np.ndarray:
        """Hits to expect in each segment from its length and its own dinucleotide frequencies."""
        patterns = [motif.sequence, motif.sequence[1:] + "A"] if motif.kind == "seed" else [motif.sequence]
        return np.asarray(self.known * sum(map(self._chance, patterns)))

    def _chance(self, pattern: str) -> np.ndarray:
        ending_in = {base: self.shares[base] for base in _CODES[pattern[0]]}
        for letter in pattern[1:]:
            ending_in = {
                base: sum(chance * self._next[last, base] for last, chance in ending_in.items())
                for base in _CODES[letter]
            }
        return np.asarray(sum(ending_in.values()))

    def _seed_matches(self, pattern: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The match to bases 2 to 7, with a match to base 8 before it, an A after it, or both."""
        core = self._occurrences(pattern[1:])
        eighth, adenine = self._bases[core - 1] == _CODES[pattern[0]][0], self._bases[core + 6] == 0
        kept = eighth | adenine
        return (core - eighth)[kept], (core + 6 + adenine)[kept], _SEED_MATCHES[(2 * eighth + adenine)[kept]]

    def _occurrences(self, pattern: str) -> np.ndarray:
        """Look up the pattern's most telling word, then check its other letters."""
        allowed = [_CODES[letter] for letter in pattern] + [list(range(5))] * (WORD - len(pattern))
        offsets = range(len(allowed) - WORD + 1)
        offset = min(offsets, key=lambda first: np.prod([len(codes) for codes in allowed[first : first + WORD]]))
        words = [0]
        for codes in allowed[offset : offset + WORD]:
            words = [5 * word + code for word in words for code in codes]
        starts = np.concatenate([self._places[self._bounds[word] : self._bounds[word + 1]] for word in words]) - offset
        starts = starts[(starts >= 0) & (starts + len(pattern) <= len(self._bases))]
        for index in (*range(offset), *range(offset + WORD, len(pattern))):
            starts = starts[np.isin(np.arange(5), allowed[index])[self._bases[starts + index]]]
        return starts
