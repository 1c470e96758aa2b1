"""What was simulated, as tables. Positions are 1-based, as in the results."""

import numpy as np
import pandas as pd

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.chromosomes import MRNA, Chromosome, abundances
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.samples import SimulatedSample
from utrswitch.simulate.streams import array_stream

EVENTS = dict.fromkeys(("last_exon", "hidden_last_exon", "utr_intron"), "last_exon")
EVENTS |= dict.fromkeys(("intronic", "hidden_intronic"), "intronic")
LISTS = ("sites", "usages_reference", "usages_target")


def direction(gene: SimulatedGene) -> str:
    if gene.site is None:
        return "none"
    reference, target = gene.usage(gene.site)
    return "shortened" if target < reference else "lengthened"


def truth_table(genes: list[SimulatedGene], settings: SimulationSettings) -> pd.DataFrame:
    table = pd.DataFrame([_row(gene) for gene in genes if gene.annotated])
    if settings.is_rnaseq:
        table["fragments_per_kb"] = 1000 * table.pop("density")
    else:
        table["fragments"] = table.pop("density")
    return table.astype({"site": "Int64", "priming_site": "Int64"})


def _row(gene: SimulatedGene) -> dict[str, object]:
    def last_base(end: int | None) -> int | None:
        return None if end is None else gene.position(end - 1) + 1

    proximal = gene.ends[:-1]
    site = gene.site or next(iter(proximal), None)
    reference, target = (np.nan, np.nan) if site is None else gene.usage(site)
    usages = [gene.usage(end) for end in proximal]
    lists: tuple[list, ...] = (
        list(map(last_base, proximal)),
        [round(each[0], 6) for each in usages],
        [round(each[1], 6) for each in usages],
    )
    return {
        "gene_id": gene.gene_id,
        "gene_name": gene.name,
        "chrom": gene.chrom,
        "strand": gene.strand,
        "kind": gene.kind,
        "event": EVENTS.get(gene.kind, "tandem"),
        "direction": direction(gene),
        "site": last_base(site),
        "usage_reference": reference,
        "usage_target": target,
        "delta_usage": target - reference,
        "last_exon_start": gene.position(gene.exons[-1][0]) + 1,
        "distal_end": last_base(gene.end),
        "annotated_end": last_base(gene.annotated[0][-1][1]),
        "site_count": len(gene.ends),
        **{name: ";".join(map(str, values)) or None for name, values in zip(LISTS, lists, strict=True)},
        "priming_site": last_base(gene.priming),
        "log2_fold_change": gene.log_fold_change / np.log(2),
        "density": gene.density,
    }


def count_table(
    chromosomes: list[Chromosome], samples: list[SimulatedSample], settings: SimulationSettings
) -> pd.DataFrame:
    """Reads at each true site, as a perfect site caller would count them."""
    sites = pd.DataFrame(
        [
            (f"{gene.gene_id}:{position}", gene.gene_id, gene.name, gene.chrom, gene.strand, position)
            for chromosome in chromosomes
            for gene in chromosome.genes
            for position in (gene.position(isoform.end - 1) + 1 for isoform in gene.isoforms)
        ],
        columns=["feature_id", "gene_id", "gene_name", "chrom", "strand", "position"],
    )
    counts = {
        sample.name: array_stream(settings.seed, "counts", sample.name).poisson(
            np.concatenate([abundances(each, sample, settings)[each.source == MRNA] for each in chromosomes])
        )
        for sample in samples
    }
    return pd.concat([sites, pd.DataFrame(counts)], axis=1).groupby(list(sites), sort=False).sum().reset_index()


def site_table(genes: list[SimulatedGene]) -> pd.DataFrame:
    """Every poly(A) site, and as a decoy the last base before each A-rich stretch."""
    rows = [
        (gene.gene_id, gene.chrom, gene.strand, gene.position(end - 1) + 1, end == gene.priming)
        for gene in genes
        for end in (*gene.ends, gene.priming)
        if end is not None
    ]
    return pd.DataFrame(rows, columns=["gene_id", "chrom", "strand", "position", "is_decoy"])
