"""Gene sets, matched to the genes of a run or a list."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from utrswitch.enrichment.background import Background
from utrswitch.enrichment.gene_sets import GeneSet
from utrswitch.reference.gene_index import GeneIndex
from utrswitch.settings.report import EnrichSettings
from utrswitch.stats.fdr import benjamini_hochberg
from utrswitch.stats.over_representation import call_chances, hypergeometric_tail

COLUMNS = [
    *("gene_set", "list", "size", "overlap", "expected", "fold_enrichment", "p_value", "q_value", "genes"),
    *("list_size", "background_size", "hypergeometric_p_value", "source", "description"),
]


def _by_best_names(sets: list[GeneSet], find: Callable[[str], list[int]]) -> list[GeneSet]:
    """Of a file's kinds of name, the one that finds the most genes. Mixing them would match numbers by chance."""
    names: dict[str, dict[int, set[str]]] = {}
    for one in sets:
        for kind, genes in enumerate((one.genes, *one.other_names) if one.other_names else ()):
            names.setdefault(one.source, {}).setdefault(kind, set()).update(genes)
    found = {
        source: [sum(bool(find(name)) for name in own) for own in kinds.values()] for source, kinds in names.items()
    }
    best = {source: counts.index(max(counts)) for source, counts in found.items()}
    return [
        replace(one, genes=(one.genes, *one.other_names)[min(best.get(one.source, 0), len(one.other_names))])
        for one in sets
    ]


class Collection:
    def __init__(self, sets: list[GeneSet], names: list[str], index: GeneIndex, settings: EnrichSettings) -> None:
        """`names` are what to call the genes that `index` numbers."""
        find = cache(index.find)
        sets = _by_best_names(sets, find)
        self._sets, self._names, self._settings = sets, np.array(names, dtype=object), settings
        members = [sorted({gene for name in gene_set.genes for gene in find(name)}) for gene_set in sets]
        self._gene = np.array([gene for genes in members for gene in genes], dtype=np.int64)
        self._set = np.repeat(np.arange(len(sets)), [len(genes) for genes in members])
        listed: dict[str, set[str]] = {}
        for gene_set in sets:
            listed.setdefault(gene_set.source, set()).update(gene_set.genes)
        described = Counter(gene_set.source for gene_set in sets if find(gene_set.description))
        totals = Counter(gene_set.source for gene_set in sets)
        self._undescribed = [source for source, count in described.items() if 2 * count > totals[source]]
        self._files = {
            source: {
                "names": len(genes),
                "matched": sum(bool(find(name)) for name in genes),
                "example": min(genes, default=""),
            }
            for source, genes in listed.items()
        }

    def matched(self, genes: np.ndarray) -> int:
        """How many of these genes are in some set."""
        return int(np.isin(genes, self._gene).sum())

    def facts(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "test": settings.enrichment_test,
            "alpha": settings.alpha,
            "sets": len(self._sets),
            "files": self._files,
        }

    def warnings(self) -> list[str]:
        ours = f" (such as {self._names[0]})" if len(self._names) else ""
        return [
            f"{source}: none of its genes (such as {file['example']}) is among the genes of this analysis{ours}, so "
            "its sets were not tested. What to do: use sets for the same species, with the same kind of symbol or ID."
            for source, file in self._files.items()
            if not file["matched"]
        ] + [
            f"{source}: its second column holds genes, but in a GMT file that column is a description, and it was not "
            "counted. What to do: if those genes belong to the sets, insert a column before them."
            for source in self._undescribed
        ]

    def test(self, background: Background) -> pd.DataFrame:
        """A row for each set and each list that has genes, best first. The FDR holds within a list."""
        kept = np.isin(self._gene, background.genes)
        sizes = np.bincount(self._set[kept], minlength=len(self._sets))
        fits = (sizes >= self._settings.min_set_size) & (sizes <= (self._settings.max_set_size or np.inf))
        members = np.searchsorted(background.genes, self._gene[kept & fits[self._set]])
        sets = [self._sets[number] for number in np.flatnonzero(fits)]
        about = {
            "gene_set": [gene_set.name for gene_set in sets],
            "source": [gene_set.source for gene_set in sets],
            "description": [gene_set.description or None for gene_set in sets],
        }
        tables = [
            self._test_list(background, called, members, sizes[fits]).assign(list=name, **about)
            for name, called in background.lists.items()
            if called.any() and sets
        ]
        if not tables:
            return pd.DataFrame(columns=COLUMNS)
        return pd.concat(tables)[COLUMNS].sort_values(["p_value", "gene_set", "list", "source"], ignore_index=True)

    def _test_list(
        self, background: Background, called: np.ndarray, members: np.ndarray, sizes: np.ndarray
    ) -> pd.DataFrame:
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        overlap = np.add.reduceat(called[members].astype(np.int64), bounds[:-1])
        p_values = plain = hypergeometric_tail(overlap, sizes, int(called.sum()), len(called))
        chances = np.full(len(called), called.mean())
        if background.covariates is not None and self._settings.enrichment_test == "corrected":
            from utrswitch.enrichment.weighted import weighted_tail  # numba is slow to load

            chances = call_chances(called, background.covariates)
            p_values = weighted_tail(overlap, members, bounds, chances, int(called.sum()))
        expected = np.add.reduceat(chances[members], bounds[:-1])
        hits = np.split(self._names[background.genes[members[called[members]]]], np.cumsum(overlap)[:-1])
        return pd.DataFrame(
            {
                "size": sizes,
                "overlap": overlap,
                "expected": expected.round(4),
                "fold_enrichment": (overlap / expected).round(4),
                "p_value": p_values,
                "q_value": benjamini_hochberg(p_values),
                "genes": [",".join(sorted(names)) or None for names in hits],
                "list_size": called.sum(),
                "background_size": len(called),
                "hypergeometric_p_value": plain,
            }
        )
