"""An event to test, as windows of the genome to compare."""

from dataclasses import dataclass

from utrswitch.reference.region import Region
from utrswitch.switching.counting.geometry import Piece

SILENT = "gene_not_expressed"
LEAST_EXPRESSED = 0.2


@dataclass(frozen=True, eq=False)
class Window:
    pieces: tuple[Piece, ...]
    distance: float  # kb from its middle to the end of the isoforms that cover it
    floor: "Window | None" = None  # a stretch that shows what else covers it: unspliced RNA, a retained intron


@dataclass(frozen=True)
class Comparison:
    """Each side adds up isoforms, one window for each."""

    proximal: tuple[Window, ...]
    distal: tuple[Window, ...]
    nested: bool = False  # the distal isoforms cover the proximal window too


@dataclass(frozen=True)
class Cut:
    site: int  # on the axis, as are `low` and `high`: the shorter isoform's last base and its interval
    low: int
    high: int
    weight: float
    comparison: Comparison
    checks: tuple[Comparison, ...] = ()  # these must change the same way; in a look-alike one of them does not


@dataclass(frozen=True)
class Candidate:
    region: Region  # the gene's main last exon
    order: float
    region_id: str
    event: str
    start: int  # on the axis; `end` is where the longer isoform ends
    end: int
    cuts: tuple[Cut, ...]
    annotated: int | None = None  # the row of the regions that this stands in for
