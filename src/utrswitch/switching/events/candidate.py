"""An event to test, as windows of the genome to compare."""

from dataclasses import dataclass
from itertools import starmap

from utrswitch.reference.region import Region
from utrswitch.switching.counting.geometry import Piece


@dataclass(frozen=True, eq=False)
class Window:
    pieces: tuple[Piece, ...]
    distance: float  # kb from its middle to the end of the isoforms that cover it
    floor: "Window | None" = None  # a stretch that shows what else covers it: unspliced RNA, a retained intron


@dataclass(frozen=True)
class WindowPair:
    """Each side adds up isoforms, one window for each."""

    proximal: tuple[Window, ...]
    distal: tuple[Window, ...]
    whole: str = ""  # the side, if either, that the other side's isoforms cover too


@dataclass(frozen=True)
class Cut:
    """`starts` and `ends` are checks: where they are needed, they must change the same way as `comparison`."""

    site: int  # on the axis, as are `low` and `high`: the shorter isoform's last base and its interval
    low: int
    high: int
    weight: float
    comparison: WindowPair
    body: Window  # exons that both isoforms have
    starts: WindowPair  # still, if the longer isoform only gains or loses a promoter or an exon
    ends: WindowPair | None  # still, if the shorter isoform is spliced on or runs on, and does not end
    same_start: bool = False  # splicing rules out what `starts` looks for
    sure_up_to: float = 0  # and what `ends` looks for, if background is under this share of the shorter isoform


@dataclass(frozen=True)
class Candidate:
    region: Region  # the gene's main last exon
    order: float
    region_id: str
    event: str
    start: int  # on the axis; `end` is where the longer isoform ends
    end: int
    cuts: tuple[Cut, ...]
    last_exon_start: int  # of the isoform that ends at `end`
    end_basis: str
    chance: float = 1.0  # that pooled reads show an end there


def pair_values(pair: WindowPair) -> list:
    """As plain values, which `pair_from` reads back."""

    def values(window: Window) -> list:
        pieces = [list(map(int, piece)) for piece in window.pieces]
        return [pieces, float(window.distance), window.floor and values(window.floor)]

    return [list(map(values, pair.proximal)), list(map(values, pair.distal)), pair.whole]


def pair_from(values: list) -> WindowPair:
    def window(pieces: list, distance: float, floor: list | None) -> Window:
        return Window(tuple(starmap(Piece, pieces)), distance, window(*floor) if floor else None)

    proximal, distal, whole = values
    return WindowPair(tuple(starmap(window, proximal)), tuple(starmap(window, distal)), whole)
