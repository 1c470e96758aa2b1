"""Which genes switch in several contrasts, and which in one alone."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.enrichment.background import Background, switch_background
from utrswitch.enrichment.collection import COLUMNS, Collection
from utrswitch.enrichment.gene_sets import read_gene_sets
from utrswitch.errors import InputError
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.settings.report import EnrichSettings

MAX_PAIRS_ENRICHED = 10  # pairs grow with the square of the contrasts
OVERLAP = ["first", "second", "call", "tested_in_both", "common", "only_first", "only_second", "opposite"]
LISTS = ["first", "second", "list", "gene_id", "gene_name"]


def compare(results: Path, outdir: Path, settings: EnrichSettings) -> Notes:
    """Write comparison/: each gene's calls, each pair's overlap and gene lists, and the enrichment of the lists."""
    run = Results(results)
    backgrounds = {name: switch_background(table, run.genes) for name, table in run.switch_tables.items()}
    if len(run.plan.contrasts) < 2:
        raise InputError(f"{results}: there is nothing to compare. Run with two or more contrasts.")
    notes = Notes(facts={"contrasts": list(backgrounds), "alpha": settings.alpha})
    if len(backgrounds) > 1:  # a table of counts with no sites has no switches
        pairs = {(a, b): _shared(backgrounds[a], backgrounds[b]) for a, b in combinations(backgrounds, 2)}
        overlap = [(*pair, *row) for pair, shared in pairs.items() for row in _overlap(shared)]
        lists = [
            run.genes.iloc[shared.genes[chosen]].assign(first=first, second=second, list=name)
            for (first, second), shared in pairs.items()
            for name, chosen in shared.lists.items()
        ]
        enrichment = _enrichment(run, pairs, settings, notes) if settings.gene_sets else None
        folder = outdir / "comparison"
        write_table(_calls(run.genes, backgrounds), folder / "genes.tsv")
        write_table(pd.DataFrame(overlap, columns=OVERLAP), folder / "overlap.tsv")
        write_table(pd.concat(lists)[LISTS], folder / "lists.tsv")
        if enrichment is not None:
            write_table(enrichment, folder / "enrichment.tsv")
    write_notes(outdir, "compare", notes)
    return notes


def _calls(genes: pd.DataFrame, backgrounds: dict[str, Background]) -> pd.DataFrame:
    """A row for each gene that some contrast calls, and a column for each contrast."""
    calls = pd.DataFrame("not_tested", index=genes.index, columns=list(backgrounds))
    for name, background in backgrounds.items():
        shortened, lengthened = (background.lists[call] for call in SWITCHES)
        words = np.select([shortened & lengthened, shortened, lengthened], ["both", *SWITCHES], "none")
        calls.loc[background.genes, name] = words
    called = (~calls.isin(["none", "not_tested"])).sum(axis=1).rename("contrasts_called")
    table = pd.concat([genes, called, calls], axis=1)
    return table.loc[called[called > 0].sort_values(ascending=False, kind="stable").index]


def _shared(first: Background, second: Background) -> Background:
    """The genes tested in both. One that a contrast could not test is not particular to the other."""
    genes, left, right = np.intersect1d(first.genes, second.genes, return_indices=True)
    lists: dict[str, np.ndarray] = {}
    for call in SWITCHES:
        a, b = first.lists[call][left], second.lists[call][right]
        lists |= {f"{call}_common": a & b, f"{call}_only_first": a & ~b, f"{call}_only_second": b & ~a}
    assert first.covariates is not None and second.covariates is not None
    return Background(genes, lists, np.column_stack([first.covariates[left], second.covariates[right]]))


def _overlap(shared: Background) -> Iterator[tuple[str | int, ...]]:
    for call, other in (SWITCHES, SWITCHES[::-1]):
        lists = [shared.lists[f"{call}_{part}"] for part in ("common", "only_first", "only_second")]
        opposite = shared.lists[f"{call}_only_first"] & shared.lists[f"{other}_only_second"]
        yield call, len(shared.genes), *(int(chosen.sum()) for chosen in (*lists, opposite))


def _enrichment(
    run: Results, pairs: dict[tuple[str, str], Background], settings: EnrichSettings, notes: Notes
) -> pd.DataFrame:
    sets = read_gene_sets(settings.gene_sets)
    collection = Collection(sets, run.genes["gene_name"].tolist(), run.gene_index, settings)
    if len(pairs) > MAX_PAIRS_ENRICHED:
        notes.warnings.append(
            f"Gene sets were tested for the first {MAX_PAIRS_ENRICHED} of {len(pairs)} pairs of contrasts. "
            "For another pair, run those two contrasts alone."
        )
    tables = [
        collection.test(shared).query("overlap > 0").assign(first=first, second=second)
        for (first, second), shared in list(pairs.items())[:MAX_PAIRS_ENRICHED]
    ]
    return pd.concat(tables)[["first", "second", *COLUMNS]].sort_values("p_value", kind="stable")
