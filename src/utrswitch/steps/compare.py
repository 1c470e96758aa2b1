"""Which genes switch in several contrasts, and which in one alone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.enrichment.background import Background, switch_backgrounds
from utrswitch.enrichment.collection import COLUMNS, Collection
from utrswitch.enrichment.gene_sets import read_gene_sets
from utrswitch.errors import InputError
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_pieces, write_table
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.settings.report import EnrichSettings

MAX_PAIRS_ENRICHED = 10  # pairs grow with the square of the contrasts
OVERLAP = ["first", "second", "call", "tested_in_both", "common", "only_first", "only_second", "opposite"]
LISTS = ["first", "second", "list", "gene_id", "gene_name"]
_PARTS = ("common", "only_first", "only_second")


def compare(results: Path, outdir: Path, settings: EnrichSettings) -> Notes:
    """Write comparison/: each gene's calls, each pair's overlap and gene lists, and the enrichment of the lists.

    Last-exon and intronic switches get the same tables, in a folder each.
    """
    run = Results(results)
    if len(run.plan.contrasts) < 2:
        raise InputError(f"{results}: there is nothing to compare. Run with two or more contrasts.")
    kinds: dict[str, dict[str, Background]] = defaultdict(dict)
    for name, table in run.switch_tables.items():  # a table of counts with no sites has none
        for kind, background in switch_backgrounds(table, run.genes).items():
            kinds[kind][name] = background
    notes = Notes(facts={"contrasts": list(run.switch_tables), "alpha": settings.alpha})
    collection = None
    if settings.gene_sets and len(run.switch_tables) > 1:
        sets = read_gene_sets(settings.gene_sets)
        collection = Collection(sets, run.genes["gene_name"].tolist(), run.gene_index, settings)
        if (pairs := comb(len(run.switch_tables), 2)) > MAX_PAIRS_ENRICHED:
            notes.warnings.append(
                f"Gene sets were tested for the first {MAX_PAIRS_ENRICHED} of {pairs} pairs of contrasts. "
                "What to do: for another pair, run those two contrasts alone."
            )
    for kind, backgrounds in kinds.items():
        if len(backgrounds) > 1:
            folder, calls = outdir / "comparison" / kind, _CallMatrix(backgrounds, len(run.genes))
            write_table(_calls(run.genes, calls), folder / "genes.tsv")
            write_table(_overlap(calls), folder / "overlap.tsv")
            write_pieces(_lists(run.genes, calls), folder / "lists.tsv")
            if collection:
                write_table(_enrichment(collection, backgrounds), folder / "enrichment.tsv")
    write_notes(outdir, "compare", notes)
    return notes


class _CallMatrix:
    """Contrasts by the genes that any of them calls. Only the count of genes tested in both needs the others."""

    def __init__(self, backgrounds: dict[str, Background], genes: int) -> None:
        tested = np.zeros((len(backgrounds), genes), bool)
        called = np.zeros((len(SWITCHES), *tested.shape), bool)
        for row, background in enumerate(backgrounds.values()):
            tested[row, background.genes] = True
            called[:, row, background.genes] = [background.lists[call] for call in SWITCHES]
        self.names = np.array(list(backgrounds), object)
        self.tested_in_both = _in_both(tested, tested)
        self.genes = np.flatnonzero(called.any((0, 1)))
        self.tested, self.called = tested[:, self.genes], called[:, :, self.genes]


def _in_both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of contrasts, the genes in the earlier one's row of `first` and the later one's of `second`."""
    counts = first.astype(np.float32) @ second.astype(np.float32).T  # exact up to 16 million genes
    return counts[np.triu_indices(len(first), 1)].astype(int)


def _calls(genes: pd.DataFrame, calls: _CallMatrix) -> pd.DataFrame:
    """A row for each gene that some contrast calls, and a column for each contrast."""
    shortened, lengthened = calls.called
    words = np.select(
        [shortened & lengthened, shortened, lengthened, calls.tested], ["both", *SWITCHES, "none"], "not_tested"
    )
    called = (shortened | lengthened).sum(0)
    named = genes.iloc[calls.genes].reset_index(drop=True).assign(contrasts_called=called)
    table = pd.concat([named, pd.DataFrame(words.T, columns=calls.names)], axis=1)
    return table.iloc[np.argsort(-called, kind="stable")]


def _overlap(calls: _CallMatrix) -> pd.DataFrame:
    first, second = (calls.names[rows] for rows in np.triu_indices(len(calls.names), 1))
    tables = []
    for call, own, other in zip(SWITCHES, calls.called, calls.called[::-1], strict=True):
        without = calls.tested & ~own
        lists = [(own, own), (own, without), (without, own), (own & ~other, other & ~own)]
        columns = [first, second, call, calls.tested_in_both, *(_in_both(*pair) for pair in lists)]
        tables.append(pd.DataFrame(dict(zip(OVERLAP, columns, strict=True))))
    return pd.concat(tables).sort_index(kind="stable")


def _lists(genes: pd.DataFrame, calls: _CallMatrix) -> Iterator[pd.DataFrame]:
    """A piece for each contrast, with its pairs among the later ones."""
    names = np.array([f"{call}_{part}" for call in SWITCHES for part in _PARTS], object)
    for row, first in enumerate(calls.names[:-1]):
        shared = calls.tested[row] & calls.tested[row + 1 :]
        members = [part & shared for own in calls.called for part in _parts(own[row], own[row + 1 :])]
        later, name, gene = np.nonzero(np.stack(members, axis=1))
        listed = genes.iloc[calls.genes[gene]]
        yield listed.assign(first=first, second=calls.names[row + 1 + later], list=names[name])[LISTS]


def _parts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    return first & second, first & ~second, second & ~first


def _shared(first: Background, second: Background) -> Background:
    """The genes tested in both. One that a contrast could not test is not particular to the other."""
    genes, left, right = np.intersect1d(first.genes, second.genes, return_indices=True)
    lists = {
        f"{call}_{name}": part
        for call in SWITCHES
        for name, part in zip(_PARTS, _parts(first.lists[call][left], second.lists[call][right]), strict=True)
    }
    assert first.covariates is not None and second.covariates is not None
    return Background(genes, lists, np.column_stack([first.covariates[left], second.covariates[right]]))


def _enrichment(collection: Collection, backgrounds: dict[str, Background]) -> pd.DataFrame:
    tables = [
        collection.test(_shared(backgrounds[a], backgrounds[b])).query("overlap > 0").assign(first=a, second=b)
        for a, b in islice(combinations(backgrounds, 2), MAX_PAIRS_ENRICHED)
    ]
    return pd.concat(tables)[["first", "second", *COLUMNS]].sort_values("p_value", kind="stable")
