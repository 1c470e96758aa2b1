"""Joins the exon, CDS and UTR lines of GTF and GFF3 files into transcripts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from utrswitch.inputs.annotation.features import Kind
from utrswitch.inputs.annotation.lines import MAX_POSITION
from utrswitch.model.blocks import clip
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
    repeated = np.bincount(parts.owner[parts.kind == Kind.TRANSCRIPT], minlength=count) > 1
    coding = _blocks(_outermost(parts.select(parts.kind == Kind.CDS), repeated), count)
    only_cds = has[:, Kind.CDS] & ~has[:, [Kind.EXON, Kind.UTR, Kind.UTR5, Kind.UTR3]].any(axis=1)
    spans = _blocks(parts.select((parts.kind == Kind.TRANSCRIPT) & (repeated | only_cds)[parts.owner]), count)
    unplaced = has[:, Kind.UTR] & ~has[:, [Kind.EXON, Kind.CDS, Kind.UTR3]].any(axis=1)
    present = np.bincount(parts.owner, minlength=count) > 0
    traits = present.tolist(), unplaced.tolist(), only_cds.tolist()
    rows = zip(annotation.transcripts, exons, coding, spans, *traits, strict=True)
    annotation.transcripts = []
    for transcript, blocks, cds, loci, has_lines, only_utrs, is_bare in rows:
        if not blocks:
            annotation.skipped["no_exons"] += has_lines
        elif transcript.strand not in ("+", "-"):
            annotation.skipped["no_strand"] += 1
        else:
            if only_utrs:  # the gap between two such lines may be the coding sequence, not an intron
                blocks = blocks[-1:] if transcript.strand == "+" else blocks[:1]
            elif is_bare and len(blocks) == len(loci) == 1:
                blocks = _with_implied_utr(blocks[0], loci[0], transcript.strand)
            annotation.transcripts += _at_each_locus(transcript, blocks, cds, loci)
    return annotation


def _is_exonic(parts: Parts, has: np.ndarray) -> np.ndarray:
    """Exon and UTR lines, as WormBase's exons leave out the UTRs; with no exons, CDS lines; with neither, the 3'UTR."""
    whole = has[:, Kind.EXON] | has[:, Kind.CDS]
    exonic = np.zeros_like(has)
    exonic[:, [Kind.EXON, Kind.UTR3]] = True
    exonic[:, Kind.CDS] = ~has[:, Kind.EXON]
    exonic[:, Kind.UTR5] = whole
    exonic[:, Kind.UTR] = whole | ~has[:, Kind.UTR3]
    return np.asarray(exonic[parts.owner, parts.kind])


def _with_implied_utr(cds: tuple[int, int], span: tuple[int, int], strand: str) -> Blocks:
    """An unspliced transcript needs no exon line. Its 5'UTR is left out, as that often has an intron all the same."""
    if span[0] > cds[0] or span[1] < cds[1]:
        return (cds,)
    return ((cds[0], span[1]) if strand == "+" else (span[0], cds[1]),)


def _union(parts: Parts) -> Parts:
    """Join the parts of a transcript that overlap or touch. They are sorted by transcript and start."""
    shift = parts.owner.astype(np.int64) * (MAX_POSITION + 1)  # lays the transcripts apart on one line
    reach = np.maximum.accumulate(parts.end + shift)
    first = np.flatnonzero(parts.start + shift > np.append(-1, reach[:-1]))
    return parts.select(first)._replace(end=np.maximum.reduceat(parts.end, first))


def _blocks(parts: Parts, count: int) -> list[Blocks]:
    parts = _union(parts)
    return split_blocks(parts.start, parts.end, np.searchsorted(parts.owner, np.arange(count + 1)))


def _outermost(parts: Parts, repeated: np.ndarray) -> Parts:
    """Only a CDS's ends matter, unless its transcript's id has several loci."""
    parts = _union(parts)
    inner = np.zeros(len(parts.owner), bool)
    inner[1:-1] = parts.owner[:-2] == parts.owner[2:]
    return parts.select(~inner | repeated[parts.owner])


def _at_each_locus(transcript: Transcript, exons: Blocks, cds: Blocks, loci: Blocks) -> list[Transcript]:
    """An id on several transcript lines that lie apart names several transcripts."""
    if len(loci) < 2:
        transcript.exons, transcript.cds = exons, (cds[0][0], cds[-1][1]) if cds else None
        return [transcript]
    copies = [(clip(exons, *locus), clip(cds, *locus)) for locus in loci]
    return [_at_each_locus(replace(transcript), own, own_cds, ())[0] for own, own_cds in copies if own]
