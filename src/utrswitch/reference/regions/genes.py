"""Groups the transcripts of one strand into genes, and decides whose 3' ends to trust.

Coordinates grow from 5' to 3' here: those of the minus strand have been mirrored.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from utrswitch.reference.blocks import merge
from utrswitch.reference.region import Blocks
from utrswitch.reference.transcripts import Transcript

MAX_SMALL_RNA = 300  # nt; a shorter transcript inside another's last exon is a gene of its own


@dataclass(slots=True)
class Gene:
    id: str
    name: str
    transcripts: list[Transcript]  # its own, and other genes' that end in one of its last exons
    kept: list[Transcript] = field(default_factory=list)
    exons: Blocks = ()  # of all its transcripts


def group_genes(transcripts: list[Transcript], skipped: Counter[str]) -> list[Gene]:
    _infer_gene_ids([transcript for transcript in transcripts if not transcript.gene_id])
    genes: dict[str, Gene] = {}
    for transcript in transcripts:
        genes.setdefault(transcript.gene_id, Gene(transcript.gene_id, "", [])).transcripts.append(transcript)
    for gene in genes.values():
        gene.name = min(filter(None, [transcript.gene_name for transcript in gene.transcripts]), default=gene.id)
    _settle_shared_last_exons(genes, transcripts)
    for gene in genes.values():
        gene.kept = _kept(gene.transcripts)
        gene.exons = merge(set(chain.from_iterable([transcript.exons for transcript in gene.transcripts])))
        if len(gene.kept) < len(gene.transcripts):
            best = _doubt(gene.kept[0])
            skipped.update(_reason(transcript) for transcript in gene.transcripts if _doubt(transcript) > best)
    return [gene for gene in genes.values() if gene.kept]


def _doubt(transcript: Transcript) -> int:
    """0 for a whole coding transcript with a 3'UTR, 2 for one that the annotation doubts, and 1 between."""
    if transcript.defect:
        return 2
    return 0 if transcript.cds and transcript.cds[1] < transcript.exons[-1][1] else 1


def _reason(transcript: Transcript) -> str:
    return transcript.defect or ("no_three_prime_utr" if transcript.cds else "non_coding_isoform")


def _kept(transcripts: list[Transcript]) -> list[Transcript]:
    doubts = list(map(_doubt, transcripts))
    best = min(doubts, default=0)
    return [transcript for transcript, doubt in zip(transcripts, doubts, strict=True) if doubt == best]


def _settle_shared_last_exons(genes: dict[str, Gene], transcripts: list[Transcript]) -> None:
    """Give a last exon that several genes have to one of them, with all transcripts that end in it.

    Read-through genes and duplicate entries would otherwise mask each other. The gene that starts nearest wins, since
    a read-through starts at the gene before.
    """
    ending: dict[int, list[Transcript]] = defaultdict(list)
    for transcript in transcripts:
        ending[transcript.exons[-1][0]].append(transcript)
    shared = [group for group in ending.values() if len(group) > 1 and len({one.gene_id for one in group}) > 1]
    involved = {transcript.gene_id for group in shared for transcript in group}
    kept = {id(transcript) for gene_id in involved for transcript in _kept(genes[gene_id].transcripts)}
    origin = {gene_id: min(one.exons[0][0] for one in genes[gene_id].transcripts) for gene_id in involved}
    for gene_id in involved:
        genes[gene_id].transcripts = []
    owners = {}
    for group in shared:
        best = min(group, key=lambda one: (id(one) not in kept, _doubt(one), -origin[one.gene_id], one.gene_id))
        if id(best) in kept:
            owners[best.exons[-1][0]] = best.gene_id
    for transcript in transcripts:
        if transcript.gene_id in involved:
            genes[owners.get(transcript.exons[-1][0], transcript.gene_id)].transcripts.append(transcript)


def _infer_gene_ids(transcripts: list[Transcript]) -> None:
    """Where the file names no genes, transcripts that share exons are one, named after the first of them."""
    leader = list(range(len(transcripts)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for one, other in chain(_sharing_an_edge(transcripts), _fragments(transcripts)):
        leader[find(one)] = find(other)
    groups: dict[int, list[Transcript]] = defaultdict(list)
    for index, transcript in enumerate(transcripts):
        groups[find(index)].append(transcript)
    for group in groups.values():
        gene_id = min((_doubt(transcript), transcript.name) for transcript in group)[1]
        for transcript in group:
            transcript.gene_id = gene_id


def _sharing_an_edge(transcripts: list[Transcript]) -> Iterator[tuple[int, int]]:
    """Pairs with the same start or end of an exon, or the same stop codon."""
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    stops: dict[int, int] = {}
    for index, transcript in enumerate(transcripts):
        others = {starts.setdefault(start, index) for start, _ in transcript.exons}
        others |= {ends.setdefault(end, index) for _, end in transcript.exons}
        if transcript.cds:
            others.add(stops.setdefault(transcript.cds[1], index))
        yield from ((index, other) for other in others if other != index)


def _fragments(transcripts: list[Transcript]) -> Iterator[tuple[int, int]]:
    """Pairs of an unspliced, non-coding transcript and a last exon that holds most of it."""
    order = sorted(range(len(transcripts)), key=lambda index: transcripts[index].exons[-1])
    starts = [transcripts[index].exons[-1][0] for index in order]
    furthest: list[int] = []  # of the transcripts so far, the one that ends last
    for index in order:
        ahead = not furthest or transcripts[index].exons[-1][1] > transcripts[furthest[-1]].exons[-1][1]
        furthest.append(index if ahead else furthest[-1])
    for index, transcript in enumerate(transcripts):
        start, end = transcript.exons[0]
        before = bisect_left(starts, start)
        if before and len(transcript.exons) == 1 and not transcript.cds and end - start > MAX_SMALL_RNA:
            host = furthest[before - 1]
            if 2 * transcripts[host].exons[-1][1] > start + end:
                yield index, host
