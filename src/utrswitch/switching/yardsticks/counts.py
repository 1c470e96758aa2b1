"""Counted sites, measured by an earlier run's yardsticks: the positions that each side of a cut adds up."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.reference.contigs import match_contigs
from utrswitch.sites.count_table import CountTable
from utrswitch.switching.yardsticks.stored import StoredSites
from utrswitch.switching.yardsticks.tables import with_usage


def measure_counts(stored: StoredSites, rows: pd.DataFrame, table: CountTable, aliases: Path | None) -> pd.DataFrame:
    """A row is left empty if the table lacks one of its sites, since a site that was not counted is not one of 0."""
    features = table.features
    by_gene = (stored.rows["event"] == "unclassified").any()  # with no annotation, the table's genes are the regions
    chroms = match_contigs(stored.rows["chrom"].unique(), features["chrom"].dropna().unique(), aliases)
    places = defaultdict(list)
    genes = features["gene_id"] if by_gene else [None] * len(features)
    for number, place in enumerate(
        zip(genes, features["chrom"], features["strand"], features["position"], strict=True)
    ):
        places[place].append(number)
    sides, wanted, found = np.zeros((2, len(rows), table.counts.shape[1])), 0, 0
    for row in rows[rows["yardstick"] != ""].itertuples():
        where = row.gene_id if by_gene else None, chroms.get(row.chrom, row.chrom), row.strand
        members = [[places.get((*where, at), []) for at in side] for side in json.loads(row.yardstick)]
        wanted += 1
        if all(map(all, members)):
            found += 1
            sides[:, row.Index] = [table.counts[np.concatenate(side)].sum(0) for side in members]
    if 2 * found < wanted:
        raise InputError(f"{stored.path}: most of its sites are not in these counts. Count reads at the same sites.")
    reads = sides.sum(0)
    return with_usage(rows, sides[1] / np.where(reads > 0, reads, np.nan), reads)
