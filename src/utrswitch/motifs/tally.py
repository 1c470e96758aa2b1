"""Collects the hits in called segments, and tests each motif for over-representation among them."""

import numpy as np
import pandas as pd

from utrswitch.motifs.matched_sets import MatchedSets
from utrswitch.motifs.segments import DistalSegments, Hits
from utrswitch.results.reader import FATES
from utrswitch.stats.fdr import benjamini_hochberg

REGION_COLUMNS = ["region_id", "gene_id", "gene_name", "chrom", "strand", "call"]
MOTIF_COLUMNS = ["kind", "name", "sequence"]
TEST_COLUMNS = ["effect", *MOTIF_COLUMNS, "segments", "segments_with_hit", "hits", "expected_hits", "p_value"]


class MotifTally:
    def __init__(self, segments: DistalSegments, usable: np.ndarray, composition: np.ndarray) -> None:
        """Only `usable` segments are compared. `composition` is segments by columns, of which there may be none."""
        self._segments, usable = segments, usable & segments.comparable
        calls, reads = segments.rows["call"], segments.rows[["reads_reference", "reads_target"]].sum(axis=1)
        covariates = np.column_stack([np.log1p(segments.lengths), np.log1p(reads.to_numpy(float)), composition])
        self._called = calls.isin(FATES).to_numpy(bool)
        self._comparisons = []
        for call, effect in FATES.items():
            called = usable & (calls == call).to_numpy(bool)
            if called.any():
                rows = np.flatnonzero(called | (usable & ~self._called))
                sets = None if called[rows].all() else MatchedSets(called[rows], covariates[rows])
                self._comparisons.append((effect, called, rows, sets))
        self._motifs: list[tuple[str, str, str | None]] = []
        self._hits: list[Hits] = []
        self._tests: list[tuple[object, ...]] = []

    def add(self, motif: tuple[str, str, str | None], hits: Hits, predicted: np.ndarray) -> None:
        """`motif` is its kind, name and sequence, and `predicted` grows with the hits that a segment has by chance."""
        listed = self._called[hits.segment] & (hits.end > self._segments.earliest[hits.segment])
        self._motifs.append(motif)
        self._hits.append(Hits(*(column[listed] for column in hits)))
        counts = self._segments.counts(hits)
        for effect, called, rows, sets in self._comparisons:
            outcome = sets.test(counts[rows], predicted[rows]) if sets else (np.nan, np.nan)
            own = counts[called]
            self._tests.append((effect, *motif, len(own), np.count_nonzero(own), own.sum(), *outcome))

    def hit_table(self) -> pd.DataFrame:
        hits = Hits(*map(np.concatenate, zip(*self._hits, strict=True)))
        motif = np.repeat(np.arange(len(self._hits)), [len(own.segment) for own in self._hits])
        table = self._segments.rows[REGION_COLUMNS].iloc[hits.segment].reset_index(drop=True)
        table["effect"] = table["call"].map(FATES)
        table[MOTIF_COLUMNS] = pd.DataFrame(self._motifs).iloc[motif].reset_index(drop=True)
        start, end = self._segments.on_genome(hits)
        sure = hits.start >= self._segments.latest[hits.segment]
        return table.assign(match=hits.match, start=start + 1, end=end, certainty=np.where(sure, "sure", "unsure"))

    def test_table(self) -> pd.DataFrame:
        return pd.DataFrame(self._tests, columns=TEST_COLUMNS)


def combined_tests(tallies: list[MotifTally]) -> pd.DataFrame:
    """One false discovery rate over all motifs and both effects."""
    tables = [tally.test_table() for tally in tallies]
    table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    expected = table["expected_hits"].astype(float)
    table.insert(len(TEST_COLUMNS) - 1, "fold_enrichment", table["hits"] / expected.where(expected > 0))
    table["q_value"] = benjamini_hochberg(table["p_value"].to_numpy(float))
    return table.sort_values(["p_value", "effect", *MOTIF_COLUMNS], ignore_index=True)
