"""Gives genes to sites that come with coordinates alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from utrswitch.errors import InputError
from utrswitch.reference.contigs import require_contigs
from utrswitch.reference.region import Region
from utrswitch.sites.assign import assign_sites, in_last_exon

_FEW_SITES = 20


def place_sites(
    features: pd.DataFrame, regions: Sequence[Region], downstream: int, aliases: Path | None, source: object
) -> pd.DataFrame:
    """Add gene_id, gene_name, region_id and kind to rows with a chrom, a strand and a 0-based position.

    A site whose strand is "." gets that of the last exon which holds it, if only one strand has such an exon.
    """
    named, used = (region.chrom for region in regions), features["chrom"].unique()
    ours = {theirs: name for name, theirs in require_contigs(named, used, aliases, source).items()} if len(used) else {}
    chrom, position = features["chrom"].map(ours).fillna("").to_numpy(object), features["position"].to_numpy(np.int64)
    strand = features["strand"].to_numpy(object).copy()
    if len(unknown := np.flatnonzero(strand == ".")):
        strand[unknown] = _likely_strands(chrom[unknown], position[unknown], regions, downstream)
    index, kind = assign_sites(np.where(strand == ".", "", chrom), strand, position, regions, downstream)
    _refuse_exons(position, index, regions, source)
    owners = {
        name: np.array([*(getattr(region, name) for region in regions), None], object)[index]
        for name in ("gene_id", "gene_name", "region_id")
    }
    return features.assign(strand=strand, **owners, kind=kind)


def _likely_strands(chrom: np.ndarray, position: np.ndarray, regions: Sequence[Region], downstream: int) -> np.ndarray:
    def claim(strand: str) -> np.ndarray:
        """2 inside a last exon, 1 past it, and 0 elsewhere."""
        index, kind = assign_sites(chrom, np.full(len(chrom), strand, object), position, regions, downstream)
        return np.asarray(in_last_exon(position, index, regions) * np.where(kind == "downstream", 1, 2))

    plus, minus = claim("+"), claim("-")
    return np.select([plus > minus, minus > plus], ["+", "-"], ".")


def _refuse_exons(position: np.ndarray, index: np.ndarray, regions: Sequence[Region], source: object) -> None:
    """A table of exons looks like one of sites, and a skipped exon would pass for a switch."""
    placed = [
        (at, regions[number]) for at, number in zip(position.tolist(), index.tolist(), strict=True) if number >= 0
    ]
    at_splice_sites = sum(
        any(abs((end - 1 if region.strand == "+" else start) - at) <= 1 for start, end in region.exons)
        for at, region in placed
    )
    if at_splice_sites > max(_FEW_SITES, len(placed) / 4):
        raise InputError(
            f"{source}: {at_splice_sites:,} of its rows end at splice sites, so they are exons and not poly(A) sites. "
            "Count reads at sites, or leave out --annotation to test the rows with mBeta alone."
        )
