"""A simulated gene. Its coordinates are local: 0 is the first transcribed base, and they rise toward the 3' end."""

from dataclasses import dataclass, field

from utrswitch.reference.region import Blocks


@dataclass(frozen=True)
class Isoform:
    exons: Blocks
    reference: float  # its share of the gene's transcripts in each group
    target: float

    @property
    def end(self) -> int:
        return self.exons[-1][1]

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.exons)


@dataclass
class SimulatedGene:
    gene_id: str
    name: str
    chrom: str
    strand: str
    first_base: int  # the genomic position of local 0
    exons: Blocks  # of the longest isoform
    stop: int | None  # where the coding sequence ends
    kind: str = "tandem"
    isoforms: list[Isoform] = field(default_factory=list)
    annotated: list[Blocks] = field(default_factory=list)
    site: int | None = None  # the end of the shorter isoform of the switch, if there is one
    priming: int | None = None  # the start of an A-rich stretch
    density: float = 1.0  # fragments per base
    log_fold_change: float = 0.0
    unspliced: float = 1.0  # its unspliced RNA, relative to the typical gene's

    @property
    def end(self) -> int:
        return self.exons[-1][1]

    @property
    def ends(self) -> list[int]:
        return sorted({isoform.end for isoform in self.isoforms})

    def usage(self, site: int) -> tuple[float, float]:
        """The share of transcripts that reach past `site`, in the reference and in the target."""
        longer = [isoform for isoform in self.isoforms if isoform.end > site]
        return sum(isoform.reference for isoform in longer), sum(isoform.target for isoform in longer)

    def position(self, local: int) -> int:
        return self.first_base + local if self.strand == "+" else self.first_base - local

    def genomic(self, blocks: Blocks) -> Blocks:
        if self.strand == "+":
            return tuple((self.first_base + start, self.first_base + end) for start, end in blocks)
        return tuple((self.first_base + 1 - end, self.first_base + 1 - start) for start, end in reversed(blocks))


def ending_at(exons: Blocks, end: int) -> Blocks:
    """The transcript cleaved at `end`: in an exon, or after running on from the exon before it."""
    kept = [exon for exon in exons if exon[0] < end]
    return (*kept[:-1], (kept[-1][0], end))
