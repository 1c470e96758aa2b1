"""Adds transcripts up by their 3' ends, so that a change of splicing which keeps the end changes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from utrswitch.reference.blocks import mirror, total_length
from utrswitch.reference.region import Blocks, Region
from utrswitch.reference.transcripts import Transcript
from utrswitch.sites.assign import assign_sites, in_last_exon

FRAGMENT_LENGTH = 200  # nt; taken off a transcript's length where a merged table gives no effective one
SHORTEST_LENGTH = 50  # nt; below this an effective length is too unsure to divide by
SHORT_READ_RADIUS = 50  # nt; too few fragments lie between closer ends to tell them apart
_LEAST_SHARE = 1e-3


@dataclass(frozen=True)
class TranscriptEnds:
    sites: pd.DataFrame  # gene_id, gene_name, chrom, strand, position and region_id; each gene's from 5' to 3'
    site: np.ndarray  # of each transcript, or -1

    def add_up(self, transcript: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Sum by site the amounts of the transcripts so numbered. -1 is a name that the annotation lacks."""
        return np.bincount(np.append(self.site, -1)[transcript] + 1, amounts, len(self.sites) + 1)[1:]


def find_ends(
    transcripts: Sequence[Transcript], regions: Sequence[Region], radius: int, downstream: int
) -> TranscriptEnds:
    """A transcript that the annotation doubts, or a mere piece of a last exon, can join an end but not make one."""
    position = np.array([one.exons[-1][1] - 1 if one.strand == "+" else one.exons[0][0] for one in transcripts])
    chrom, strand = ([getattr(one, name) for one in transcripts] for name in ("chrom", "strand"))
    index, kind = assign_sites(chrom, strand, position, regions, downstream)
    members = defaultdict(list)
    for number in np.flatnonzero(in_last_exon(position, index, regions)).tolist():
        one, region, at = transcripts[number], regions[index[number]], int(position[number])
        if one.gene_id in ("", region.gene_id, *region.shared_with):
            whole = one.exons[0][0] <= region.start if one.strand == "+" else one.exons[-1][1] >= region.end
            trusted = at in region.annotated_ends or (whole and not one.defect and kind[number] != "cds")
            members[int(index[number])].append((at if one.strand == "+" else -at, trusted, number))
    rows: list[tuple[object, ...]] = []
    site = np.full(len(transcripts), -1)
    for owner, group in sorted(members.items()):
        region, ends = regions[owner], _distinct([along for along, trusted, _ in group if trusted], radius)
        for along, _, number in group if ends else ():
            near = min(range(len(ends)), key=lambda at: (abs(ends[at] - along), -at))
            site[number] = len(rows) + near if abs(ends[near] - along) <= radius else -1
        rows += [
            (region.gene_id, region.gene_name, region.chrom, region.strand, abs(end), region.region_id) for end in ends
        ]
    return TranscriptEnds(
        pd.DataFrame(rows, columns=["gene_id", "gene_name", "chrom", "strand", "position", "region_id"]), site
    )


def _distinct(ends: list[int], radius: int) -> list[int]:
    """From the last end back, each that is more than `radius` from the one kept before it."""
    kept: list[int] = []
    for end in sorted(ends, reverse=True):
        if not kept or kept[-1] - end > radius:
            kept.append(end)
    return kept[::-1]


def effective_lengths(transcripts: Sequence[Transcript]) -> np.ndarray:
    return np.array([total_length(one.exons) - FRAGMENT_LENGTH for one in transcripts], float).clip(SHORTEST_LENGTH)


@dataclass(frozen=True)
class EndModel:
    """A gene as one isoform for each end, on a line that runs from 5' to 3'."""

    sites: np.ndarray  # all of the gene's, 5' to 3'
    isoforms: list[Blocks]
    shares: np.ndarray  # of its molecules, none of them 0

    @cached_property
    def stretches(self) -> tuple[np.ndarray, np.ndarray]:
        """The width of each stretch of exon between two edges, and isoforms by stretches: 1 where it has that one."""
        edges = np.unique([edge for one in self.isoforms for exon in one for edge in exon])
        covers = np.array([np.searchsorted(np.ravel(one), edges[:-1], "right") % 2 for one in self.isoforms], float)
        return np.diff(edges)[covers.any(axis=0)], covers[:, covers.any(axis=0)]

    def reads_per_molecule(self) -> float:
        """How many reads, drawn straight from the ends, would tell their usage as well as one read per base does.

        A quantifier shares out all of a gene's fragments, but only those where the isoforms differ say how. Tested as
        reads, its estimates would be far too sure, most of all where two ends are close. Each stretch has a Poisson
        count, and the inverse of their information is the covariance of the shares.
        """
        shares = self.shares
        whole = float(shares @ [max(total_length(one) - FRAGMENT_LENGTH, SHORTEST_LENGTH) for one in self.isoforms])
        if len(shares) == 1:
            return whole
        widths, covers = self.stretches
        information = (covers * widths / (shares @ covers)) @ covers.T
        distal = np.triu(np.ones((len(shares) - 1, len(shares))), 1)
        usage = distal @ shares
        gradient = distal - usage[:, None]
        variance = np.einsum("ci,ij,cj->c", gradient, np.linalg.pinv(information), gradient)
        return min(whole, float((usage * (1 - usage)).sum() / variance.sum()))


def gene_models(transcripts: Sequence[Transcript], ends: TranscriptEnds, molecules: np.ndarray) -> Iterator[EndModel]:
    """The ends of one last exon all get the exons of its main transcript.

    That an annotation pairs an end with some splicing upstream is mostly chance, and no evidence of which end is used.
    """
    sites, used = ends.sites, np.flatnonzero(ends.site >= 0)
    exon = pd.factorize(sites["region_id"])[0]
    used = used[np.lexsort((np.array([transcripts[at].name for at in used.tolist()]), molecules[used]))]
    main = dict(zip(exon[ends.site[used]].tolist(), used.tolist(), strict=True))  # the last, and so the strongest
    amounts = ends.add_up(np.arange(len(transcripts)), molecules)
    along = np.where(sites["strand"] == "+", sites["position"] + 1, -sites["position"])
    for rows in sites.groupby(["chrom", "strand", "gene_id"], sort=False).indices.values():
        if total := amounts[rows].sum():
            rows = rows[np.argsort(along[rows])]
            isoforms = [_ending_at(transcripts[main[exon[at]]], int(along[at])) for at in rows]
            shares = np.maximum(amounts[rows] / total, _LEAST_SHARE)
            yield EndModel(rows, isoforms, shares / shares.sum())


def _ending_at(transcript: Transcript, end: int) -> Blocks:
    *upstream, (start, _) = transcript.exons if transcript.strand == "+" else mirror(transcript.exons)
    return (*upstream, (min(start, end - 1), end))
