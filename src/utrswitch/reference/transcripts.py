"""A transcript as every annotation format gives it. Coordinates are genomic, 0-based and half-open."""

from collections import Counter
from dataclasses import dataclass, field

from utrswitch.reference.region import Blocks


@dataclass(slots=True)
class Transcript:
    name: str
    gene_id: str  # "" where the file does not say which transcripts form a gene
    gene_name: str  # "" if there is none
    chrom: str
    strand: str
    exons: Blocks  # at least one, and none touches the next
    cds: tuple[int, int] | None = None  # from its lowest to its highest coordinate, with the stop codon
    defect: str = ""  # why the annotation itself doubts the 3' end, as a key of `Annotation.skipped`


@dataclass
class Annotation:
    format: str
    transcripts: list[Transcript] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # transcripts or lines left out, by reason
    entrez: dict[str, str] = field(default_factory=dict)  # by gene_id, where the file gives them, as RefSeq's do
