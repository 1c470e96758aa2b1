"""Gene-set enrichment, of a run's calls or of a plain list."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.enrichment.background import Background, expression_background, switch_backgrounds
from utrswitch.enrichment.collection import Collection
from utrswitch.enrichment.gene_lists import read_gene_list
from utrswitch.enrichment.gene_sets import GeneSet, read_gene_sets
from utrswitch.errors import InputError, UsageError, listed
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.reference.gene_index import GeneIndex
from utrswitch.results.reader import Results
from utrswitch.settings.report import EnrichSettings
from utrswitch.steps.compare import compare

log = logging.getLogger(__name__)

DIGITS = 12  # so that p-values can be checked against another program's


def enrich(results: Path, outdir: Path, settings: EnrichSettings) -> Notes:
    """Write CONTRAST/enrichment.tsv for 3'UTR switches, and one KIND_enrichment.tsv for each other kind and for mBeta.

    A comparison of contrasts that is already in `outdir` is renewed, so that it never holds other gene sets.
    """
    run = Results(results)
    collection = Collection(_gene_sets(settings), run.genes["gene_name"].tolist(), run.gene_index, settings)
    notes = Notes(collection.warnings(), {**collection.facts(), "contrasts": {}})
    for contrast in run.plan.contrasts:
        switches, mbeta = run.switches(contrast.id), run.mbeta(contrast.id)
        backgrounds = {} if switches is None else switch_backgrounds(switches, run.genes)
        if mbeta is not None:
            backgrounds["mbeta"] = expression_background(mbeta, run.genes)
        for kind, background in backgrounds.items():
            name = f"{kind}_enrichment".removeprefix("_")
            write_table(collection.test(background), outdir / contrast.id / f"{name}.tsv", DIGITS)
            tested, matched = len(background.genes), collection.matched(background.genes)
            notes.facts["contrasts"].setdefault(contrast.id, {})[name] = {"tested": tested, "in_a_set": matched}
            change = "expression" if kind == "mbeta" else f"{kind.replace('_', '-')} switching".strip()
            log.info("%s: %d of %d genes tested for %s are in a gene set.", contrast.id, matched, tested, change)
    write_notes(outdir, "enrich", notes)
    if (outdir / "comparison" / "overlap.tsv").is_file() and len(run.switch_tables) > 1:
        compare(results, outdir, settings)
    return notes


def enrich_list(genes: Path, background: Path, output: Path, settings: EnrichSettings) -> pd.DataFrame:
    """The hypergeometric test of a list of genes against the list of all that were tested."""
    sets, hits, tested = _gene_sets(settings), read_gene_list(genes), read_gene_list(background)
    if not tested:
        raise InputError(f"{background}: it holds no gene. List every gene that was tested, one on each line.")
    index = GeneIndex(tested)
    collection = Collection(sets, [names[-1] for names in tested], index, settings)
    if not (matched := collection.matched(np.arange(len(tested)))):
        raise InputError(collection.warnings()[0])
    called = _listed(hits, index, len(tested), genes)
    for warning in collection.warnings():
        log.warning("%s", warning)
    table = collection.test(Background(np.arange(len(tested)), {"genes": called}, None)).drop(columns="list")
    write_table(table, output, DIGITS)
    shares = collection.matched(np.flatnonzero(called)), len(hits), matched, len(tested)
    log.info("Matched to a gene set: %d of %d listed genes, and %d of %d background genes.", *shares)
    return table


def _listed(hits: list[tuple[str, ...]], background: GeneIndex, total: int, path: Path) -> np.ndarray:
    """Which genes of the background are among the hits."""
    found = [next(filter(None, map(background.find, names)), []) for names in hits]
    missing = [names[0] for names, numbers in zip(hits, found, strict=True) if not numbers]
    if hits and len(missing) == len(hits):
        raise InputError(
            f"{path}: none of its genes ({listed(missing, 3)}) is in the background, "
            "which must list every tested gene under the same kind of name."
        )
    if not hits:
        log.warning("%s: it holds no gene, so no set was tested.", path)
    if missing:
        log.warning("%s: left out, since they are not in the background: %s.", path, listed(missing))
    return np.isin(np.arange(total), [number for numbers in found for number in numbers])


def _gene_sets(settings: EnrichSettings) -> list[GeneSet]:
    if not settings.gene_sets:
        raise UsageError("Give --gene-sets: a GMT file, such as one from MSigDB or Enrichr.")
    return read_gene_sets(settings.gene_sets)
