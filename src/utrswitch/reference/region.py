"""A gene's 3' end with the geometry around it. Coordinates are genomic, 0-based and half-open."""

from dataclasses import dataclass

Blocks = tuple[tuple[int, int], ...]  # disjoint, and sorted by genomic position on both strands

MAX_ROOM = 20_000  # how far past a region its neighbours are recorded


@dataclass(frozen=True, slots=True)
class Region:
    """One last exon, from after its last splice site to its furthest annotated end."""

    region_id: str
    gene_id: str
    gene_name: str
    chrom: str
    start: int
    end: int
    strand: str  # "+" or "-"
    event: str  # "tandem", or "intronic" where a shorter product runs on from an exon that another isoform splices
    stop_codon: int | None  # last base of the coding sequence, stop included; it may lie in an upstream exon
    annotated_ends: tuple[int, ...]  # last bases of the kept transcripts that end here, ascending; see `room`
    exons: Blocks  # all of the main transcript upstream of the region, so exons + region is one spliced RNA
    introns: Blocks  # the parts of that transcript's introns that no transcript of this gene has as exon
    variable: Blocks  # the parts of `exons` that some kept transcript reaching that far lacks, or ends in
    sense_neighbours: Blocks  # other genes' exons on this strand, from the first exon to MAX_ROOM past the end
    antisense_neighbours: Blocks  # the same on the other strand
    # Bases past the end before any kept exon on this strand, this gene's too; at most MAX_ROOM. Where a later exon of
    # the gene covers an annotated end, the region stops before that exon: room is 0, and that end lies past the region.
    room: int
    shared_with: tuple[str, ...] = ()  # ids of other genes with this very last exon, which get no region for it
    splice_sites: tuple[int, ...] = ()  # where its gene's ignored transcripts splice in it: the base before, ascending

    @property
    def place(self) -> str:
        """What another annotation must have for lengths along the region to mean the same."""
        return f"{self.region_id} from {self.start + 1 if self.strand == '+' else self.end}"
