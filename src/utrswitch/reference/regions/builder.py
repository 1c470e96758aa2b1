"""Builds the regions of an annotation.

The minus strand is mirrored on the way in and on the way out, so one set of rules serves both strands.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from utrswitch.reference.blocks import mirror
from utrswitch.reference.region import MAX_ROOM, Region
from utrswitch.reference.regions.genes import Gene, group_genes
from utrswitch.reference.regions.last_exons import LastExon, last_exons
from utrswitch.reference.regions.neighbours import Neighbourhood
from utrswitch.reference.transcripts import Transcript


def build_regions(transcripts: Iterable[Transcript], skipped: Counter[str]) -> list[Region]:
    """Return regions sorted by position, and count in `skipped` the transcripts whose ends are not used."""
    chromosomes: dict[str, list[Transcript]] = defaultdict(list)
    for transcript in transcripts:
        chromosomes[transcript.chrom].append(transcript)
    regions: list[Region] = []
    numbers: Counter[str] = Counter()
    for chrom in sorted(chromosomes):
        genes = {
            strand: group_genes([_oriented(one) for one in chromosomes[chrom] if one.strand == strand], skipped)
            for strand in "+-"
        }
        around = {strand: Neighbourhood(genes[strand]) for strand in "+-"}
        for strand, opposite in ("+-", "-+"):
            for gene in genes[strand]:
                for last in last_exons(gene, skipped):
                    numbers[gene.id] += 1
                    regions.append(_region(numbers[gene.id], gene, last, around[strand], around[opposite]))
    return sorted(regions, key=lambda region: (region.chrom, region.start, region.end, region.region_id))


def _oriented(one: Transcript) -> Transcript:
    exons, cds = one.exons, one.cds
    if one.strand == "-":
        exons, cds = mirror(exons), (-cds[1], -cds[0]) if cds else None
    return Transcript(one.name, one.gene_id, one.gene_name, one.chrom, one.strand, exons, cds, one.defect)


def _region(number: int, gene: Gene, last: LastExon, sense: Neighbourhood, antisense: Neighbourhood) -> Region:
    main = last.main
    low, high = main.exons[0][0], last.end + MAX_ROOM
    blocks = [((last.start, last.end),), last.exons, last.introns, last.variable, sense.exons(low, high, gene.id)]
    opposite = antisense.exons(-high, -low)
    ends = sorted({transcript.exons[-1][1] for transcript in last.ending})
    inner = sorted(edge for edge in _splice_edges(gene) if last.start < edge < last.end)
    if main.strand == "+":
        opposite = mirror(opposite)
        stop, last_bases = main.cds[1] - 1 if main.cds else None, [end - 1 for end in ends]
        splice_sites = [edge - 1 for edge in inner]
    else:
        blocks = [mirror(part) if part else () for part in blocks]
        stop, last_bases = -main.cds[1] if main.cds else None, [-end for end in reversed(ends)]
        splice_sites = [-edge for edge in reversed(inner)]
    ((start, end),), exons, introns, variable, same = blocks
    return Region(
        region_id=f"{gene.id}:{number}",
        gene_id=gene.id,
        gene_name=gene.name,
        chrom=main.chrom,
        start=start,
        end=end,
        strand=main.strand,
        event=last.event,
        stop_codon=stop,
        annotated_ends=tuple(last_bases),
        exons=exons,
        introns=introns,
        variable=variable,
        sense_neighbours=same,
        antisense_neighbours=opposite,
        room=sense.room(last.end),
        shared_with=tuple(sorted({transcript.gene_id for transcript in last.ending} - {gene.id})),
        splice_sites=tuple(splice_sites),
    )


def _splice_edges(gene: Gene) -> set[int]:
    if len(gene.kept) == len(gene.transcripts):  # no kept transcript splices inside a region
        return set()
    return {edge for one in gene.transcripts for left, right in pairwise(one.exons) for edge in (left[1], right[0])}
