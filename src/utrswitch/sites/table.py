"""sites.tsv: the called sites and their counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from utrswitch.sites.calling import Called

COLUMNS = (
    *("feature_id", "gene_id", "gene_name", "chrom", "strand", "position"),
    *("region_id", "kind", "cluster_start", "cluster_end", "evidence", "tail_reads", "signal", "known_site"),
)
SAMPLE_PREFIX = "counts:"


def site_table(called: Sequence[Called], samples: Sequence[str], has_genome: bool, has_atlas: bool) -> pd.DataFrame:
    sites = pd.concat([part.sites for part in called], ignore_index=True)
    for column in ("position", "cluster_start", "cluster_end"):
        sites[column] += 1
    sites["feature_id"] = [
        f"{chrom}:{at}:{strand}" for chrom, at, strand in sites[["chrom", "position", "strand"]].values
    ]
    sites["known_site"] = np.where(sites["is_known"], "yes", "no") if has_atlas else None
    if not has_genome:
        sites["signal"] = None
    counts = pd.DataFrame(np.concatenate([part.counts for part in called]), columns=list(map(_heading, samples)))
    return pd.concat([sites[list(COLUMNS)], counts], axis=1).sort_values(["chrom", "position", "strand"])


def _heading(sample: str) -> str:
    """A sample named like one of our columns would hide it."""
    is_taken = sample.casefold() in COLUMNS or sample.startswith(SAMPLE_PREFIX)
    return SAMPLE_PREFIX + sample if is_taken else sample
