"""Joins the exon, CDS and UTR lines of GTF and GFF3 files into transcripts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from utrswitch.inputs.annotation.features import Kind
from utrswitch.model.blocks import clip, merge
from utrswitch.model.bulk import split_blocks
from utrswitch.model.regions import Blocks
from utrswitch.model.transcripts import Annotation, Transcript


class Parts(NamedTuple):
    owner: np.ndarray  # index of the transcript
    kind: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def select(self, rows: np.ndarray) -> "Parts":
        return Parts(*(column[rows] for column in self))


def assemble(annotation: Annotation, parts: Parts) -> Annotation:
    count = len(annotation.transcripts)
    parts = parts.select(np.lexsort((parts.start, parts.owner)))
    has = np.zeros((count, len(Kind)), bool)
    has[parts.owner, parts.kind] = True
    exons = _blocks(parts.select(_is_exonic(parts, has)), count)
    coding = _blocks(parts.select(parts.kind == Kind.CDS), count)
    repeated = np.bincount(parts.owner[parts.kind == Kind.PARENT], minlength=count) > 1
    spans = _blocks(parts.select((parts.kind == Kind.PARENT) & repeated[parts.owner]), count)
    unplaced = has[:, Kind.UTR] & ~has[:, [Kind.EXON, Kind.CDS, Kind.UTR3]].any(axis=1)
    rows = zip(annotation.transcripts, exons, coding, spans, has.any(axis=1).tolist(), unplaced.tolist(), strict=True)
    annotation.transcripts = []
    for transcript, blocks, cds, loci, present, only_utrs in rows:
        if not blocks:
            annotation.skipped["no_exons"] += present
        elif transcript.strand not in ("+", "-"):
            annotation.skipped["no_strand"] += 1
        else:
            if only_utrs:  # the gap between two such lines may be the coding sequence, not an intron
                blocks = blocks[-1:] if transcript.strand == "+" else blocks[:1]
            annotation.transcripts += _at_each_locus(transcript, blocks, cds, loci)
    return annotation


def _is_exonic(parts: Parts, has: np.ndarray) -> np.ndarray:
    """Exon lines where there are any; else CDS and UTR lines; else the lines that may be a 3'UTR."""
    exonic = np.zeros_like(has)
    exonic[:, Kind.EXON] = True
    exonic[:, [Kind.CDS, Kind.UTR3]] = ~has[:, [Kind.EXON]]
    exonic[:, Kind.UTR5] = ~has[:, Kind.EXON] & has[:, Kind.CDS]
    exonic[:, Kind.UTR] = ~has[:, Kind.EXON] & (has[:, Kind.CDS] | ~has[:, Kind.UTR3])
    return np.asarray(exonic[parts.owner, parts.kind])


def _blocks(parts: Parts, count: int) -> list[Blocks]:
    """The union of each transcript's parts, which are sorted."""
    blocks = split_blocks(parts.start, parts.end, np.searchsorted(parts.owner, np.arange(count + 1)))
    touching = (parts.owner[1:] == parts.owner[:-1]) & (parts.start[1:] <= parts.end[:-1])
    for owner in np.unique(parts.owner[1:][touching]).tolist():
        blocks[owner] = merge(blocks[owner])
    return blocks


def _at_each_locus(transcript: Transcript, exons: Blocks, cds: Blocks, loci: Blocks) -> list[Transcript]:
    """An id on several transcript lines that lie apart names several transcripts."""
    if len(loci) < 2:
        transcript.exons, transcript.cds = exons, (cds[0][0], cds[-1][1]) if cds else None
        return [transcript]
    copies = [(clip(exons, *locus), clip(cds, *locus)) for locus in loci]
    return [_at_each_locus(replace(transcript), own, own_cds, ())[0] for own, own_cds in copies if own]
