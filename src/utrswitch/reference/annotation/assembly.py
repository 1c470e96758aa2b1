"""Joins the exon, CDS and UTR lines of GTF and GFF3 files into transcripts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from utrswitch.reference.annotation.features import FeatureKind
from utrswitch.reference.annotation.lines import MAX_POSITION
from utrswitch.reference.blocks import clip
from utrswitch.reference.bulk import split_blocks
from utrswitch.reference.region import Blocks
from utrswitch.reference.transcripts import Annotation, Transcript


class TranscriptParts(NamedTuple):
    owner: np.ndarray  # index of the transcript
    kind: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def select(self, rows: np.ndarray) -> "TranscriptParts":
        return TranscriptParts(*(column[rows] for column in self))


def assemble(annotation: Annotation, parts: TranscriptParts) -> Annotation:
    count = len(annotation.transcripts)
    parts = parts.select(np.lexsort((parts.start, parts.owner)))
    has = np.zeros((count, len(FeatureKind)), bool)
    has[parts.owner, parts.kind] = True
    exons = _blocks(parts.select(_is_exonic(parts, has)), count)
    repeated = np.bincount(parts.owner[parts.kind == FeatureKind.TRANSCRIPT], minlength=count) > 1
    coding = _blocks(_outermost(parts.select(parts.kind == FeatureKind.CDS), repeated), count)
    only_cds = has[:, FeatureKind.CDS] & ~has[
        :, [FeatureKind.EXON, FeatureKind.UTR, FeatureKind.UTR5, FeatureKind.UTR3]
    ].any(axis=1)
    spans = _blocks(parts.select((parts.kind == FeatureKind.TRANSCRIPT) & (repeated | only_cds)[parts.owner]), count)
    unplaced = has[:, FeatureKind.UTR] & ~has[:, [FeatureKind.EXON, FeatureKind.CDS, FeatureKind.UTR3]].any(axis=1)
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


def _is_exonic(parts: TranscriptParts, has: np.ndarray) -> np.ndarray:
    """Exon and UTR lines, as WormBase's exons leave out the UTRs; with no exons, CDS lines; with neither, the 3'UTR."""
    whole = has[:, FeatureKind.EXON] | has[:, FeatureKind.CDS]
    exonic = np.zeros_like(has)
    exonic[:, [FeatureKind.EXON, FeatureKind.UTR3]] = True
    exonic[:, FeatureKind.CDS] = ~has[:, FeatureKind.EXON]
    exonic[:, FeatureKind.UTR5] = whole
    exonic[:, FeatureKind.UTR] = whole | ~has[:, FeatureKind.UTR3]
    return np.asarray(exonic[parts.owner, parts.kind])


def _with_implied_utr(cds: tuple[int, int], span: tuple[int, int], strand: str) -> Blocks:
    """An unspliced transcript needs no exon line. Its 5'UTR is left out, as that often has an intron all the same."""
    if span[0] > cds[0] or span[1] < cds[1]:
        return (cds,)
    return ((cds[0], span[1]) if strand == "+" else (span[0], cds[1]),)


def _union(parts: TranscriptParts) -> TranscriptParts:
    """Join the parts of a transcript that overlap or touch. They are sorted by transcript and start."""
    shift = parts.owner.astype(np.int64) * (MAX_POSITION + 1)  # lays the transcripts apart on one line
    reach = np.maximum.accumulate(parts.end + shift)
    first = np.flatnonzero(parts.start + shift > np.append(-1, reach[:-1]))
    return parts.select(first)._replace(end=np.maximum.reduceat(parts.end, first))


def _blocks(parts: TranscriptParts, count: int) -> list[Blocks]:
    parts = _union(parts)
    return split_blocks(parts.start, parts.end, np.searchsorted(parts.owner, np.arange(count + 1)))


def _outermost(parts: TranscriptParts, repeated: np.ndarray) -> TranscriptParts:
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
