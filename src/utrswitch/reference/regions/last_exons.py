"""A gene's 3' ends, and what lies upstream of each. Coordinates grow from 5' to 3'."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from utrswitch.reference.blocks import clip, merge, subtract, total_length
from utrswitch.reference.region import Blocks
from utrswitch.reference.regions.genes import Gene
from utrswitch.reference.transcripts import Transcript


@dataclass(slots=True)
class LastExon:
    start: int
    end: int
    event: str
    ending: list[Transcript]  # the kept transcripts that end in it
    main: Transcript
    exons: Blocks
    introns: Blocks
    variable: Blocks


def last_exons(gene: Gene, skipped: Counter[str]) -> Iterator[LastExon]:
    """One for each run of overlapping last exons, from 5' to 3'."""
    if all(transcript.defect == "small_rna" for transcript in gene.kept):  # it has no poly(A) site
        skipped["small_rna"] += len(gene.kept)
        return
    for isoforms in _overlapping(gene.kept, first_exon=0):  # an id may be repeated at several loci
        inner = set(chain.from_iterable([transcript.exons[:-1] for transcript in isoforms]))
        spliced_on, donors = merge(inner), {end for _, end in inner}
        for group in _overlapping(isoforms, first_exon=-1):
            start, end = _free_stretch(group, spliced_on)
            ending = [one for one in group if one.exons[-1][0] <= start < one.exons[-1][1]]
            skipped["ends_in_a_spliced_exon"] += len(group) - len(ending)
            if ending:
                main = _main(gene, ending)
                exons = clip(main.exons, main.exons[0][0], start)
                event = "intronic" if start in donors and _is_premature(isoforms, ending, start) else "tandem"
                introns = subtract(((main.exons[0][0], start),), gene.exons)
                yield LastExon(start, end, event, ending, main, exons, introns, _variable(isoforms, exons, start, end))


def _overlapping(transcripts: list[Transcript], first_exon: int) -> list[list[Transcript]]:
    """Runs of transcripts that overlap from that exon to their end."""
    if len(transcripts) == 1:
        return [transcripts]
    groups: list[list[Transcript]] = []
    reach = 0
    for transcript in sorted(transcripts, key=lambda one: one.exons[first_exon]):
        start, end = transcript.exons[first_exon][0], transcript.exons[-1][1]
        if not groups or start >= reach:
            groups.append([])
            reach = end
        groups[-1].append(transcript)
        reach = max(reach, end)
    return groups


def _main(gene: Gene, ending: list[Transcript]) -> Transcript:
    """The gene's own transcript with the longest product. Ties go by shape, so that names and order cannot matter."""
    if len(ending) == 1:
        return ending[0]
    return max(ending, key=lambda one: (one.gene_id == gene.id, _size(one), one.exons, one.cds or ()))


def _free_stretch(group: list[Transcript], spliced_on: Blocks) -> tuple[int, int]:
    """The last stretch of the group's last exons that no isoform enters or leaves, other than by ending."""
    low, high = group[0].exons[-1][0], max([transcript.exons[-1][1] for transcript in group])
    free = subtract(((low, high),), spliced_on)
    if not free:
        return high, high
    start, end = free[-1]
    return max([start] + [one.exons[-1][0] for one in group if one.exons[-1][0] < end]), end


def _size(transcript: Transcript) -> tuple[int, int]:
    """The lengths of the coding sequence and of the RNA."""
    coding = clip(transcript.exons, *transcript.cds) if transcript.cds else ()
    return total_length(coding), total_length(transcript.exons)


def _is_premature(isoforms: list[Transcript], ending: list[Transcript], donor: int) -> bool:
    """Does splicing on from the donor make a longer product? If not, this is the gene's own 3'UTR."""
    here = max(map(_size, ending))
    further = max(_size(one) for one in isoforms if any(end == donor for _, end in one.exons[:-1]))
    return further[0] > here[0] if here[0] or further[0] else further[1] > here[1]


def _variable(isoforms: list[Transcript], exons: Blocks, start: int, end: int) -> Blocks:
    if not exons or len(isoforms) == 1:
        return ()
    parts: set[tuple[int, int]] = set()
    for other in isoforms:
        reach = other.exons[-1][1]
        if reach <= start:
            parts.update(subtract(clip(exons, exons[0][0], reach), other.exons[:-1]))
        elif other.exons[0][0] < end:
            parts.update(subtract(exons, other.exons))
    return merge(parts)
