"""sites.tsv: the called sites and their counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from utrswitch.sites.calling import Called, Caller
from utrswitch.sites.clusters import MIN_TAILS
from utrswitch.sites.ends import SIGN

SAMPLE_PREFIX = "counts:"


def site_table(caller: Caller, called: Sequence[Called]) -> pd.DataFrame:
    parts = [_columns(caller, part) for part in called]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    # A sample named like one of our columns would hide it.
    headings = [
        SAMPLE_PREFIX + name if name.casefold() in columns or name.startswith(SAMPLE_PREFIX) else name
        for name in (library.name for library in caller.libraries)
    ]
    counts = pd.DataFrame(np.concatenate([part.counts for part in called]), columns=headings)
    return pd.concat([pd.DataFrame(columns), counts], axis=1).sort_values(["chrom", "position", "strand"])


def _columns(caller: Caller, called: Called) -> dict[str, np.ndarray]:
    chrom, strand, sites, sign = called.chrom, called.strand, called.sites, SIGN[called.strand]
    position = sign * sites.position + 1
    bounds = sign * np.array([sites.first, sites.last, sites.position]) + 1
    regions = caller.regions.get((chrom, strand), ())

    def of_region(name: str) -> np.ndarray:
        return np.array([*(getattr(region, name) for region in regions), None], object)[sites.region]

    def repeated(value: str | None) -> np.ndarray:
        return np.full(len(position), value, object)

    return {
        "feature_id": np.array([f"{chrom}:{at}:{strand}" for at in position.tolist()], object),
        "gene_id": of_region("gene_id"),
        "gene_name": of_region("gene_name"),
        "chrom": repeated(chrom),
        "strand": repeated(strand),
        "position": position,
        "region_id": of_region("region_id"),
        "kind": sites.kind,
        "cluster_start": np.maximum(bounds.min(axis=0), 1),
        "cluster_end": bounds.max(axis=0),
        "evidence": np.select([~sites.is_placed, sites.tail_reads >= MIN_TAILS], ["pile_edge", "tails"], "read_ends"),
        "tail_reads": sites.tail_reads,
        "signal": called.signal,
        "known_site": repeated(None) if caller.atlas is None else np.where(sites.is_known, "yes", "no"),
    }
