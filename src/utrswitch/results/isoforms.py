"""The exons of a switch's longer isoform, which say what it loses or gains when introns lie past the site."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from utrswitch.reference.blocks import clip, merge
from utrswitch.reference.region import Blocks, Region

SPLICED_EVENTS = ("last_exon", "intronic")
FAR = 2**62  # beyond any chromosome


def long_isoforms(rows: pd.DataFrame, switches: pd.DataFrame, regions: Mapping[str, Region]) -> dict[str, Blocks]:
    """The whole longer isoform, by region ID, for those of `rows` that are spliced events with a site.

    It is the main transcript of the gene's last exon with the most reads past the site. `switches` has those reads.
    """
    rows = rows[rows["event"].isin(SPLICED_EVENTS) & rows["site"].notna() & rows["end_used"].notna()]
    last_exons = defaultdict(list)
    own = switches[switches["gene_id"].isin(rows["gene_id"]) & (switches["event"] == "tandem")]
    for exon in own.itertuples():
        if exon.region_id in regions:
            last_exons[exon.gene_id, exon.chrom, exon.strand].append(exon)
    found = {
        row.region_id: _isoform(row, last_exons[row.gene_id, row.chrom, row.strand], regions)
        for row in rows.itertuples()
    }
    return {name: blocks for name, blocks in found.items() if blocks}


def _isoform(row: Any, last_exons: list[Any], regions: Mapping[str, Region]) -> Blocks:
    sign = 1 if row.strand == "+" else -1

    def first_base(exon: Any) -> int:
        return int(sign * (exon.start if sign > 0 else exon.end))

    reached = sorted((exon for exon in last_exons if first_base(exon) <= sign * row.end_used), key=first_base)
    past = [exon for exon in reached if first_base(exon) > sign * row.site] or reached[-1:]
    if not past:
        return ()
    exon = max(past, key=lambda one: one.reads_reference + one.reads_target)
    region, opening = regions[exon.region_id], getattr(row, "last_exon_start", math.nan)
    unannotated = sign * opening > sign * (past[-1].end if sign > 0 else past[-1].start)
    if unannotated and first_base(exon) <= sign * row.site:
        low, high = sorted((int(opening), int(row.end_used)))
        return merge([*region.exons, (low - 1, high)])
    end = row.end_used if exon is past[-1] and not unannotated else exon.end_used
    last = (region.start, region.end)
    if pd.notna(end):
        last = (region.start, int(end)) if sign > 0 else (int(end) - 1, region.end)
    return merge([*region.exons, last])


def past_site(isoform: Blocks, site: int, strand: str) -> Blocks:
    """`site` is the 1-based last base of the shorter isoform."""
    return clip(isoform, site, FAR) if strand == "+" else clip(isoform, 0, site - 1)
